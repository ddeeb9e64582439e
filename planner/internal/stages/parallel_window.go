package stages

import (
	"maps"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A window with no PARTITION BY has one partition, which one task would have to sort and compute. So each task takes a
// range of the order as if it were all, and two small steps then correct its results:
//
//   - The last row of each range carries its totals. A window over those rows gives each range what comes before and
//     after it, such as the number of rows, and that is joined to its rows.
//   - A call that looks only a few rows away is right except near the ends of a range. Those rows are computed again,
//     by one task.
//
// Peers are always in the same range. For any other call the ranges are sorted first, and each task then reads as much
// of its neighbours as it needs.

// mostNeighbours is how many rows away a call may look and still be computed by ranges.
const mostNeighbours = 1000

var bigint = types.Of(types.Int8)

// The frames of the calls that this file adds.
var (
	allRows    = plan.Frame{}
	upToPeers  = plan.Frame{Unit: plan.ByValue, End: plan.FrameEdge{Bounded: true}}
	rowsBefore = plan.Frame{Unit: plan.ByRow, End: plan.FrameEdge{Bounded: true, Offset: -1}}
	rowsAfter  = plan.Frame{Unit: plan.ByRow, Start: plan.FrameEdge{Bounded: true, Offset: 1}}
)

// parallelWindows rewrites each large window with no PARTITION BY.
func (d *distributor) parallelWindows(n plan.Node) plan.Node {
	n = plan.MapInputs(n, d.parallelWindows)
	w, ok := n.(*plan.Window)
	if !ok || w.Partition != nil || d.Partitions == 1 || slices.ContainsFunc(w.Exprs(), (*plan.Expr).IsVolatile) {
		return n
	}
	isSmall := d.Partitions == 0 && (d.Slots == 1 || d.estimator.Of(w).Rows <= singleWindowRows)
	if isSmall || !logical.IsClosed(w) {
		return n
	}
	r := &rangeWindow{Window: w, columns: d.columns, carried: map[plan.ColID]*plan.Expr{}}
	r.task = r.local(function.TaskNumber, bigint, allRows)
	r.number = r.local("row_number", bigint, allRows)
	r.size = r.local(function.Count, bigint, allRows, plan.True)
	for _, call := range w.Calls {
		if !r.add(call) {
			return &plan.Window{Input: w.Input, Order: w.Order, Calls: w.Calls, Overlapping: w.Order != nil}
		}
	}
	return r.build()
}

// rangeWindow collects the parts of one window's rewriting.
type rangeWindow struct {
	*plan.Window
	columns *plan.Columns
	// ofRange are the calls that each task computes. Among them are its number, and each row's, and its count of rows.
	ofRange            []plan.WindowCall
	task, number, size *plan.Expr
	// near are those of them that look at most reach rows away.
	near  []plan.WindowCall
	reach int64
	// ofTotals are the calls over the last rows of all ranges. carried gives the column there for each column here.
	ofTotals []plan.WindowCall
	carried  map[plan.ColID]*plan.Expr
	// corrected defines the results that need totals.
	corrected []plan.Def
}

// addCall returns the result of a call, and adds that to a list unless it is there.
func (r *rangeWindow) addCall(calls *[]plan.WindowCall, call plan.WindowCall) *plan.Expr {
	for _, known := range *calls {
		isAlike := known.Func == call.Func && known.Frame == call.Frame
		if isAlike && slices.EqualFunc(known.Args, call.Args, (*plan.Expr).Equal) {
			return known.Ref()
		}
	}
	call.ID = logical.ResultOf(call.AggCall, r.columns)
	*calls = append(*calls, call)
	return call.Ref()
}

// local returns the result of a call within a row's own range.
func (r *rangeWindow) local(name string, t types.Type, frame plan.Frame, args ...*plan.Expr) *plan.Expr {
	return r.addCall(&r.ofRange, plan.WindowCall{AggCall: plan.AggCall{Func: name, Type: t, Args: args}, Frame: frame})
}

// carry returns a column's value in the last row of its range.
func (r *rangeWindow) carry(column *plan.Expr) *plan.Expr {
	if r.carried[column.Col] == nil {
		r.carried[column.Col] = r.columns.Ref(r.columns.Add((*r.columns)[column.Col].Name, column.Type))
	}
	return r.carried[column.Col]
}

// across returns the result of a call over the last rows of the ranges in a frame.
func (r *rangeWindow) across(name string, frame plan.Frame, column *plan.Expr) *plan.Expr {
	call := plan.AggCall{Func: name, Type: column.Type, Args: []*plan.Expr{r.carry(column)}}
	return r.addCall(&r.ofTotals, plan.WindowCall{AggCall: call, Frame: frame})
}

// counted adds up a count over the ranges in a frame.
func (r *rangeWindow) counted(frame plan.Frame, count *plan.Expr) *plan.Expr {
	merge := plan.AggCall{Func: function.Count, Args: []*plan.Expr{plan.True}}.Merged().Func
	return logical.Coalesce(r.across(merge, frame, count), integer(0))
}

func integer(n int64) *plan.Expr { return plan.Const(bigint, types.IntValue(n)) }

// add reports whether a call can be computed by ranges.
func (r *rangeWindow) add(call plan.WindowCall) bool {
	if reach, ok := reachOf(call); ok && r.Order != nil {
		r.ofRange, r.near, r.reach = append(r.ofRange, call), append(r.near, call), max(r.reach, reach)
		return true
	}
	var result *plan.Expr
	switch call.Func {
	case "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile":
		result = r.ranking(call)
	case "lag", "lead", "nth_value":
	default:
		result = r.framed(call)
	}
	r.corrected = append(r.corrected, plan.Def{ID: call.ID, Expr: result})
	return result != nil
}

// reachOf returns how many rows away a call looks, if that is known and small.
func reachOf(call plan.WindowCall) (rows int64, ok bool) {
	frame := call.Frame
	switch call.Func {
	case "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile":
		return 0, false
	case "lag", "lead":
		if len(call.Args) == 1 {
			return 1, true
		}
		rows, ok = call.Args[1].Value.Int(), call.Args[1].Op == plan.OpConst
		rows = max(rows, -rows)
	default:
		rows = max(frame.Start.Offset, -frame.Start.Offset, frame.End.Offset, -frame.End.Offset)
		ok = frame.Unit == plan.ByRow && frame.Start.Bounded && frame.End.Bounded && !frame.WithoutPeers
	}
	return rows, ok && rows <= mostNeighbours
}

func (r *rangeWindow) ranking(call plan.WindowCall) *plan.Expr {
	if r.Order == nil && call.Func != "row_number" && call.Func != "ntile" { // All rows are peers, in every range.
		return nil
	}
	plusEarlier := func(own *plan.Expr) *plan.Expr { return logical.Call("+", own, r.counted(rowsBefore, r.size)) }
	minusOne := func(e *plan.Expr) *plan.Expr { return logical.Call("-", e, integer(1)) }
	share := func(part, whole *plan.Expr) *plan.Expr {
		return logical.Call("/", logical.Cast(part, float8), logical.Cast(whole, float8))
	}
	switch call.Func {
	case "row_number":
		return plusEarlier(r.number)
	case "rank":
		return plusEarlier(r.local("rank", bigint, allRows))
	case "dense_rank":
		own := r.local("dense_rank", bigint, allRows)
		return logical.Call("+", own, r.counted(rowsBefore, own))
	case "percent_rank":
		others := logical.Call("greatest", minusOne(r.counted(allRows, r.size)), integer(1))
		return share(minusOne(plusEarlier(r.local("rank", bigint, allRows))), others)
	case "cume_dist":
		return share(plusEarlier(r.local(function.Count, bigint, upToPeers, plan.True)), r.counted(allRows, r.size))
	default:
		return tileOf(call.Args[0], minusOne(plusEarlier(r.number)), r.counted(allRows, r.size))
	}
}

// tileOf is ntile for the row at an index. The first tiles get one more row each, where not all can have as many.
func tileOf(tiles, index, rows *plan.Expr) *plan.Expr {
	if tiles.Op != plan.OpConst || tiles.Value.Null || tiles.Value.Int() <= 0 {
		return nil
	}
	count := logical.Cast(tiles, bigint)
	size, larger := logical.Call("/", rows, count), logical.Call("%", rows, count)
	largeSize := logical.Call("+", size, integer(1))
	tile := logical.Choose(
		plan.Predicate("<", index, logical.Call("*", larger, largeSize)),
		logical.Call("/", index, largeSize),
		logical.Call("/", logical.Call("-", index, larger), size),
	)
	return logical.Cast(logical.Call("+", tile, integer(1)), tiles.Type)
}

// framed is for a call whose frame's edges are the partition's, or the row's, or those of its peers.
func (r *rangeWindow) framed(call plan.WindowCall) *plan.Expr {
	frame := call.Frame
	hasOffset := func(e plan.FrameEdge) bool { return e.Offset != 0 || e.Value != nil }
	if hasOffset(frame.Start) || hasOffset(frame.End) || frame.WithoutPeers || frame.WithoutRow {
		return nil
	}
	if r.Order == nil && frame.Unit != plan.ByRow {
		frame = allRows
	}
	in := func(frame plan.Frame) *plan.Expr { return r.local(call.Func, call.Type, frame, call.Args...) }
	switch {
	case call.Func == "first_value" && !frame.Start.Bounded, call.Func == "last_value" && !frame.End.Bounded:
		return r.across(call.Func, allRows, in(allRows))
	case function.IsWindow(call.Func), frame.Start.Bounded && frame.End.Bounded:
		return in(frame)
	case call.Func == function.Sum && r.Order == nil && frame == allRows: // Even floats are then added in any order.
		return r.across(call.Merged().Func, allRows, in(allRows))
	case call.IsList() || call.Aggregate().OrderSensitive || (call.Func == function.Sum && call.Type.Kind.IsFloat()):
		return nil
	case frame.Start.Bounded:
		return combined(call, in(frame), r.across(call.Merged().Func, rowsAfter, in(allRows)))
	case frame.End.Bounded:
		return combined(call, in(frame), r.across(call.Merged().Func, rowsBefore, in(allRows)))
	default:
		return r.across(call.Merged().Func, allRows, in(allRows))
	}
}

// combined merges two results of an aggregate, either of which may be NULL. It gives nil if no function does that.
func combined(call plan.WindowCall, own, others *plan.Expr) *plan.Expr {
	apply := func(name string) *plan.Expr {
		return &plan.Expr{Op: plan.OpCall, Type: call.Type, Func: name, Args: []*plan.Expr{own, others}}
	}
	switch call.Func {
	case function.Sum, function.Count:
		return logical.Coalesce(apply("+"), own, others)
	case "min", "bool_and":
		return apply("least")
	case "max", "bool_or":
		return apply("greatest")
	default:
		return nil
	}
}

func (r *rangeWindow) build() plan.Node {
	ranges := &logical.Shared{Root: &plan.Window{Input: r.Input, Order: r.Order, Calls: r.ofRange, ByTask: true}}
	rows := r.withEndsCorrected(ranges)
	if r.ofTotals == nil {
		return logical.Project(rows, r.corrected)
	}
	task, isLast := r.carry(r.task), plan.Predicate("=", r.carry(r.number), r.carry(r.size))
	lastRows := &logical.Ref{Source: ranges, From: slices.Sorted(maps.Keys(r.carried))}
	lastRows.Cols = logical.Map(lastRows.From, func(id plan.ColID) plan.ColID { return r.carried[id].Col })
	totals := &plan.Window{
		Input: logical.Filter(lastRows, []*plan.Expr{isLast}), Order: []plan.Order{{Col: task.Col}}, Calls: r.ofTotals,
	}
	join := &plan.Join{Kind: plan.Left, Left: rows, Right: totals, Keys: []plan.JoinKey{{Left: r.task, Right: task}}}
	return logical.Project(join, r.corrected)
}

// withEndsCorrected returns the rows of all ranges, with the near calls computed again where a range has cut them off.
func (r *rangeWindow) withEndsCorrected(ranges *logical.Shared) plan.Node {
	read := func(columns plan.ColSet) plan.Node {
		return &logical.Ref{Source: ranges, Cols: columns.IDs(), From: columns.IDs()}
	}
	all := ranges.Root.Output()
	if r.reach == 0 {
		return read(all)
	}
	isWithin := func(rows int64) *plan.Expr {
		following := logical.Call("-", r.size, r.number)
		return plan.Or(plan.Predicate("<=", r.number, integer(rows)), plan.Predicate("<", following, integer(rows)))
	}
	nearResults := plan.SetOf(logical.Map(r.near, func(call plan.WindowCall) plan.ColID { return call.ID })...)
	ends := &plan.Window{
		Input: logical.Filter(read(all.Minus(nearResults)), []*plan.Expr{isWithin(2 * r.reach)}),
		Order: []plan.Order{{Col: r.task.Col}, {Col: r.number.Col}},
		Calls: r.near,
	}
	return &plan.Union{Cols: all.IDs(), Branches: []plan.Node{
		logical.Filter(read(all), []*plan.Expr{logical.Not(isWithin(r.reach))}),
		logical.Filter(ends, []*plan.Expr{isWithin(r.reach)}),
	}}
}
