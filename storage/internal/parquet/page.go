package parquet

import (
	"errors"
	"io"
	"math/bits"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// pages walks the pages of one chunk. Its buffers serve one chunk after another.
type pages struct {
	leaf   *leaf
	chunk  chunk
	stream pageStream
	cache  *object.DecodedCache
	shared SharedPages

	dictionary vector.Vector

	// The current page holds the rows from start up to end. Its values are those of the rows that are not NULL.
	start, end int64
	holds      pageValues
	codes      runs
	narrow     []int32
	strings    stringWalker
	decoded    vector.Vector
	// If it hasNulls, valid marks the other rows, and before counts those that precede each word of valid.
	hasNulls bool
	valid    vector.Bitmap
	before   []int32

	// buffers
	plain, dictionaryPlain, rewritten []byte
	levels                            []int32
}

// pageValues says in which field a page has its values.
type pageValues uint8

const (
	inDecoded pageValues = iota
	// Codes into the dictionary stay packed, to be decoded a batch at a time.
	inCodes
	// Decimals of 32 bits are widened only for the rows that are read.
	inNarrow
	// Strings stay where they are, each after its length, and are found a batch at a time.
	inStrings
)

func (p *pages) reset(file io.ReaderAt, l *leaf, c chunk) {
	p.leaf, p.chunk, p.start, p.end = l, c, 0, 0
	p.cache, p.shared = object.DecodedOf(file), nil
	if p.cache == nil || c.codec == compress.Codecs.Uncompressed {
		p.stream.reset(file, c, readAhead)
	} else {
		p.stream.reset(file, c, headerAhead)
	}
	p.dictionary.Reset(l.typ)
}

// seek makes the page that holds row the current one. Pages before it are not decompressed.
func (p *pages) seek(row int64) error {
	for row >= p.end {
		h, err := p.nextData()
		if err != nil {
			return err
		}
		p.start, p.end = p.end, p.end+int64(h.values)
		if row >= p.end {
			p.stream.skip(h)
		} else if err := p.loadData(h); err != nil {
			return err
		}
	}
	return nil
}

// nextData returns the header of the next data page, and loads any dictionary on the way.
func (p *pages) nextData() (header, error) {
	for {
		h, err := p.stream.header()
		switch {
		case err != nil || h.kind == dataPage || h.kind == dataPageV2:
			return h, err
		case h.kind != dictionaryPage:
			p.stream.skip(h)
		default:
			if err := p.loadDictionary(h); err != nil {
				return h, err
			}
		}
	}
}

// inflate returns a page's body, decompressed. It may start with some bytes of levels, which never were compressed.
func (p *pages) inflate(buffer *[]byte, h header, levels int) ([]byte, error) {
	if p.chunk.codec == compress.Codecs.Uncompressed || h.plainSize == levels {
		return p.stream.body(h)
	}
	offset := p.stream.offset()
	kept := p.shared[offset]
	if kept == nil {
		kept = p.cache.Get(offset)
	}
	if kept != nil {
		p.stream.skip(h)
		if p.leaf.physical == parquet.Types.ByteArray { // Strings are only read.
			return kept, nil
		}
		*buffer = append((*buffer)[:0], kept...) // Decoding may work in place.
		return *buffer, nil
	}
	body, err := p.stream.body(h)
	if err != nil {
		return nil, err
	}
	if limit := maxExpansion[p.chunk.codec]; limit > 0 && (h.plainSize-levels)/limit > len(body)-levels {
		return nil, errHeader
	}
	if cap(*buffer) < h.plainSize {
		*buffer = vector.Uncleared[byte](max(h.plainSize, 2*cap(*buffer)))
	}
	*buffer = (*buffer)[:h.plainSize]
	copy(*buffer, body[:levels])
	err = decompress(p.chunk.codec, (*buffer)[levels:], body[levels:])
	if err == nil {
		p.cache.Offer(offset, *buffer)
	}
	return *buffer, err
}

func (p *pages) loadDictionary(h header) error {
	data, err := p.inflate(&p.dictionaryPlain, h, 0)
	if err != nil {
		return err
	}
	// The dictionary may lie in these bytes, and outlasts the stream's.
	if p.chunk.codec == compress.Codecs.Uncompressed {
		p.dictionaryPlain = append(p.dictionaryPlain[:0], data...)
		data = p.dictionaryPlain
	}
	err = p.leaf.decodePlain(&p.dictionary, data, h.values)
	p.dictionary.Seal()
	return err
}

// parts is a data page taken apart.
type parts struct{ repetitions, definitions, values []byte }

func (p *pages) split(h header) (page parts, err error) {
	if h.kind == dataPageV2 {
		var body []byte
		end := h.repetitionBytes + h.levelBytes
		if h.compressed {
			body, err = p.inflate(&p.plain, h, end)
		} else {
			body, err = p.stream.body(h)
		}
		if err != nil {
			return page, err
		}
		return parts{body[:h.repetitionBytes], body[h.repetitionBytes:end], body[end:]}, nil
	}
	page.values, err = p.inflate(&p.plain, h, 0)
	if err != nil || p.leaf.defined == 0 {
		return page, err
	}
	if h.levelEncoding != encodingRLE {
		return page, sqlerr.Unsupported("the obsolete bit-packed encoding of levels")
	}
	if p.leaf.repeated > 0 {
		page.repetitions, page.values, err = cutSized(page.values)
		if err != nil {
			return page, err
		}
	}
	page.definitions, page.values, err = cutSized(page.values)
	return page, err
}

func (p *pages) loadData(h header) error {
	page, err := p.split(h)
	if err != nil {
		return err
	}
	present, err := p.loadLevels(page.definitions, h.values)
	p.hasNulls = present < h.values
	if err == nil && p.hasNulls {
		p.countValid()
	}
	switch l := p.leaf; {
	case err != nil || present == 0:
		return err
	case h.isCoded():
		p.holds = inCodes
		return p.startCodes(page.values)
	case h.encoding == encodingPlain && l.physical == parquet.Types.Int32 && l.typ.IsDecimal() && !l.unsigned:
		p.holds, p.narrow = inNarrow, vector.View[int32](page.values)
		if len(p.narrow) < present {
			return errShortPage
		}
		return nil
	case h.encoding == encodingPlain && l.physical == parquet.Types.ByteArray && l.typ.Kind != types.Numeric:
		p.holds = inStrings
		p.strings.reset(l.typ, page.values)
		return nil
	default:
		p.holds = inDecoded
		return p.loadPlain(h, page.values, present)
	}
}

func (p *pages) countValid() {
	p.before = vector.Resize(p.before[:0], len(p.valid))
	count := 0
	for i, word := range p.valid {
		p.before[i] = int32(count)
		count += bits.OnesCount64(word)
	}
}

// valuesBefore returns how many of the page's first so many rows are not NULL.
func (p *pages) valuesBefore(rows int) int {
	if !p.hasNulls || rows == 0 {
		return rows
	}
	last := uint(rows - 1)
	return int(p.before[last/64]) + bits.OnesCount64(p.valid[last/64]<<(63-last%64))
}

// loadPlain fills p.decoded from values that are not codes.
func (p *pages) loadPlain(h header, data []byte, present int) (err error) {
	if h.encoding != encodingPlain {
		p.rewritten, err = p.leaf.toPlain(p.rewritten, data, h.encoding, present)
		if err != nil {
			return err
		}
		data = p.rewritten
	}
	return p.leaf.decodePlain(&p.decoded, data, present)
}

// loadLevels returns how many of the page's rows are not NULL. If some are, it fills in p.valid.
func (p *pages) loadLevels(levels []byte, rows int) (present int, err error) {
	r := runs{data: levels, width: bits.Len32(uint32(p.leaf.defined))}
	if p.leaf.defined == 0 || (r.ready() && r.packed == nil && r.value == p.leaf.defined && r.left >= rows) {
		return rows, nil
	}
	if p.leaf.defined > 1 { // A field of a struct is NULL at any level below its own.
		p.levels, err = decodeLevels(p.levels, levels, p.leaf.defined, rows)
		p.valid = vector.Resize(p.valid[:0], vector.Words(rows))
		clear(p.valid)
		for i, level := range p.levels {
			p.valid[i/64] |= uint64(vector.Bit(level == p.leaf.defined)) << (i % 64)
		}
		return p.valid.Count(rows), err
	}
	p.valid, err = decodeBits(p.valid, levels, rows)
	if err != nil {
		return 0, err
	}
	return p.valid.Count(rows), nil
}

func (p *pages) startCodes(data []byte) error {
	if len(data) == 0 || data[0] > 32 {
		return errRuns
	}
	p.codes = runs{data: data[1:], width: int(data[0])}
	return nil
}

var errCode = errors.New("damaged page: it refers to a value that its dictionary does not have")

func (p *pages) checkCodes(codes []int32) error {
	if len(codes) > 0 && simd.Greatest(codes) >= uint32(p.dictionary.Len) {
		return errCode
	}
	return nil
}
