package parquet

import (
	"encoding/binary"
	"errors"
	"math"
)

// Page kinds and encodings, as parquet.thrift numbers them.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3

	encodingPlain           = 0
	encodingPlainDictionary = 2
	encodingRLE             = 3
	encodingDelta           = 5
	encodingDeltaLength     = 6
	encodingDeltaStrings    = 7
	encodingDictionary      = 8
	encodingStreamSplit     = 9
)

// header is the fields of a page header that reading needs. Arrow keeps its Thrift types to itself.
type header struct {
	kind, plainSize, size int
	values, encoding      int
	levelEncoding         int
	// These belong to version 2, whose repetition and then definition levels come first and are never compressed.
	repetitionBytes, levelBytes int
	stored                      bool
	crc                         uint32
	hasCRC                      bool
}

var errHeader = errors.New("damaged page header")

// readHeader returns the header at the start of raw, and what follows it.
func readHeader(raw []byte) (h header, rest []byte, err error) {
	t := thrift{data: raw}
	t.fields(func(id, kind int) bool {
		switch {
		case id == 1 && kind == thriftI32:
			h.kind = t.count()
		case id == 2 && kind == thriftI32:
			h.plainSize = t.count()
		case id == 3 && kind == thriftI32:
			h.size = t.count()
		case id == 4 && kind == thriftI32:
			h.crc, h.hasCRC = uint32(t.signed()), true
		case (id == 5 || id == 7) && kind == thriftStruct:
			t.counts(map[int]*int{1: &h.values, 2: &h.encoding, 3: &h.levelEncoding}, nil)
		case id == 8 && kind == thriftStruct:
			t.counts(map[int]*int{1: &h.values, 4: &h.encoding, 5: &h.levelBytes, 6: &h.repetitionBytes}, &h.stored)
		default:
			return false
		}
		return true
	})
	if t.failed {
		return h, nil, errHeader
	}
	return h, t.data, nil
}

// Types of Thrift's compact protocol.
const (
	thriftTrue   = 1
	thriftFalse  = 2
	thriftI16    = 4
	thriftI32    = 5
	thriftI64    = 6
	thriftBinary = 8
	thriftStruct = 12
)

// thrift reads as much of the compact protocol as page headers use.
type thrift struct {
	data   []byte
	depth  int
	failed bool
}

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

// fields walks a struct. read reports whether it consumed the field; if not, the field is skipped.
func (t *thrift) fields(read func(id, kind int) bool) {
	const maxDepth = 8
	t.depth++
	for id := 0; len(t.data) > 0 && t.depth <= maxDepth; {
		b := int(t.data[0])
		if t.data = t.data[1:]; b == 0 {
			t.depth--
			return
		}
		if id += b >> 4; b>>4 == 0 {
			id = int(t.signed())
		}
		if !read(id, b&0xf) {
			t.skip(b & 0xf)
		}
	}
	t.fail()
}

// counts reads a struct's integer fields into their places, and notes whether it has a field that is false.
func (t *thrift) counts(places map[int]*int, hasFalse *bool) {
	t.fields(func(id, kind int) bool {
		if kind == thriftFalse && hasFalse != nil {
			*hasFalse = true
		}
		if places[id] == nil || kind != thriftI32 {
			return false
		}
		*places[id] = t.count()
		return true
	})
}

func (t *thrift) skip(kind int) {
	switch kind {
	case thriftTrue, thriftFalse:
	case thriftI16, thriftI32, thriftI64:
		t.unsigned()
	case thriftBinary:
		if n := t.unsigned(); n <= uint64(len(t.data)) {
			t.data = t.data[n:]
		} else {
			t.fail()
		}
	case thriftStruct:
		t.fields(func(int, int) bool { return false })
	default:
		t.fail()
	}
}
