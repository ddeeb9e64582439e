package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/ast"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (b *binder) tableFunction(t *ast.TableFunction, s *scope) relation {
	if fileFunctions[t.Call.Name] != "" {
		return b.readFiles(t.Call, s, t.Alias.Name).renamed(t.Alias)
	}
	if t.Call.Name != seriesFunction {
		refuse(t.Call.Pos(), "the function %s in FROM", t.Call.Name)
	}
	name := cmp.Or(t.Alias.Name, t.Call.Name)
	node, value := b.series(t.Call, s, name)
	return relation{node: node, columns: []column{{table: name, name: name, expr: value}}}.renamed(t.Alias)
}

const seriesFunction = "generate_series"

// series binds generate_series as a count from 0, which tasks can share, and a column computed from it.
func (b *binder) series(call *ast.Call, s *scope, name string) (plan.Node, *plan.Expr) {
	args := logical.Map(call.Args, b.clause("functions in FROM", s).expr)
	if i := slices.IndexFunc(args, isVariable); i >= 0 {
		refuse(call.Args[i].Pos(), "generate_series with an argument that is not a constant")
	}
	args = b.seriesArgs(call, args)
	t := args[0].Type
	series := &plan.Series{Col: b.columns.Add(name, types.Of(types.Int8))}
	if !slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Value.Null }) {
		series.Start, series.Step, series.Count = measureSeries(call.Pos(), args)
	}
	value := b.columns.Ref(series.Col)
	if t.IsWord() && t.Layout() == types.I64 { // timestamps and numerics count in their own units
		(*b.columns)[series.Col].Type = t
		return series, b.columns.Ref(series.Col)
	}
	def := b.columns.Define(name, logical.Cast(value, t))
	return logical.Project(series, []plan.Def{def}), def.Ref()
}

// seriesArgs returns the start, stop and step, with the first two of one type and the step in that type's units.
func (b *binder) seriesArgs(call *ast.Call, args []*plan.Expr) []*plan.Expr {
	isInstant := func(e *plan.Expr) bool { return e.Type.Kind.IsInstant() }
	if len(args) == 3 && slices.ContainsFunc(args[:2], isInstant) {
		t := types.Of(types.Timestamptz)
		if b.commonType(seriesFunction, call.Pos(), args[:2]).Kind == types.Timestamp {
			t.Kind = types.Timestamp
		}
		step := b.coerce(args[2], types.Of(types.Interval), call.Pos())
		if types.UnpackSpan(step.Value.Bits).Months != 0 {
			refuse(call.Pos(), "generate_series with a step of months or years")
		}
		micros := bigint(step.Value.Bits.Hi)
		micros.Value.Null = step.Value.Null
		return []*plan.Expr{b.coerce(args[0], t, call.Pos()), b.coerce(args[1], t, call.Pos()), micros}
	}
	if len(args) == 2 {
		args = append(args, plan.Const(types.Of(types.Int4), types.IntValue(1)))
	}
	if len(args) != 3 || slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type.Kind > types.Numeric || e.Type.Kind == types.Bool }) {
		failNoFunction(call.Pos(), seriesFunction, args[:len(call.Args)])
	}
	if args = b.unify(seriesFunction, call.Pos(), args); !args[0].Type.IsWord() && !b.describing {
		refuse(call.Pos(), "generate_series over type %s", args[0].Type)
	}
	return args
}

func measureSeries(pos sqlerr.Pos, args []*plan.Expr) (start, step, count int64) {
	start, stop, step := args[0].Value.Int(), args[1].Value.Int(), args[2].Value.Int()
	var steps uint64
	switch {
	case step == 0:
		fail(pos, sqlerr.InvalidParameterValue, "step size cannot equal zero")
	case step > 0 && start <= stop:
		steps = uint64(stop-start) / uint64(step)
	case step < 0 && start >= stop:
		steps = uint64(start-stop) / uint64(-step)
	default:
		return start, step, 0
	}
	if steps >= math.MaxInt64 {
		fail(pos, sqlerr.ProgramLimitExceeded, "generate_series would give more rows than a bigint can count")
	}
	return start, step, int64(steps) + 1
}
