package vector

import (
	"strings"
	"unsafe"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Fixed is the Go type of a fixed-width layout.
type Fixed interface {
	uint8 | int32 | int64 | uint64 | float64 | types.Int128
}

// Word is the Go type of a layout that is one signed integer.
type Word interface{ int32 | int64 }

func sizeOf[T Fixed]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// View reads raw bytes as values, without a copy. All supported machines are little-endian, as Arrow and Parquet are.
func View[T Fixed](raw []byte) []T {
	if len(raw) < sizeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/sizeOf[T]())
}

// Raw undoes View.
func Raw[T Fixed](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
}

// Values returns the values of a fixed-width vector. T must have the width of its layout.
func Values[T Fixed](v *Vector) []T { return View[T](v.Data) }

// String reads bytes as a string, without a copy. It is good only while they stay as they are.
func String(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }

// Uncleared returns n values that hold anything.
func Uncleared[T Fixed](n int) []T { return View[T](resizeBytes(nil, n*sizeOf[T]())) }

// resizeBytes is Resize without the clearing that make does, which costs as much as filling a large buffer.
// A strings.Builder is the one way to get such memory from the runtime.
func resizeBytes(s []byte, n int) []byte {
	const large = 8 << 10
	if n <= cap(s) || n < large {
		return Resize(s, n)
	}
	var b strings.Builder
	b.Grow(max(n, 2*cap(s)))
	b.WriteByte(0) // An empty string need not point at the buffer.
	grown := unsafe.Slice(unsafe.StringData(b.String()), b.Cap())
	copy(grown, s)
	return grown[:n]
}
