package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Each window in a chain sorts the results of all those before it, so a chain's work grows with the square of its
// length. This file numbers the rows under a long chain, computes a few windows at a time, and joins the results on
// those numbers.

// longestWindowChain is about where the joins begin to cost less than the sorting that they spare.
const longestWindowChain = 16

// windowStep is a window, and the expressions that are computed just before it.
type windowStep struct {
	defs   []plan.Def
	window *plan.Window
}

// inputs returns the columns that the step reads from below.
func (s windowStep) inputs() plan.ColSet {
	return s.window.Uses().Minus(plan.Defined(s.defs)).Union(plan.Uses(plan.Exprs(s.defs)...))
}

func (s windowStep) outputs() plan.ColSet {
	results := logical.Map(s.window.Calls, func(call plan.WindowCall) plan.ColID { return call.ID })
	return plan.Defined(s.defs).Union(plan.SetOf(results...))
}

// over returns the step above an input in which some columns have other ids.
func (s windowStep) over(input plan.Node, renamed map[plan.ColID]*plan.Expr) plan.Node {
	substitute := func(e *plan.Expr) *plan.Expr { return e.Substitute(renamed) }
	rename := func(id plan.ColID) plan.ColID {
		if column := renamed[id]; column != nil {
			return column.Col
		}
		return id
	}
	if s.defs != nil {
		input = logical.Project(input, s.defs).MapExprs(substitute)
	}
	w := &plan.Window{
		Input:     input,
		Partition: logical.Map(s.window.Partition, rename),
		Order:     slices.Clone(s.window.Order),
		Calls:     s.window.Calls,
	}
	for i := range w.Order {
		w.Order[i].Col = rename(w.Order[i].Col)
	}
	return w.MapExprs(substitute)
}

// independentWindows returns the steps at the top of a tree of which none reads another, and what lies under them.
// A window with no keys ends the chain, since it takes its rows in the order in which they come.
func independentWindows(n plan.Node) (steps []windowStep, base plan.Node) {
	var read plan.ColSet
	for {
		w, ok := n.(*plan.Window)
		if !ok || !w.Properties().IgnoresOrder {
			return steps, n
		}
		step, below := windowStep{window: w}, w.Input
		if project, ok := below.(*plan.Project); ok && !plan.Defined(project.Defs).Meets(read) {
			step.defs, below = project.Defs, project.Input
		}
		if step.outputs().Meets(read) {
			return steps, n
		}
		steps = append(steps, step)
		read = read.Union(step.inputs())
		n = below
	}
}

// splitWindows rewrites each long chain of windows.
func (d *distributor) splitWindows(n plan.Node) plan.Node {
	steps, base := independentWindows(n)
	if len(steps) <= longestWindowChain || !logical.IsClosed(n) {
		return plan.MapInputs(n, d.splitWindows)
	}
	numbering := &plan.Window{Input: d.splitWindows(base), ByTask: true}
	var rowID []plan.ColID
	for _, name := range []string{function.TaskNumber, "row_number"} {
		call := plan.AggCall{ID: d.columns.Add(name, bigint), Func: name, Type: bigint}
		numbering.Calls = append(numbering.Calls, plan.WindowCall{AggCall: call})
		rowID = append(rowID, call.ID)
	}
	rows, _ := logical.Reusable(numbering).(*logical.Ref) // The tree is closed.
	return d.joinWindows(steps, rows, rowID)
}

// joinWindows returns some numbered rows with the results of the steps. It halves the steps, so that a result passes
// through few joins.
func (d *distributor) joinWindows(steps []windowStep, rows *logical.Ref, rowID []plan.ColID) plan.Node {
	if len(steps) <= longestWindowChain {
		renamed := map[plan.ColID]*plan.Expr{}
		for i, from := range rows.From {
			renamed[from] = d.columns.Ref(rows.Cols[i])
		}
		var chain plan.Node = rows
		for _, step := range slices.Backward(steps) {
			chain = step.over(chain, renamed)
		}
		return chain
	}
	own, others := steps[:len(steps)/2], steps[len(steps)/2:]
	read := plan.SetOf(rowID...)
	for _, step := range others {
		read = read.Union(step.inputs())
	}
	again := logical.NewRef(rows.Source, read.IDs(), d.columns)
	// Every row has one match. As a left join, it is never estimated to lose rows.
	join := &plan.Join{Kind: plan.Left}
	join.Left = d.joinWindows(own, rows, rowID)
	join.Right = d.joinWindows(others, again, rowID)
	for _, id := range rowID {
		key := plan.JoinKey{Left: d.columns.Ref(rows.Local(id)), Right: d.columns.Ref(again.Local(id))}
		join.Keys = append(join.Keys, key)
	}
	return join
}
