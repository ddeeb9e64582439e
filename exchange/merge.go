package exchange

import (
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// cursor is the unread part of a run: its current piece from row next on, and the pieces after.
type cursor struct {
	piece *vector.Batch
	next  int
	rest  Run
}

// fill loads pieces until one has an unread row, or the run ends.
func (c *cursor) fill() (err error) {
	for err == nil && c.next == c.piece.Len && len(c.rest) > 0 {
		c.piece, err = c.rest[0]()
		c.next, c.rest = 0, c.rest[1:]
	}
	return err
}

// window returns the end of the rows that one round may take.
func (c *cursor) window() int { return min(c.next+vector.BatchSize, c.piece.Len) }

// Merge emits the rows of sorted runs in order, holding one piece of each at a time.
//
// It works in rounds, not row by row. No unread row comes before the least of the windows' last rows,
// so all rows up to that one can be taken together and put in order.
func Merge(schema Schema, runs []Run, emit vector.Emit) error {
	cursors := make([]*cursor, len(runs))
	for i, run := range runs {
		cursors[i] = &cursor{piece: &vector.Batch{}, rest: run}
	}
	round, view := vector.NewBatch(schema.Columns), vector.Blank(len(schema.Columns))
	for {
		for _, c := range cursors {
			if err := c.fill(); err != nil {
				return err
			}
		}
		if cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.next == c.piece.Len }); len(cursors) == 0 {
			return nil
		}
		least := slices.MinFunc(cursors, func(a, b *cursor) int {
			return vector.CompareRows(schema.Order, a.piece, a.window()-1, b.piece, b.window()-1)
		})
		bound := least.window() - 1
		round.Reset()
		for _, c := range cursors {
			n := sort.Search(c.window()-c.next, func(i int) bool {
				return vector.CompareRows(schema.Order, c.piece, c.next+i, least.piece, bound) > 0
			})
			view.Slice(c.piece, c.next, c.next+n)
			round.Append(view)
			c.next += n
		}
		if err := emitRows(round, vector.Sort(round, schema.Order), emit); err != nil {
			return err
		}
	}
}
