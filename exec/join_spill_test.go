package exec

import (
	"context"
	"testing"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// countingContext measures work without a clock, since a task asks for each batch whether it has been cancelled.
type countingContext struct {
	context.Context //nolint:containedctx // it is one
	looks           int
}

func (c *countingContext) Err() error {
	c.looks++
	return c.Context.Err()
}

var bigint = types.Of(types.Int8)

func call(name string, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.OpCall, Type: bigint, Func: name, Args: args}
}

func constant(n int64) *plan.Expr { return plan.Const(bigint, types.IntValue(n)) }

// joinSeries joins the numbers a and b from 1 up, under a tiny budget. It returns the join's metrics and the task's
// work.
func joinSeries(t *testing.T, count int64, describe func(j *plan.Join, a, b *plan.Expr)) (_ OperatorMetrics, work int) {
	stage := new(plan.Stage)
	a, b := stage.Columns.Add("a", bigint), stage.Columns.Add("b", bigint)
	join := &plan.Join{
		Left:  &plan.Series{Col: a, Start: 1, Step: 1, Count: count},
		Right: &plan.Series{Col: b, Start: count, Step: -1, Count: count},
	}
	describe(join, stage.Columns.Ref(a), stage.Columns.Ref(b))
	stage.Root, stage.Partitioning = join, plan.Partitioning{Scheme: plan.Single, Count: 1}
	node := exchange.NewNode("here", t.TempDir(), memory.NewPool(1<<18), memory.NewPool(1<<30), nil, nil)
	task := &Task{Stage: stage, Source: plan.Source{To: count}, Manager: "hash", MaxInFlight: 1 << 20}
	ctx := &countingContext{Context: t.Context()}
	_, metrics, err := Run(ctx, Env{Node: node, Shared: new(Shared), Cores: 1}, task)
	if err != nil {
		t.Fatal(err)
	}
	return metrics.Operators[0], ctx.looks
}

func TestTheWorkOfAJoinThatSpillsGrowsWithItsRowsAndNotItsPairs(t *testing.T) {
	band := func(a, b *plan.Expr) []*plan.Expr {
		return []*plan.Expr{plan.Predicate(">=", b, a), plan.Predicate("<=", b, call("+", a, constant(1)))}
	}
	distance := func(a, b *plan.Expr) *plan.Expr { return call("abs", call("-", a, b)) }
	scattered := func(e *plan.Expr) *plan.Expr { return call("%", call("*", e, constant(7919)), constant(1000003)) }
	for name, c := range map[string]struct {
		describe func(j *plan.Join, a, b *plan.Expr)
		// The join gives rowsEach rows for each of a side's, and a few more or fewer. A nearest join may give any more.
		rowsEach, more int64
	}{
		"band": {func(j *plan.Join, a, b *plan.Expr) { j.Conds = band(a, b) }, 2, -1},
		"full overlap": {func(j *plan.Join, a, b *plan.Expr) {
			j.Kind, j.Conds = plan.Full, []*plan.Expr{
				plan.Predicate("<", b, a), plan.Predicate(">", call("+", b, constant(2)), a),
			}
		}, 1, 1},
		"semi": {func(j *plan.Join, a, b *plan.Expr) {
			j.Kind, j.Conds = plan.Semi, []*plan.Expr{plan.Predicate(">", b, a)}
		}, 1, -1},
		"right anti": {func(j *plan.Join, a, b *plan.Expr) {
			j.Kind, j.Conds = plan.RightAnti, []*plan.Expr{plan.Predicate(">", b, a)}
		}, 0, 1},
		"as-of": {func(j *plan.Join, a, b *plan.Expr) {
			j.Conds = []*plan.Expr{plan.Predicate("<", b, a)}
			j.Nearest, j.Keep = []plan.Order{{Col: b.Col, Desc: true}}, 1
		}, 1, -1},
		"or": {func(j *plan.Join, a, b *plan.Expr) {
			j.Conds = []*plan.Expr{plan.Or(plan.Predicate("=", a, b), plan.And(band(a, b)...))}
		}, 2, -1},
		"distance": {func(j *plan.Join, a, b *plan.Expr) {
			j.Conds = []*plan.Expr{plan.Predicate("<", distance(a, b), constant(1))}
		}, 1, 0},
		"either distance": {func(j *plan.Join, a, b *plan.Expr) {
			j.Conds = []*plan.Expr{plan.Or(
				plan.Predicate("<", distance(a, b), constant(1)),
				plan.Predicate("<", distance(scattered(a), scattered(b)), constant(1)),
			)}
		}, 1, 0},
		"nearest": {func(j *plan.Join, a, b *plan.Expr) { j.Best = &plan.Best{By: distance(a, b), Count: 1} }, 1, 0},
	} {
		const few, times, slack = 50_000, 4, 1.5 // All pairs would be 16 times the work.
		var work [2]int
		var joins [2]OperatorMetrics
		for i, count := range []int64{few, times * few} {
			joins[i], work[i] = joinSeries(t, count, c.describe)
			rows := joins[i].Rows
			if want := c.rowsEach*count + c.more; rows < want || (rows > want && name != "nearest") {
				t.Errorf("%s: %d rows from %d, want %d", name, rows, count, want)
			}
		}
		if float64(work[1]) > slack*times*float64(work[0]) {
			t.Errorf("%s: %d times the rows took %d steps in place of %d", name, times, work[1], work[0])
		}
	}
}
