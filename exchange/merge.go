package exchange

import (
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// cursor is the unread part of a run: its current chunk from row next on, and the chunks after.
type cursor struct {
	chunk *vector.Batch
	next  int
	rest  Run
}

// fill loads chunks until one has an unread row, or the run ends.
func (c *cursor) fill() (err error) {
	for err == nil && c.next == c.chunk.Len && len(c.rest) > 0 {
		c.chunk, err = c.rest[0]()
		c.next, c.rest = 0, c.rest[1:]
	}
	return err
}

// window returns the end of the rows that one round may take.
func (c *cursor) window() int { return min(c.next+vector.BatchSize, c.chunk.Len) }

// bound is the last row that a round takes. If it has no chunk, the round takes all.
type bound struct {
	chunk *vector.Batch
	row   int
}

// limiting returns the least of the windows' last rows, among the runs that go on beyond their windows.
func limiting(cursors []*cursor, order []vector.SortKey) (least bound) {
	for _, c := range cursors {
		last := c.window() - 1
		goesOn := c.window() < c.chunk.Len || len(c.rest) > 0
		if goesOn && (least.chunk == nil || vector.CompareRows(order, c.chunk, last, least.chunk, least.row) < 0) {
			least = bound{c.chunk, last}
		}
	}
	return least
}

// Merge emits the rows of sorted runs in order, holding one chunk of each at a time.
//
// It works in rounds, not row by row. No row beyond the windows comes before the limiting row,
// so all rows up to that one can be taken together and put in order.
func Merge(schema Schema, runs []Run, emit vector.Emit) error {
	cursors := make([]*cursor, len(runs))
	for i, run := range runs {
		cursors[i] = &cursor{chunk: &vector.Batch{}, rest: run}
	}
	round, view := vector.NewBatch(schema.Columns), vector.Blank(len(schema.Columns))
	for {
		for _, c := range cursors {
			if err := c.fill(); err != nil {
				return err
			}
		}
		cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.next == c.chunk.Len })
		if len(cursors) == 0 {
			return nil
		}
		least := limiting(cursors, schema.Order)
		round.Reset()
		for _, c := range cursors {
			n := c.window() - c.next
			if least.chunk != nil {
				n = sort.Search(n, func(i int) bool {
					return vector.CompareRows(schema.Order, c.chunk, c.next+i, least.chunk, least.row) > 0
				})
			}
			view.Slice(c.chunk, c.next, c.next+n)
			round.Append(view)
			c.next += n
		}
		if err := emitRows(round, vector.Sort(round, schema.Order), emit); err != nil {
			return err
		}
	}
}
