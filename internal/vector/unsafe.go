package vector

import (
	"unsafe"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Fixed is the Go type of a fixed-width layout.
type Fixed interface {
	uint8 | int32 | int64 | uint64 | float64 | types.Int128
}

// Word is the Go type of a layout that is one signed integer.
type Word interface{ int32 | int64 }

// View reads raw bytes as values, without a copy. All supported machines are little-endian, as Arrow and Parquet are.
func View[T Fixed](raw []byte) []T {
	var zero T
	if len(raw) < int(unsafe.Sizeof(zero)) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(zero)))
}

// Raw undoes View.
func Raw[T Fixed](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// Values returns the values of a fixed-width vector. T must have the width of its layout.
func Values[T Fixed](v *Vector) []T { return View[T](v.Data) }

// String reads bytes as a string, without a copy. It is good only while they stay as they are.
func String(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }
