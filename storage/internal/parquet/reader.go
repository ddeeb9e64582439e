package parquet

import (
	"fmt"
	"io"
	"sync"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Reader reads one row group a batch at a time. It belongs to one goroutine.
type Reader struct {
	fields  []plan.Field
	columns []*column
	group   int
	// The batch is the rows from start up to end, of total.
	start, end, total int64
}

// column reads batches from a chunk's pages.
type column struct {
	pages
	present bool // false if the file has no such column

	// batch holds the codes of the rows from batchAt, if they have been unpacked.
	batch   []int32
	batchAt int64

	picked            []int32
	view, out, joined vector.Vector
}

var columnPool = sync.Pool{New: func() any { return new(column) }}

// Open starts reading a row group. Nothing is read until a column is asked for.
func (f *Footer) Open(file io.ReaderAt, group int, fields []plan.Field) *Reader {
	r := &Reader{fields: fields, group: group, total: f.Groups[group].Rows}
	for _, field := range fields {
		c, _ := columnPool.Get().(*column)
		l := f.leaves[field.Name]
		if c.present, c.batchAt = l != nil, -1; c.present {
			c.reset(file, l, f.Groups[group].chunks[l.number])
		}
		r.columns = append(r.columns, c)
	}
	return r
}

// Close gives the reader's buffers to later ones, so its vectors are no longer good.
func (r *Reader) Close() {
	for i := range r.columns { // in reverse, so that the next reader's columns get the buffers that fit them
		columnPool.Put(r.columns[len(r.columns)-1-i])
	}
	r.columns = nil
}

// Footprint returns about how many bytes reading needs.
func (r *Reader) Footprint() (bytes int64) {
	const usualPages = 8 << 20
	for _, c := range r.columns {
		if c.present {
			bytes += c.chunk.size + min(2*max(c.chunk.plainSize, 0), usualPages)
		}
	}
	return bytes
}

// Next moves to the next batch and returns its length, which is 0 at the end.
func (r *Reader) Next() int {
	r.start, r.end = r.end, min(r.end+vector.BatchSize, r.total)
	for _, c := range r.columns { // strings keep their dictionary only in a batch that lies within one page
		if c.present && c.leaf.typ.Layout() == types.Bytes && c.end > r.start {
			r.end = min(r.end, c.end)
		}
	}
	return int(r.end - r.start)
}

// Column returns the given rows of the batch, which rise.
// The vector is good until the next call for that column.
func (r *Reader) Column(i int, rows []int32) (*vector.Vector, error) {
	c := r.columns[i]
	if !c.present {
		c.out.Repeat(r.fields[i].Type, types.Null, len(rows))
		return &c.out, nil
	}
	v, err := c.read(r.start, r.end, rows)
	if err != nil {
		return nil, fmt.Errorf(`column "%s" of row group %d: %w`, r.fields[i].Name, r.group, err)
	}
	return v, nil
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

// readInPage returns some of the n rows from start, all of which lie in the current page.
func (c *column) readInPage(start int64, n int, rows []int32) (*vector.Vector, error) {
	if c.coded {
		codes, err := c.readCodes(start, n, rows)
		if err == nil {
			err = c.checkCodes(codes)
		}
		if err != nil {
			return nil, err
		}
		c.out.Pick(&c.dictionary, codes)
		return &c.out, nil
	}
	c.view.Slice(c.values, int(start-c.start), int(start-c.start)+n)
	if len(rows) == n {
		return &c.view, nil
	}
	c.out.Pick(&c.view, rows)
	return &c.out, nil
}

func (c *column) readCodes(start int64, n int, rows []int32) ([]int32, error) {
	const sparse = 12 // below one row in this many, picking beats unpacking all
	c.picked = vector.Resize(c.picked[:0], len(rows))
	if c.batchAt != start {
		if err := c.codes.skip(int(start - c.codesAt)); err != nil {
			return nil, err
		}
		if c.codesAt = start; len(rows)*sparse < n {
			return c.picked, c.codes.pick(c.picked, rows)
		}
		c.batch = vector.Resize(c.batch[:0], n)
		if err := c.codes.read(c.batch); err != nil {
			return nil, err
		}
		c.batchAt, c.codesAt = start, start+int64(n)
	}
	if len(rows) == n {
		return c.batch, nil
	}
	vector.Gather(c.picked, c.batch, rows)
	return c.picked, nil
}
