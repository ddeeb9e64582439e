package stages

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Facts are often grouped by what their dimensions say, and have few values in the columns that join them to those.
// A partial aggregate by these columns then leaves the joins a row for each value. Whatever a join does to such a row,
// it would have done to all the rows that it stands for.

// aggregateEarly adds those partial aggregates to a tree. It leaves alone the one above kept, whose input other queries
// may share.
func (d *distributor) aggregateEarly(n, kept plan.Node) plan.Node {
	a, ok := n.(*plan.Aggregate)
	if ok && !a.Partial && !slices.ContainsFunc(a.Calls, isUnfitToMove) && !d.wouldKeep(a, kept) {
		if split := d.descend(a.Input, descent{top: a, rows: d.estimator.Of(a.Input).Rows}); split != nil {
			n = split
		}
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return d.aggregateEarly(input, kept) })
}

func isUnfitToMove(call plan.AggCall) bool {
	return !slices.Contains([]string{function.Sum, function.Count, "min", "max", "bool_and", "bool_or"}, call.Func) ||
		slices.ContainsFunc(call.Args, (*plan.Expr).IsVolatile)
}

func (d *distributor) wouldKeep(a *plan.Aggregate, kept plan.Node) bool {
	used := a.Uses()
	for n := a.Input; kept != nil && len(n.Inputs()) > 0; n = n.Inputs()[0] {
		if n == kept {
			return d.isWorthKeeping(n, used.Intersect(n.Output()))
		}
		used = used.Union(n.Uses())
	}
	return false
}

// descent is an aggregate on its way down.
type descent struct {
	// top has the expressions of the projections that it has passed in place of their columns.
	top *plan.Aggregate
	// rows is how many it would have aggregated, and used is what the operators that it has passed read.
	rows   float64
	used   plan.ColSet
	joined bool
}

// descend returns the aggregate over n with a partial one as low within n as pays, or nil.
func (d *distributor) descend(n plan.Node, at descent) *plan.Aggregate {
	if passed, inputIndex, below := d.pass(n, at); passed != nil {
		inputs := passed.Inputs()
		if split := d.descend(inputs[inputIndex], below); split != nil {
			inputs[inputIndex] = split.Input
			split.Input = passed.WithInputs(inputs...)
			if isEmptyProject(passed) {
				split.Input = inputs[0]
			}
			return split
		}
	}
	if !at.joined {
		return nil
	}
	return d.splitAt(n, at)
}

func isEmptyProject(n plan.Node) bool {
	p, ok := n.(*plan.Project)
	return ok && len(p.Defs) == 0
}

// pass returns what is left of an operator once the aggregate has gone into one of its inputs, or nil if it cannot.
func (d *distributor) pass(n plan.Node, at descent) (passed plan.Node, inputIndex int, below descent) {
	var exprs []*plan.Expr
	switch n := n.(type) {
	case *plan.Project:
		defs, _ := logical.Partition(n.Defs, func(def plan.Def) bool { return at.used.Has(def.ID) })
		at.top = substituted(at.top, logical.Replacements(n.Defs))
		if at.top == nil {
			return nil, 0, at
		}
		passed, exprs = &plan.Project{Input: n.Input, Defs: defs}, n.Exprs()
	case *plan.Filter:
		passed, exprs = n, n.Conds
	case *plan.Join:
		left, right := n.KeyExprs()
		passed, exprs, at.joined = n, slices.Concat(left, right, n.Conds), true
		if n.Kind == plan.Inner && d.estimator.Of(n.Right).Rows > d.estimator.Of(n.Left).Rows {
			inputIndex = 1
		} else if n.Kind.KeepsUnmatchedRight() || !n.Kind.ShowsLeft() || n.Test != nil {
			passed = nil
		}
	}
	if passed == nil || slices.ContainsFunc(exprs, (*plan.Expr).IsVolatile) {
		return nil, 0, at
	}
	at.used = at.used.Union(passed.Uses())
	return passed, inputIndex, at
}

// substituted restates an aggregate in terms of a projection's input. It gives nil if an expression would grow large,
// since each projection in a chain could double it.
func substituted(a *plan.Aggregate, with map[plan.ColID]*plan.Expr) *plan.Aggregate {
	const largest = 256
	fits := true
	restated, _ := a.MapExprs(func(e *plan.Expr) *plan.Expr {
		replaced := e.Substitute(with)
		fits = fits && (replaced == e || replaced.Size(largest) <= largest)
		return replaced
	}).(*plan.Aggregate)
	if !fits {
		return nil
	}
	return restated
}

// splitAt returns the aggregate over a partial one of n, or nil if that is wrong or does not pay.
func (d *distributor) splitAt(n plan.Node, at descent) *plan.Aggregate {
	// Each task gives every group again, and only so many groups stay in cache.
	const tasksPerSlot, leastReduction, mostGroups = 4, 4, 32 << 10
	s := &splitter{
		early:   &plan.Aggregate{Input: n, Partial: true},
		input:   d.estimator.Of(n),
		own:     n.Output(),
		columns: d.columns,
		used:    at.used,
	}
	top := &plan.Aggregate{
		Input: s.early, Keys: logical.Map(at.top.Keys, s.key), Calls: logical.Map(at.top.Calls, s.call),
	}
	s.early.Keys = append(s.early.Keys, logical.Keys(s.used.Intersect(s.own).IDs(), d.columns)...)
	// Equal values of other types can differ in how they print or compute.
	inexact := func(e *plan.Expr) bool {
		return !e.Type.IsWord() && e.Type.Kind != types.Text && e.Type.Kind != types.Bool
	}
	if s.failed || s.early.Keys == nil || slices.ContainsFunc(plan.Exprs(s.early.Keys), inexact) {
		return nil
	}
	// Strings alone are grouped by their dictionary codes, which costs less than the joins that numbers beside them
	// would spare.
	texts, others := logical.Partition(s.early.Keys, func(key plan.Def) bool {
		return key.Expr.Type.Kind == types.Text
	})
	if texts != nil && others != nil {
		return nil
	}
	groups := d.estimator.Of(&plan.Aggregate{Input: n, Keys: s.early.Keys}).Rows
	if groups > mostGroups || groups*float64(leastReduction*tasksPerSlot*d.Slots) > min(at.rows, s.input.Rows) {
		return nil
	}
	return top
}

// splitter moves the parts of an aggregate that read only own into an early one.
type splitter struct {
	early   *plan.Aggregate
	input   estimate.Relation
	columns *plan.Columns
	// used is what is read above the early aggregate, and must be among its keys.
	own, used plan.ColSet
	failed    bool
}

// canMove allows no expression that may fail, since it will also see the rows that the joins drop.
func (s *splitter) canMove(e *plan.Expr) bool {
	return plan.Uses(e).Within(s.own) && !e.MayFail() && !e.IsVolatile()
}

func (s *splitter) key(key plan.Def) plan.Def {
	if key.Expr.Op == plan.OpColumn || key.Expr.Op == plan.OpConst || !s.canMove(key.Expr) {
		s.used, s.failed = s.used.Union(plan.Uses(key.Expr)), s.failed || key.Expr.IsVolatile()
		return key
	}
	moved := plan.Def{ID: s.columns.Add((*s.columns)[key.ID].Name, key.Expr.Type), Expr: key.Expr}
	s.early.Keys = append(s.early.Keys, moved)
	return plan.Def{ID: key.ID, Expr: moved.Ref()}
}

func (s *splitter) call(call plan.AggCall) plan.AggCall {
	merged := call.Merged()
	if len(call.Args) == 0 {
		merged.Args[0] = s.add(call)
	} else {
		merged.Args[0] = s.partial(call, call.Args[0])
	}
	return merged
}

// partial gives a call's result for the rows of an early group. Where other columns choose among values, it has one for
// each choice.
func (s *splitter) partial(call plan.AggCall, arg *plan.Expr) *plan.Expr {
	switch {
	case arg.Op == plan.OpConst && arg.Value.Null:
		return plan.Const(call.Type, types.Null)
	case s.canMove(arg) && (call.Func != function.Sum || s.sumFits(arg)):
		call.Args = []*plan.Expr{arg}
		return s.add(call)
	case arg.Op != plan.OpCase:
		s.failed = true
		return arg
	}
	choice := &plan.Expr{Op: plan.OpCase, Type: call.Type, Args: slices.Clone(arg.Args)}
	for i, part := range arg.Args {
		if isCondition := i%2 == 0 && i < len(arg.Args)-1; isCondition {
			s.used = s.used.Union(plan.Uses(part))
		} else {
			choice.Args[i] = s.partial(call, part)
		}
	}
	return choice
}

// sumFits reports whether adding up the rows that the joins drop cannot overflow.
func (s *splitter) sumFits(arg *plan.Expr) bool {
	const safeDigits, safeFloat = 28, 1e25
	if c := s.input.Expr(arg); arg.Type.Kind.IsFloat() {
		return c.Min < c.Max && math.Max(-c.Min, c.Max) < safeFloat
	}
	return arg.Type.Kind.IsNumber() && arg.Type.AsDecimal().Precision <= safeDigits
}

func (s *splitter) add(call plan.AggCall) *plan.Expr {
	for _, other := range s.early.Calls {
		if other.Func == call.Func && other.Type == call.Type &&
			slices.EqualFunc(other.Args, call.Args, (*plan.Expr).Equal) {
			return other.Ref()
		}
	}
	call.ID = logical.ResultOf(call, s.columns)
	s.early.Calls = append(s.early.Calls, call)
	return call.Ref()
}
