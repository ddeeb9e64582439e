package parquet

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// Types of Thrift's compact protocol.
const (
	thriftTrue   = 1
	thriftFalse  = 2
	thriftByte   = 3
	thriftI16    = 4
	thriftI32    = 5
	thriftI64    = 6
	thriftDouble = 7
	thriftBinary = 8
	thriftList   = 9
	thriftStruct = 12
)

// thrift reads as much of the compact protocol as Parquet uses. It believes no length beyond the bytes that it has.
type thrift struct {
	data   []byte
	depth  int
	failed bool
}

const maxThriftDepth = 16

func (t *thrift) fail() { t.data, t.failed = nil, true }

func (t *thrift) unsigned() uint64 {
	x, n := binary.Uvarint(t.data)
	if n <= 0 {
		t.fail()
		return 0
	}
	t.data = t.data[n:]
	return x
}

func (t *thrift) signed() int64 { return zigzag(t.unsigned()) }

func zigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

func (t *thrift) count() int {
	n := t.signed()
	if n < 0 || n > math.MaxInt32 {
		t.fail()
	}
	return int(n)
}

func (t *thrift) take(n uint64) (taken []byte) {
	if n > uint64(len(t.data)) {
		t.fail()
		return nil
	}
	taken, t.data = t.data[:n:n], t.data[n:]
	return taken
}

func (t *thrift) binary() []byte { return t.take(t.unsigned()) }

func (t *thrift) byte() int {
	if b := t.take(1); b != nil {
		return int(b[0])
	}
	return 0
}

// fields walks a struct. read reports whether it consumed the field; if not, the field is skipped.
func (t *thrift) fields(read func(id, kind int) bool) {
	t.depth++
	for id := 0; len(t.data) > 0 && t.depth <= maxThriftDepth; {
		b := t.byte()
		if b == 0 {
			t.depth--
			return
		}
		id += b >> 4
		if b>>4 == 0 {
			id = int(t.signed())
		}
		if !read(id, b&0xf) {
			t.skip(b & 0xf)
		}
	}
	t.fail()
}

func (t *thrift) list(element func(kind int)) {
	head := t.byte()
	n := uint64(head >> 4)
	if n == 15 {
		n = t.unsigned()
	}
	for t.depth++; n > 0 && !t.failed; n-- {
		if len(t.data) == 0 || t.depth > maxThriftDepth {
			t.fail()
		}
		element(head & 0xf)
	}
	t.depth--
}

// targets says where a struct's fields go, by their numbers: into an *int, *int64, *bool or *[]byte.
// A func() reads a struct, or is called for each element of a list.
type targets map[int]any

func (t *thrift) read(into targets) {
	t.fields(func(id, kind int) bool {
		isInteger := thriftI16 <= kind && kind <= thriftI64
		switch target := into[id].(type) {
		case *int:
			if kind == thriftByte {
				*target = t.byte()
			} else if isInteger {
				*target = int(t.signed())
			}
			return isInteger || kind == thriftByte
		case *int64:
			if isInteger {
				*target = t.signed()
			}
			return isInteger
		case *bool:
			*target = kind == thriftTrue
		case *[]byte:
			if kind == thriftBinary {
				*target = t.binary()
			}
			return kind == thriftBinary
		case func():
			switch kind {
			case thriftList:
				t.list(func(int) { target() })
			case thriftStruct:
				target()
			}
			return kind == thriftList || kind == thriftStruct
		}
		return false
	})
}

// choice reads a union and returns the number of its field. members reads the struct of those that have one worth
// reading.
func (t *thrift) choice(members map[int]targets) (chosen int) {
	t.fields(func(id, kind int) bool {
		chosen = id
		if kind == thriftStruct {
			t.read(members[id])
		}
		return kind == thriftStruct
	})
	return chosen
}

func (t *thrift) skip(kind int) {
	switch kind {
	case thriftTrue, thriftFalse:
	case thriftByte:
		t.take(1)
	case thriftI16, thriftI32, thriftI64:
		t.unsigned()
	case thriftDouble:
		t.take(8)
	case thriftBinary:
		t.binary()
	case thriftList:
		t.list(func(kind int) { t.skip(max(kind, thriftByte)) }) // a boolean in a list has a byte of its own
	case thriftStruct:
		t.read(nil)
	default:
		t.fail()
	}
}

// record is a struct to be written: its fields by number, each a bool, int8, int, int64, string, record or a slice of
// one.
type record map[int]any

func (r record) appendTo(dst []byte) []byte {
	last := 0
	for _, id := range slices.Sorted(maps.Keys(r)) {
		kind, body := encodeThrift(r[id])
		if id-last < 16 {
			dst = append(dst, byte(id-last)<<4|kind)
		} else {
			dst = binary.AppendVarint(append(dst, kind), int64(id))
		}
		dst, last = append(dst, body...), id
	}
	return append(dst, 0)
}

func encodeThrift(value any) (kind byte, body []byte) {
	switch v := value.(type) {
	case bool:
		return thriftFalse - byte(vector.Bit(v)), nil
	case int8:
		return thriftByte, []byte{byte(v)}
	case int:
		return thriftI32, binary.AppendVarint(nil, int64(v))
	case int64:
		return thriftI64, binary.AppendVarint(nil, v)
	case string:
		return thriftBinary, append(binary.AppendUvarint(nil, uint64(len(v))), v...)
	case record:
		return thriftStruct, v.appendTo(nil)
	case []int:
		return thriftList, encodeList(thriftI32, v)
	case []string:
		return thriftList, encodeList(thriftBinary, v)
	case []record:
		return thriftList, encodeList(thriftStruct, v)
	default:
		panic(fmt.Sprintf("no Thrift type for %T", value))
	}
}

func encodeList[T any](kind byte, items []T) []byte {
	body := []byte{byte(min(len(items), 15))<<4 | kind}
	if len(items) >= 15 {
		body = binary.AppendUvarint(body, uint64(len(items)))
	}
	for _, item := range items {
		_, encoded := encodeThrift(item)
		body = append(body, encoded...)
	}
	return body
}
