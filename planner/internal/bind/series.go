package bind

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// series binds generate_series of constants in equal steps as a count, which tasks can share. For any other call it
// returns nil.
func (b *binder) series(call *ast.Call, s *scope, name string) (plan.Node, *plan.Expr) {
	if call.Name != function.Series || call.Over != nil {
		return nil, nil
	}
	c := b.clause("functions in FROM", s)
	c.allowsSets = true
	args := c.arguments(call)
	f := function.FindScalar(call.Name, plan.Describe(args))
	if f == nil || slices.ContainsFunc(args, func(e *plan.Expr) bool {
		return isVariable(e) || e.Value.Null || types.InfiniteSign(e.Type.Kind, e.Value.Int()) != 0
	}) {
		return nil, nil
	}
	args, t := b.fit(&f.Signature, call.Pos(), args)
	if t.Free {
		return nil, nil
	}
	step := types.Pow10[t.Scale]
	if len(args) == 3 {
		step = args[2].Value.Bits
	}
	if t.Kind.IsInstant() {
		span := types.UnpackSpan(step)
		if span.Months != 0 || (span.Days != 0 && t.Kind == types.Timestamptz && b.locale.Zone != types.UTC) {
			return nil, nil
		}
		step = types.Widen(step.Hi)
	}
	if !t.IsWord() || !step.IsNarrow() {
		return nil, nil
	}
	series := &plan.Series{
		Col: b.columns.Add(name, types.Of(types.Int8)), Start: args[0].Value.Int(), Step: int64(step.Lo),
	}
	series.Count = countSeries(call.Pos(), series.Start, args[1].Value.Int(), series.Step)
	if t.Layout() == types.I64 {
		(*b.columns)[series.Col].Type = t // timestamps and numerics count in their own units
		return series, b.columns.Ref(series.Col)
	}
	def := b.columns.Define(name, logical.Cast(b.columns.Ref(series.Col), t))
	return logical.Project(series, []plan.Def{def}), def.Ref()
}

func countSeries(pos sqlerr.Pos, start, stop, step int64) int64 {
	if step == 0 {
		panic(function.ErrZeroStep.At(pos))
	}
	steps, isEmpty := function.CountSteps(start, stop, step)
	if isEmpty {
		return 0
	}
	if steps >= math.MaxInt64 {
		fail(pos, sqlerr.ProgramLimitExceeded, "generate_series would give more rows than a bigint can count")
	}
	return int64(steps) + 1
}
