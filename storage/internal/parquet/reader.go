package parquet

import (
	"fmt"
	"slices"
	"sync"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Reader reads one row group a batch at a time. It belongs to one goroutine.
type Reader struct {
	// batchRows is the most rows in a batch, which is fewer than usual where they are wide.
	batchRows int64
	names     []string
	// A field has either a column or an assembler.
	columns    []*column
	assemblers []*assembler
	// One whose values are in two parts has a joiner too.
	joiners          []*joiner
	group            int
	footprint, parts int64
	// The batch is the rows from start up to end, of total. Those in gaps are not wanted.
	start, end, total int64
	gaps              []stretch
}

var columnPool = sync.Pool{New: func() any { return new(column) }}

// Open starts reading some of the file's readable fields in a row group. It may leave out rows that are outside the
// predicates.
func (f *Footer) Open(
	file object.File, group int, names []string, predicates []tabular.PruningPredicate,
) (*Reader, error) {
	return f.OpenPart(file, group, 0, f.Groups[group].Rows, names, predicates)
}

// OpenPart is Open for the rows from one up to another.
func (f *Footer) OpenPart(
	file object.File, group int, from, to int64, names []string, predicates []tabular.PruningPredicate,
) (*Reader, error) {
	const usualPages = 8 << 20
	g := f.Groups[group]
	r := &Reader{
		names: names, group: group, end: min(from, g.Rows), total: min(to, g.Rows),
		gaps:    f.excluded(file, g, predicates),
		columns: make([]*column, len(names)), assemblers: make([]*assembler, len(names)),
		joiners: make([]*joiner, len(names)), batchRows: vector.BatchSize, parts: max(g.Rows/max(to-from, 1), 1),
	}
	r.skipGaps()
	if r.end == r.total {
		return r, nil
	}
	needed, err := f.neededPages(file, g, names, stretch{r.end, r.total}, from > 0 || to < g.Rows)
	if err != nil {
		return nil, err
	}
	var spans []object.Span
	var rowBytes int64
	for i, name := range names {
		s := f.shapes[name]
		if l := s.flat(); l != nil {
			r.columns[i], _ = columnPool.Get().(*column)
			r.columns[i].reset(file, l, g.chunks[l.number])
			r.columns[i].narrowTo(needed[l.number])
		} else {
			r.assemblers[i] = newAssembler(file, s, g.chunks)
		}
		r.joiners[i] = newJoiner(file, s, g.chunks[s.leaves[0].number])
		for _, l := range s.leaves {
			c := g.chunks[l.number]
			if c.exact != nil {
				spans = append(spans, object.Span{From: c.exact.offset, To: c.exact.offset + c.exact.size})
			}
			spans = append(spans, needed[l.number].spans(c)...)
			r.footprint += 2 * min(max(c.plainSize, 0), usualPages/2)
			rowBytes += max(c.plainSize, 0) / g.Rows
		}
	}
	r.batchRows = min(max(vector.MaxBatchBytes/max(rowBytes, 1), 1), vector.BatchSize)
	r.footprint += trim(spans) + r.batchRows*rowBytes
	return r, file.Prefetch(spans)
}

// trim leaves only the start of each chunk, if a store would need too much memory to hold them whole. It returns the
// bytes left.
func trim(chunks []object.Span) (total int64) {
	const mostPrefetched = 128 << 20
	for _, c := range chunks {
		total += c.To - c.From
	}
	if total <= mostPrefetched {
		return total
	}
	for i, c := range chunks {
		chunks[i].To = min(c.To, c.From+readAhead)
		total -= c.To - chunks[i].To
	}
	return total
}

// Close gives the reader's buffers to later ones, so its vectors are no longer good.
func (r *Reader) Close() {
	for _, c := range slices.Backward(r.columns) { // so that the next reader's columns get the buffers that fit them
		if c != nil {
			c.stream.file, c.shared = nil, nil
			columnPool.Put(c)
		}
	}
	r.columns = nil
}

// Position returns the number within the row group of the batch's first row.
func (r *Reader) Position() int64 { return r.start }

// Footprint returns about how many bytes reading needs.
func (r *Reader) Footprint() int64 { return r.footprint }

func (r *Reader) skipGaps() {
	for ; len(r.gaps) > 0 && r.gaps[0].start <= r.end; r.gaps = r.gaps[1:] {
		r.end = min(max(r.end, r.gaps[0].end), r.total)
	}
}

// Next moves to the next batch and returns its length, which is 0 at the end.
func (r *Reader) Next() (int, error) {
	r.skipGaps()
	r.start, r.end = r.end, r.end+min(r.batchRows, r.total-r.end)
	if len(r.gaps) > 0 {
		r.end = min(r.end, r.gaps[0].start)
	}
	for _, c := range r.columns { // strings keep their dictionary only in a batch that lies within one page
		if c != nil && c.leaf.typ.Layout() == types.Bytes && c.end > r.start {
			r.end = min(r.end, c.end)
		}
	}
	return int(r.end - r.start), nil
}

// Column returns the given rows of the batch, which rise.
// The vector is good until the next call for that column.
func (r *Reader) Column(i int, rows []int32) (v *vector.Vector, err error) {
	if c := r.columns[i]; c != nil {
		v, err = c.read(r.start, r.end, rows)
	} else {
		v, err = r.assemblers[i].read(r.start, r.end, rows)
	}
	if err == nil && r.joiners[i] != nil {
		v, err = r.joiners[i].read(v, r.start, r.end, rows)
	}
	if err != nil {
		return nil, fmt.Errorf(`column "%s" of row group %d: %w`, r.names[i], r.group, err)
	}
	return v, nil
}
