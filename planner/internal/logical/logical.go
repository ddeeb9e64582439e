// Package logical is a query while it is being planned, and the means to build and take apart its trees.
package logical

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Query is a tree of operators, and the shared trees that it refers to.
type Query struct {
	Root    plan.Node
	Output  []plan.ColID
	Fields  []tabular.Field
	Columns *plan.Columns
	// Offered holds the columns that its subqueries in FROM, CTEs and views select or compute from, whether it reads
	// them or not. Scans keep them.
	Offered plan.ColSet
	// Collected holds the states of its percentiles and modes, which grow with their rows.
	Collected plan.ColSet
	// CoordinatorOnly is set if it calls a function that only the coordinator can run.
	CoordinatorOnly bool
	// HiddenBy names the first view for which it has a Barrier.
	HiddenBy string
	// Budget is charged for the work of planning it.
	Budget *Budget
}

// Shared is a tree that is computed once and read in several places. It reads no outer column.
type Shared struct{ Root plan.Node }

// Ref reads a Shared.
type Ref struct {
	Source *Shared
	// Cols are the names here of the source's columns From.
	Cols, From []plan.ColID
}

// NewRef reads the columns from of source under new ids.
func NewRef(source *Shared, from []plan.ColID, columns *plan.Columns) *Ref {
	ref := &Ref{Source: source, From: from}
	for _, id := range from {
		ref.Cols = append(ref.Cols, columns.Add((*columns)[id].Name, (*columns)[id].Type))
	}
	return ref
}

// Local returns the name here of one of the source's columns.
func (r *Ref) Local(from plan.ColID) plan.ColID { return r.Cols[slices.Index(r.From, from)] }

func (*Ref) Inputs() []plan.Node                 { return nil }
func (r *Ref) WithInputs(...plan.Node) plan.Node { return r }
func (r *Ref) Output() plan.ColSet               { return plan.SetOf(r.Cols...) }
func (*Ref) Uses() plan.ColSet                   { return nil }
func (*Ref) Exprs() []*plan.Expr                 { return nil }
func (*Ref) Properties() plan.Properties         { return plan.OrderFree }
func (*Ref) Describe(plan.Columns) string        { return "Shared rows" }

func (r *Ref) MapExprs(func(*plan.Expr) *plan.Expr) plan.Node { return r }

// Shared lists the shared trees, each after those that it reads, and counts the references to each.
func (q *Query) Shared() (all []*Shared, refs map[*Shared]int) {
	refs = map[*Shared]int{}
	var visit func(plan.Node)
	visit = func(n plan.Node) {
		if ref, ok := n.(*Ref); ok {
			refs[ref.Source]++
			if refs[ref.Source] == 1 {
				plan.Walk(ref.Source.Root, visit)
				all = append(all, ref.Source)
			}
		}
	}
	plan.Walk(q.Root, visit)
	return all, refs
}

// Scans lists those in all the query's trees.
func (q *Query) Scans() (scans []*plan.Scan) {
	shared, _ := q.Shared()
	for _, tree := range append(shared, &Shared{Root: q.Root}) {
		plan.Walk(tree.Root, func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok {
				scans = append(scans, scan)
			}
		})
	}
	return scans
}

// Offer sets Offered to some columns and those that they are computed from.
func (q *Query) Offer(cols plan.ColSet) {
	q.Offered = cols
	if cols.IsEmpty() {
		return
	}
	shared, _ := q.Shared()
	for _, tree := range slices.Backward(append(shared, &Shared{Root: q.Root})) {
		plan.Walk(tree.Root, func(n plan.Node) {
			if project, ok := n.(*plan.Project); ok {
				offered, _ := Partition(project.Defs, func(d plan.Def) bool { return q.Offered.Has(d.ID) })
				q.Offered = q.Offered.Union(plan.Uses(plan.Exprs(offered)...))
			}
		})
	}
}

// Rewrite replaces each of the query's trees, the shared ones before their readers.
func (q *Query) Rewrite(f func(plan.Node) plan.Node) {
	all, _ := q.Shared()
	for _, s := range all {
		q.Budget.Spend(0)
		s.Root = f(s.Root)
	}
	q.Root = f(q.Root)
}

// Free returns the columns that a tree reads from outside itself.
func Free(n plan.Node) (free plan.ColSet) {
	inputs := n.Inputs()
	if len(inputs) == 0 {
		return nil
	}
	var offered plan.ColSet
	for _, input := range inputs {
		free = free.Union(Free(input).Minus(offered))
		offered = offered.Union(input.Output())
	}
	return free.Union(n.Uses().Minus(offered))
}

// Filter adds conditions, if there are any.
func Filter(input plan.Node, conds []*plan.Expr) plan.Node {
	if len(conds) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conds: conds}
}

// Project adds columns, if there are any.
func Project(input plan.Node, defs []plan.Def) plan.Node {
	if len(defs) == 0 {
		return input
	}
	return &plan.Project{Input: input, Defs: defs}
}

// Map applies f to each item.
func Map[T, U any](items []T, f func(T) U) []U {
	var mapped []U
	for _, item := range items {
		mapped = append(mapped, f(item))
	}
	return mapped
}

// Partition separates the items that pass a test from the rest.
func Partition[T any](items []T, test func(T) bool) (passed, rest []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			rest = append(rest, item)
		}
	}
	return passed, rest
}

// OrderOf returns the order in which a tree is known to give its rows.
func OrderOf(n plan.Node) []plan.Order {
	if sort, ok := n.(*plan.Sort); ok {
		return sort.Order
	}
	if n.Properties().KeepsOrder {
		return OrderOf(n.Inputs()[0])
	}
	return nil
}

// LimitPer limits each group of rows that agree in the columns per, taking them in the given order.
func LimitPer(input plan.Node, per []plan.ColID, order []plan.Order, offset, count int64) plan.Node {
	return &plan.Limit{
		Input:  &plan.Sort{Input: input, Order: append(plan.Ascending(per), order...)},
		Offset: offset,
		Count:  count,
		Per:    per,
	}
}

// IsClosed reports whether a tree can be computed on its own, and so shared.
func IsClosed(n plan.Node) bool { return Free(n).IsEmpty() && Rounds(n).IsEmpty() }

// Rounds returns the recursions outside a tree whose previous round it reads, each by its first column.
func Rounds(n plan.Node) (read plan.ColSet) {
	for _, input := range n.Inputs() {
		read = read.Union(Rounds(input))
	}
	switch n := n.(type) {
	case *plan.Previous:
		return plan.SetOf(n.Of)
	case *plan.Recursion:
		return read.Minus(plan.SetOf(n.Cols[0]))
	default:
		return read
	}
}

// Reusable returns a tree that may stand in several places, each of which hides its columns. It is computed once if it
// can be.
func Reusable(n plan.Node) plan.Node {
	if !IsClosed(n) {
		return n
	}
	ids := n.Output().IDs()
	return &Ref{Source: &Shared{Root: n}, Cols: ids, From: ids}
}

// Keys groups by some columns under their own ids.
func Keys(ids []plan.ColID, columns *plan.Columns) []plan.Def {
	return Map(ids, func(id plan.ColID) plan.Def { return plan.Def{ID: id, Expr: columns.Ref(id)} })
}
