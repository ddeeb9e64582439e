package parquet

import (
	"io"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// column reads batches from the pages of a chunk that is not nested.
type column struct {
	pages
	// batch holds a code for each of the rows from batchAt, if they have been unpacked.
	batch   []int32
	batchAt int64
	// codesTaken is how many values the codes of the page that starts at codesOf have moved past.
	codesTaken int
	codesOf    int64

	unpacked, spread, picked, indexes []int32
	batchValid                        vector.Bitmap
	view, out, joined, nulls          vector.Vector
}

func (c *column) reset(file io.ReaderAt, l *leaf, stored chunk) {
	c.pages.reset(file, l, stored)
	c.batchAt, c.codesOf, c.nulls.Len = -1, -1, 0
}

func (c *column) read(start, end int64, rows []int32) (*vector.Vector, error) {
	if err := c.seek(start); err != nil {
		return nil, err
	}
	if c.start <= start && end <= c.end {
		return c.readInPage(start, int(end-start), rows)
	}
	// A batch that spans pages is copied whole, since the earlier pages are gone by the next call.
	if c.start <= start {
		c.joined.Reset(c.leaf.typ)
		for at := start; at < end; at = c.end {
			if err := c.seek(at); err != nil {
				return nil, err
			}
			n := int(min(end, c.end) - at)
			part, err := c.readInPage(at, n, vector.Identity(n))
			if err != nil {
				return nil, err
			}
			c.joined.Append(part)
		}
	}
	c.out.Pick(&c.joined, rows)
	return &c.out, nil
}

// part is some rows of a page, and the values that they have.
type part struct{ firstRow, rows, firstValue, values int }

// readInPage returns some of the n rows from start, all of which lie in the current page.
func (c *column) readInPage(start int64, n int, rows []int32) (*vector.Vector, error) {
	p := part{firstRow: int(start - c.start), rows: n}
	p.firstValue = c.valuesBefore(p.firstRow)
	p.values = c.valuesBefore(p.firstRow+n) - p.firstValue
	if p.values == 0 {
		if c.nulls.Len < len(rows) {
			c.nulls.Repeat(c.leaf.typ, types.Null, vector.BatchSize)
		}
		c.view.Slice(&c.nulls, 0, len(rows))
		return &c.view, nil
	}
	switch c.holds {
	case inStrings:
		if err := c.strings.find(p.firstValue, p.values); err != nil {
			return nil, err
		}
	case inDecoded:
		c.view.Slice(&c.decoded, p.firstValue, p.firstValue+p.values)
	}
	if c.holds == inDecoded && p.values == n {
		if len(rows) == n {
			return &c.view, nil
		}
		c.out.Pick(&c.view, rows)
		return &c.out, nil
	}
	codes, err := c.readCodes(p, rows)
	if err == nil {
		err = c.decode(codes)
	}
	if err != nil {
		return nil, err
	}
	if p.values < n {
		c.out.PickNulls(0, c.valid, p.firstRow, rows)
	}
	return &c.out, nil
}

// decode fills c.out. A code is an entry of the dictionary, a narrow value itself, or else the index of a value.
func (c *column) decode(codes []int32) error {
	switch c.holds {
	case inCodes:
		if err := c.checkCodes(codes); err != nil {
			return err
		}
		c.out.Pick(&c.dictionary, codes)
	case inNarrow:
		simd.Widen(vector.Make[int64](&c.out, c.leaf.typ, len(codes)), codes)
	case inStrings:
		c.strings.pick(&c.out, codes)
	default:
		c.out.Pick(&c.view, codes)
	}
	return nil
}

// readCodes returns a code for each of some rows. One that is NULL has a harmless one.
func (c *column) readCodes(p part, rows []int32) ([]int32, error) {
	const sparse = 12 // below one row in this many, picking beats unpacking all
	c.picked = vector.Resize(c.picked[:0], len(rows))
	if start := c.start + int64(p.firstRow); c.batchAt != start {
		if err := c.skipCodes(p.firstValue); err != nil {
			return nil, err
		}
		if len(rows)*sparse < p.rows {
			return c.pickCodes(p, rows)
		}
		if err := c.unpackBatch(p); err != nil {
			return nil, err
		}
		c.batchAt = start
	}
	if len(rows) == p.rows {
		return c.batch, nil
	}
	vector.Gather(c.picked, c.batch, rows)
	return c.picked, nil
}

// skipCodes moves packed codes on to a value.
func (c *column) skipCodes(to int) error {
	if c.holds != inCodes {
		return nil
	}
	if c.codesOf != c.start {
		c.codesOf, c.codesTaken = c.start, 0
	}
	n := to - c.codesTaken
	c.codesTaken = to
	return c.codes.skip(n)
}

func (c *column) pickCodes(p part, rows []int32) ([]int32, error) {
	indexes := rows
	if p.values < p.rows {
		c.indexes = vector.Resize(c.indexes[:0], len(rows))
		indexes = c.indexes
		for i, row := range rows {
			indexes[i] = int32(min(c.valuesBefore(p.firstRow+int(row))-p.firstValue, p.values-1))
		}
	}
	switch c.holds {
	case inCodes:
		return c.picked, c.codes.pick(c.picked, indexes)
	case inNarrow:
		vector.Gather(c.picked, c.narrow[p.firstValue:], indexes)
		return c.picked, nil
	default:
		return indexes, nil
	}
}

// unpackBatch fills c.batch. Spreading is quickest from codes that are followed by some to spare.
func (c *column) unpackBatch(p part) error {
	switch c.holds {
	case inCodes:
		c.unpacked = vector.Resize(c.unpacked[:0], p.rows)
		c.batch, c.codesTaken = c.unpacked, p.firstValue+p.values
		if err := c.codes.read(c.unpacked[:p.values]); err != nil {
			return err
		}
	case inNarrow:
		c.batch = c.narrow[p.firstValue:min(p.firstValue+p.rows, len(c.narrow))]
	default:
		c.batch = vector.Identity(p.rows)
	}
	if p.values == p.rows {
		return nil
	}
	c.batchValid = vector.Resize(c.batchValid[:0], vector.Words(p.rows))
	for i := range c.batchValid {
		c.batchValid[i] = c.valid.WordAt(p.firstRow + 64*i)
	}
	c.spread = vector.Resize(c.spread[:0], p.rows)
	simd.Spread(c.spread, c.batch, c.batchValid)
	c.batch = c.spread
	return nil
}
