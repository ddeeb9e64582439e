package exec

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// runSeries runs a task that keeps the numbers from 1 to 10,000 that are above 9,000.
func runSeries(ctx context.Context, t *testing.T) (*exchange.Status, Metrics, error) {
	stage := new(plan.Stage)
	n := stage.Columns.Add("n", bigint)
	isLarge := plan.Predicate(">", stage.Columns.Ref(n), constant(9000))
	stage.Root = &plan.Filter{
		Input: &plan.Series{Col: n, Start: 1, Step: 1, Count: 10_000}, Conds: []*plan.Expr{isLarge},
	}
	stage.Output, stage.Partitioning = []plan.ColID{n}, plan.Partitioning{Scheme: plan.Single, Count: 1}
	node := exchange.NewNode("here", t.TempDir(), memory.NewPool(1<<26), memory.NewPool(1<<26), nil, nil)
	task := &Task{Stage: stage, Source: plan.Source{To: 10_000}, Manager: "hash", MaxInFlight: 1 << 20}
	return Run(ctx, Env{Node: node, Shared: new(Shared), Cores: 1}, task)
}

func TestATaskCountsTheRowsOfEachOperator(t *testing.T) {
	status, metrics, err := runSeries(t.Context(), t)
	if err != nil {
		t.Fatal(err)
	}
	if status.Rows != 1000 || metrics.Operators[0].Rows != 1000 || metrics.Operators[1].Rows != 10_000 ||
		metrics.ShareDone != 1 {
		t.Errorf("it wrote %d rows, with %+v", status.Rows, metrics)
	}
}

func TestACancelledTaskCommitsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, _, err := runSeries(ctx, t); status != nil || err == nil {
		t.Errorf("got %v, %v", status, err)
	}
}

func TestProgressMovesWithinABatchAndNeverBack(t *testing.T) {
	p := &pipeline{Task: &Task{Stage: &plan.Stage{Root: new(plan.Values)}}}
	node := exchange.NewNode("here", t.TempDir(), memory.NewPool(1<<26), memory.NewPool(1<<26), nil, nil)
	p.shuffle = node.NewTask(1<<20, exchange.Quota{})
	p.makeOperators()
	var seen []float64
	note := func() error {
		seen = append(seen, p.input.reached)
		return nil
	}
	halves := func(work func() error) func() error {
		return func() error { return errors.Join(p.passPart(0, 0.5, work), p.passPart(0.5, 1, work)) }
	}
	// Two joins, one above the other, each take two turns over a batch.
	err := errors.Join(p.input.pass(100, halves(halves(note))), p.input.pass(100, note), note())
	if want := []float64{0, 25, 50, 75, 100, 200}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %v and %v, want %v", seen, err, want)
	}
}
