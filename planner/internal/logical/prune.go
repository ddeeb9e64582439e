package logical

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
)

// Narrowable is an operator of another package that wants to know which of its columns are read.
type Narrowable interface {
	plan.Node
	// Narrow returns a copy that offers only the wanted columns and those that it uses itself.
	Narrow(want plan.ColSet) plan.Node
}

// Prune drops the columns, and the work, that nothing reads. It returns the columns still read of each shared tree.
func (q *Query) Prune() map[*Shared]plan.ColSet {
	p := pruner{wanted: map[*Shared]plan.ColSet{}, offered: q.Offered}
	q.Root = p.prune(q.Root, plan.SetOf(q.Output...))
	all, _ := q.Shared()
	for _, s := range slices.Backward(all) {
		s.Root = p.prune(s.Root, p.wanted[s])
	}
	return p.wanted
}

type pruner struct {
	wanted  map[*Shared]plan.ColSet
	offered plan.ColSet
}

func (p pruner) prune(n plan.Node, want plan.ColSet) plan.Node {
	switch node := n.(type) {
	case *plan.Scan:
		scan := *node
		read := want.Union(node.Uses()).Union(p.offered)
		scan.Cols, scan.Fields = keep(node.Cols, node.Cols, read), keep(node.Fields, node.Cols, read)
		return &scan
	case *Ref:
		ref := &Ref{Source: node.Source, Cols: keep(node.Cols, node.Cols, want), From: keep(node.From, node.Cols, want)}
		p.wanted[ref.Source] = p.wanted[ref.Source].Union(plan.SetOf(ref.From...))
		return ref
	case *plan.Project:
		defs, _ := Partition(node.Defs, func(d plan.Def) bool { return want.Has(d.ID) })
		return Project(p.prune(node.Input, want.Union(plan.Uses(plan.Exprs(defs)...))), defs)
	case *plan.Aggregate:
		calls, _ := Partition(node.Calls, func(c plan.AggCall) bool { return want.Has(c.ID) })
		n, want = &plan.Aggregate{Input: node.Input, Keys: node.Keys, Calls: calls, Partial: node.Partial}, nil
	case *plan.Join:
		if node.Kind == plan.Mark && !want.Has(node.Mark) {
			return p.prune(node.Left, want)
		}
	case *plan.Union:
		n = &plan.Union{Branches: node.Branches, Cols: keep(node.Cols, node.Cols, want), Apart: node.Apart}
		want = n.Output()
	case *plan.Recursion:
		want = nil
	case *plan.Window:
		window := *node
		window.Calls, _ = Partition(node.Calls, func(c plan.WindowCall) bool { return want.Has(c.ID) })
		if window.Calls == nil {
			return p.prune(node.Input, want)
		}
		n = &window
	case Narrowable:
		n = node.Narrow(want)
	}
	want = want.Union(n.Uses())
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.prune(input, want) })
}

// keep returns the items whose column is wanted.
func keep[T any](items []T, cols []plan.ColID, want plan.ColSet) []T {
	var kept []T
	for i, id := range cols {
		if want.Has(id) {
			kept = append(kept, items[i])
		}
	}
	return kept
}
