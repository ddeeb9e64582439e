package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// maxUnitedValues bounds the distinct arguments whose groupings share a union. Each has a column in the rows of
// all the others, so that the work grows with the square of their number.
const maxUnitedValues = 6

// splitDistinct turns aggregates with DISTINCT into plain groupings, which can be done in part before their exchanges,
// and can spill.
func splitDistinct(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok || !slices.ContainsFunc(a.Calls, func(c plan.AggCall) bool { return c.Distinct }) {
			return n
		}
		plain, byArgument := sortCalls(a.Calls)
		if len(byArgument) > maxUnitedValues {
			input, keys := repeatable(a, columns)
			a = &plan.Aggregate{Input: input, Keys: keys}
		}
		return joinParts(a, plain, byArgument, columns)
	})
}

// sortCalls separates the calls without DISTINCT, and groups the others by their argument.
func sortCalls(calls []plan.AggCall) (plain []plan.AggCall, byArgument [][]plan.AggCall) {
	var arguments []*plan.Expr
	var index logical.Index[*plan.Expr]
	for _, call := range calls {
		if !call.Distinct {
			plain = append(plain, call)
			continue
		}
		arg := call.Args[0]
		if i := index.Find(arguments, arg, arg.Equal); i >= 0 && !arg.IsVolatile() {
			byArgument[i] = append(byArgument[i], call)
		} else {
			arguments, byArgument = append(arguments, arg), append(byArgument, []plan.AggCall{call})
		}
	}
	return plain, byArgument
}

// joinParts computes the calls a few arguments at a time, and joins the results on a's keys. Every part has every
// group.
func joinParts(a *plan.Aggregate, plain []plan.AggCall, byArgument [][]plan.AggCall, columns *plan.Columns) plan.Node {
	if len(byArgument) <= maxUnitedValues {
		return groupTwice(a, plain, byArgument, columns)
	}
	other := &plan.Aggregate{Input: a.Input}
	var keys []plan.JoinKey
	for _, key := range a.Keys {
		again := columns.Define((*columns)[key.ID].Name, key.Expr)
		other.Keys = append(other.Keys, again)
		keys = append(keys, plan.JoinKey{Left: key.Ref(), Right: again.Ref(), NullsMatch: true})
	}
	half := len(byArgument) / 2
	left, right := joinParts(a, plain, byArgument[:half], columns), joinParts(other, nil, byArgument[half:], columns)
	// A full join gives the same rows as an inner one here, and is not reordered into a long chain.
	return &plan.Join{Kind: plan.Full, Left: left, Right: right, Keys: keys}
}

// groupTwice first groups by each distinct argument, with a's keys. The plain calls are computed in part beside the
// first of them.
func groupTwice(a *plan.Aggregate, plain []plan.AggCall, byArgument [][]plan.AggCall, columns *plan.Columns) plan.Node {
	keys := logical.Map(a.Keys, func(key plan.Def) plan.Def { return plan.Def{ID: key.ID, Expr: key.Ref()} })
	final := &plan.Aggregate{Keys: keys, Calls: logical.Map(plain, plan.AggCall.Merged)}
	var values []distinctValue
	for _, calls := range byArgument {
		value := newDistinctValue(calls, columns)
		values = append(values, value)
		for _, call := range calls {
			call.Args, call.Distinct = []*plan.Expr{value.Ref()}, false
			final.Calls = append(final.Calls, call)
		}
	}
	final.Input = groupByEach(a, values, plain, columns)
	return final
}

// distinctValue is the column that calls with the same distinct argument read, and the keys that group by it.
type distinctValue struct {
	plan.Def
	keys []plan.Def
}

// newDistinctValue groups by a row's fields where the row is only counted, so that it is never built.
func newDistinctValue(calls []plan.AggCall, columns *plan.Columns) distinctValue {
	define := func(e *plan.Expr) plan.Def { return columns.Define(logical.Label(columns.Format(e)), e) }
	arg := calls[0].Args[0]
	readsValue := func(call plan.AggCall) bool { return call.Func != function.Count }
	if !arg.IsCall(function.MakeRow) || len(arg.Args) == 0 || slices.ContainsFunc(calls, readsValue) {
		value := define(arg)
		return distinctValue{value, []plan.Def{value}}
	}
	value := distinctValue{Def: columns.Define(logical.Label(columns.Format(arg)), plan.True)}
	for field := range slices.Chunk(arg.Args, 2) { // Each has its name and then its value.
		value.keys = append(value.keys, define(field[1]))
	}
	return value
}

// groupedBy adds the value's keys to an aggregate's.
func (v distinctValue) groupedBy(input plan.Node, keys []plan.Def, calls []plan.AggCall) plan.Node {
	grouped := &plan.Aggregate{Input: input, Keys: slices.Concat(keys, v.keys), Calls: calls}
	if grouped.Output().Has(v.ID) {
		return grouped
	}
	return logical.Project(grouped, []plan.Def{v.Def})
}

// repeatable returns an aggregate's input and keys in a form that several aggregates may read.
func repeatable(a *plan.Aggregate, columns *plan.Columns) (plan.Node, []plan.Def) {
	p := logical.Projection{Columns: columns}
	keys := logical.Map(a.Keys, func(key plan.Def) plan.Def {
		if key.Expr.IsVolatile() {
			key.Expr = columns.Ref(p.Column("", key.Expr))
		}
		return key
	})
	input := logical.Project(a.Input, p.Defs)
	switch input.(type) {
	case *plan.Scan, *logical.Ref: // A scan is cheaper to repeat, for its own columns.
		return input, keys
	default:
		return logical.Reusable(input), keys
	}
}

// groupByEach unites a grouping for each value, in whose rows the other values are NULL. Lists have a partial one of
// their own.
func groupByEach(
	a *plan.Aggregate, values []distinctValue, plain []plan.AggCall, columns *plan.Columns,
) plan.Node {
	lists, others := logical.Partition(plain, plan.AggCall.IsList)
	if len(values) == 1 && lists == nil {
		return values[0].groupedBy(a.Input, a.Keys, plain)
	}
	input, keys := repeatable(a, columns)
	branches := []plan.Node{values[0].groupedBy(input, keys, others)}
	for _, value := range values[1:] {
		branches = append(branches, value.groupedBy(input, keys, nil))
	}
	if lists != nil {
		branches = append(branches, &plan.Aggregate{Input: input, Keys: keys, Calls: lists, Partial: true})
	}
	var blanks []plan.Def
	for _, value := range values {
		blanks = append(blanks, plan.Def{ID: value.ID, Expr: plan.Const(value.Expr.Type, types.Null)})
	}
	for _, call := range plain {
		blanks = append(blanks, plan.Def{
			ID: call.ID, Expr: plan.Const(call.Type, types.Value{Null: call.Func != function.Count}),
		})
	}
	union := &plan.Union{Branches: logical.Map(branches, func(branch plan.Node) plan.Node {
		_, absent := logical.Partition(blanks, func(blank plan.Def) bool { return branch.Output().Has(blank.ID) })
		return logical.Project(branch, absent)
	})}
	union.Cols = union.Branches[0].Output().IDs()
	return union
}
