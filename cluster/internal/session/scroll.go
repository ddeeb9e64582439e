package session

import (
	"context"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// scroller lets a SCROLL cursor move both ways. It keeps the rows that it has passed in the scratch folder.
//
// Rows count from 1, so a position is 0 before the first and one more than their number after the last.
type scroller struct {
	result   *Result
	position int64
	// kept has a chunk for each batch of the result, and ends holds the last row of each.
	kept *exchange.Spill
	ends []int64
	// loaded is the chunk that was read last, which is most often the next one wanted.
	loaded   *vector.Batch
	loadedAt int
	out      *vector.Batch
}

func newScroller(result *Result, task *exchange.Task) *scroller {
	columns := make([]types.Type, len(result.Fields))
	for i, f := range result.Fields {
		columns[i] = f.Type
	}
	return &scroller{result: result, kept: task.NewSpill(columns, 1), loadedAt: -1, out: vector.NewBatch(columns)}
}

// reach computes the result as far as a row, and returns that row, or the last if there are fewer.
func (c *scroller) reach(ctx context.Context, row int64) (int64, error) {
	for int64(c.kept.Rows(0)) < row {
		b, err := c.result.Next(ctx)
		if b == nil {
			return int64(c.kept.Rows(0)), err
		} else if b.Len == 0 {
			continue
		}
		err = c.kept.Write(0, b, vector.Identity(b.Len))
		if err == nil {
			err = c.kept.Flush()
		}
		if err != nil {
			return 0, err
		}
		c.ends = append(c.ends, int64(c.kept.Rows(0)))
	}
	return row, nil
}

// seek moves as a FETCH says, and gives its rows.
func (c *scroller) seek(ctx context.Context, f *ast.Fetch) (rowSource, error) {
	from := c.position
	if f.Absolute {
		from = 0
	}
	if f.Absolute && f.Count < 0 {
		last, err := c.reach(ctx, math.MaxInt64)
		from = last + 1
		if err != nil {
			return nil, err
		}
	}
	target := max(from+min(f.Count, math.MaxInt64-1-from), 0)
	reached, err := c.reach(ctx, target)
	c.position = min(target, reached+1)
	switch {
	case f.Single || f.Count == 0:
		return c.rows(max(target, 1), reached, false), err
	case f.Count > 0:
		return c.rows(from+1, reached, false), err
	default:
		return c.rows(max(target, 1), from-1, true), err
	}
}

// rows gives the cursor's rows from first to last, all of which have been reached.
func (c *scroller) rows(first, last int64, backward bool) rowSource {
	return func(ctx context.Context) (_ *vector.Batch, err error) {
		if first > last || ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		next := first
		if backward {
			next = last
		}
		at, _ := slices.BinarySearch(c.ends, next)
		if at != c.loadedAt {
			c.loaded, err = c.kept.Part(0)[at]()
			if err != nil {
				return nil, err
			}
			c.loadedAt = at
		}
		before := c.ends[at] - int64(c.loaded.Len)
		chosen := slices.Clone(vector.Identity(c.loaded.Len)[max(first-1-before, 0) : min(last, c.ends[at])-before])
		if backward {
			slices.Reverse(chosen)
			last = before
		} else {
			first = c.ends[at] + 1
		}
		c.out.Reset()
		c.out.AppendRows(c.loaded, chosen)
		return c.out, nil
	}
}
