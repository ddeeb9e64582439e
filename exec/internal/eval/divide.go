package eval

import (
	"errors"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file computes expressions on fewer rows at a time where their values are large.

// batchLimit leaves room for a few arguments of a function, each as large as a batch may be.
const batchLimit = 2 * vector.MaxBatchBytes

// divider remembers how many rows can be taken at a time.
type divider struct {
	rows int
	// streak counts the parts that have succeeded since rows changed.
	streak int
}

// each calls run on ranges that cover n rows, and again on shorter ones if it returns meter.ErrBatchTooLarge.
func (d *divider) each(n int, run func(from, to int) error) error {
	const streakToGrow = 16
	for from := 0; from < n; {
		to := n
		if d.rows > 0 {
			to = min(from+d.rows, n)
		}
		switch err := run(from, to); {
		case errors.Is(err, meter.ErrBatchTooLarge):
			d.rows, d.streak = max((to-from)/4, 1), 0
		case err != nil:
			return err
		default:
			from = to
			d.streak++
			if d.streak == streakToGrow {
				d.rows, d.streak = min(2*d.rows, vector.BatchSize), 0
			}
		}
	}
	return nil
}

// Computing returns what takes batches whose columns are layout, and emits the expressions' values for them.
func Computing(exprs []*plan.Expr, layout []plan.ColID, m *meter.Meter, emit vector.Emit) vector.Emit {
	program, part := compile(exprs, layout, mode{meter: m, batchLimit: batchLimit}), vector.Blank(len(layout))
	var d divider
	return func(b *vector.Batch) error {
		return d.each(b.Len, func(from, to int) error {
			rows := b
			if to-from < b.Len {
				part.Slice(b, from, to)
				rows = part
			}
			results, err := program.Run(rows)
			if err != nil {
				return err
			}
			return emit(results)
		})
	}
}

// NewFilter tests conditions in order, each only on the rows that passed those before.
func NewFilter(conds []*plan.Expr, layout []plan.ColID, m *meter.Meter) Filter {
	s := newSelector(plan.And(conds...), layout, mode{meter: m, batchLimit: batchLimit})
	var d divider
	var gathered []int32
	return func(b *vector.Batch) (passed []int32, err error) {
		gathered = gathered[:0]
		err = d.each(b.Len, func(from, to int) (err error) {
			passed, err = s(b, vector.Identity(b.Len)[from:to])
			if err == nil && to-from < b.Len {
				gathered = append(gathered, passed...)
				passed = gathered
			}
			return err
		})
		return passed, err
	}
}
