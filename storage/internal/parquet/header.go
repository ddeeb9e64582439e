package parquet

import (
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

// header is the fields of a page header that reading needs.
type header struct {
	kind, plainSize, size int
	values, encoding      int
	levelEncoding         int
	// These belong to version 2, whose repetition and then definition levels come first and are never compressed.
	repetitionBytes, levelBytes int
	compressed                  bool
	crc                         uint32
	hasCRC                      bool
}

var errHeader = errors.New("damaged page header")

// readHeader returns the header at the start of raw, and what follows it.
func readHeader(raw []byte) (h header, rest []byte, err error) {
	t := thrift{data: raw}
	h.compressed = true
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
			t.read(targets{1: &h.values, 2: &h.encoding, 3: &h.levelEncoding})
		case id == 8 && kind == thriftStruct:
			t.read(targets{1: &h.values, 4: &h.encoding, 5: &h.levelBytes, 6: &h.repetitionBytes, 7: &h.compressed})
		default:
			return false
		}
		return true
	})
	if t.failed || min(h.values, h.levelBytes, h.repetitionBytes) < 0 ||
		max(h.levelBytes, h.repetitionBytes) > math.MaxInt32 {
		return h, nil, errHeader
	}
	return h, t.data, nil
}

func (h header) isCoded() bool {
	return h.encoding == encodingDictionary || h.encoding == encodingPlainDictionary
}
