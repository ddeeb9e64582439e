package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// scanner reads splits. Each test decodes only its own columns, and only for the rows that passed the tests before.
type scanner struct {
	tests      []*scanTest
	predicates []tabular.PruningPredicate
	output     []int
	reader     *storage.Reader
	// rows is what is left of the batch. decoded holds each column that has been read for exactly those rows.
	rows, narrowed []int32
	decoded        []*vector.Vector
	view           vector.Batch
	batches        int
	progress       *inputProgress
}

// scanTest is some conditions on the same columns, or a runtime filter.
type scanTest struct {
	columns []int
	passing eval.Filter
	// A test that may fail keeps its place after the others. An optional one is dropped if it stops little.
	mayFail, optional bool
	seen, passed      int
}

func (t *scanTest) passRate() float64 { return float64(t.passed) / float64(max(t.seen, 1)) }

func (p *pipeline) scan(n *plan.Scan, want []plan.ColID, emit vector.Emit) error {
	if len(p.Source.Splits) == 0 {
		return nil
	}
	s := &scanner{
		output:     eval.Ordinals(want, n.Cols),
		decoded:    make([]*vector.Vector, len(n.Cols)),
		tests:      conditionTests(n, p.meter()),
		predicates: n.PruningPredicates(),
		progress:   &p.input,
	}
	for i := range n.RuntimeFilters {
		if err := p.addRuntimeFilter(s, n, &n.RuntimeFilters[i]); err != nil {
			return err
		}
	}
	if n.Top != nil {
		s.tests = append(s.tests, p.Shared.threshold.test(n))
	}
	s.reorder()
	splits := p.newSplitQueue(n, s.predicates)
	defer splits.close()
	for {
		var err error
		s.reader, err = splits.next()
		if s.reader == nil {
			return err
		}
		if err := s.read(p.ctx, emit); err != nil {
			return err
		}
		p.switchTo(p.current) // Progress is reported even if no row passes the filters.
	}
}

// read takes all that the reader has, and closes it.
func (s *scanner) read(ctx context.Context, emit vector.Emit) (err error) {
	defer func() { err = cmp.Or(s.reader.Close(), err) }() // a file that changed explains any other error
	for {
		rows, err := s.reader.Next()
		err = cmp.Or(ctx.Err(), err)
		if rows == 0 || err != nil {
			return err
		}
		if err := s.progress.pass(float64(rows), func() error { return s.batch(rows, emit) }); err != nil {
			return err
		}
	}
}

// conditionTests makes one test of the conditions that read the same columns and cannot fail.
func conditionTests(n *plan.Scan, m *meter.Meter) []*scanTest {
	var groups [][]*plan.Expr
	byColumns := map[string]int{}
	for _, cond := range n.Filters {
		columns, mayFail := fmt.Sprint(plan.Uses(cond)), cond.MayFail()
		if i, ok := byColumns[columns]; ok && !mayFail {
			groups[i] = append(groups[i], cond)
			continue
		}
		if !mayFail {
			byColumns[columns] = len(groups)
		}
		groups = append(groups, []*plan.Expr{cond})
	}
	tests := make([]*scanTest, len(groups))
	for i, group := range groups {
		ids := plan.Uses(group[0]).IDs()
		tests[i] = &scanTest{
			columns: eval.Ordinals(ids, n.Cols), passing: eval.NewFilter(group, ids, m), mayFail: group[0].MayFail(),
		}
	}
	return tests
}

// reorder puts first the tests that have stopped the most rows.
func (s *scanner) reorder() {
	const useless = 0.9
	s.tests = slices.DeleteFunc(s.tests, func(t *scanTest) bool {
		return t.optional && t.seen > 16*vector.BatchSize && t.passRate() > useless
	})
	slices.SortStableFunc(s.tests, func(a, b *scanTest) int {
		if a.mayFail || b.mayFail {
			return vector.Bit(a.mayFail) - vector.Bit(b.mayFail)
		}
		return cmp.Compare(a.passRate(), b.passRate())
	})
}

func (s *scanner) batch(n int, emit vector.Emit) error {
	const reorderEvery = 32
	s.batches++
	if s.batches%reorderEvery == 2 {
		s.reorder()
	}
	s.rows = vector.Identity(n)
	clear(s.decoded)
	for _, t := range s.tests {
		b, err := s.decode(t.columns)
		if err != nil {
			return err
		}
		passed, err := t.passing(b)
		t.seen, t.passed = t.seen+b.Len, t.passed+len(passed)
		if err != nil || len(passed) == 0 {
			return err
		}
		s.narrow(passed, n)
	}
	b, err := s.decode(s.output)
	if err != nil {
		return err
	}
	return emit(b)
}

// narrow keeps the rows at the given indexes among those left.
func (s *scanner) narrow(passed []int32, n int) {
	if len(passed) == len(s.rows) {
		return
	}
	clear(s.decoded)
	if len(s.rows) == n {
		s.rows = passed
		return
	}
	s.narrowed = vector.Resize(s.narrowed, len(s.rows))[:len(passed)]
	vector.Gather(s.narrowed, s.rows, passed) // may be in place: no row moves to a later index
	s.rows = s.narrowed
}

func (s *scanner) decode(columns []int) (_ *vector.Batch, err error) {
	for _, c := range columns {
		if s.decoded[c] == nil {
			s.decoded[c], err = s.reader.Column(c, s.rows)
			if err != nil {
				return nil, err
			}
		}
	}
	return s.view.Project(&vector.Batch{Cols: s.decoded, Len: len(s.rows)}, columns), nil
}

// HasMatch reports whether any row of some splits passes a scan's filters. It runs in this goroutine.
func HasMatch(
	ctx context.Context, files *storage.Files, budget *memory.Pool, n *plan.Scan, splits []tabular.Split,
) (_ bool, err error) {
	defer sqlerr.Recover(&err)
	errFound := errors.New("a row has passed")
	buffers := budget.Reserve("a check for conflicts")
	defer buffers.Release()
	s := &scanner{
		decoded:  make([]*vector.Vector, len(n.Cols)),
		tests:    conditionTests(n, meter.New(ctx.Err, buffers.Insist)),
		progress: new(inputProgress),
	}
	for i := 0; err == nil && i < len(splits); i++ {
		s.reader, err = files.Open(ctx, splits[i], n.Fields, n.PruningPredicates())
		if err == nil {
			err = s.read(ctx, func(*vector.Batch) error { return errFound })
		}
	}
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}
