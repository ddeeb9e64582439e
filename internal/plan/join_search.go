package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Inequality is a join's condition that compares its sides, turned so that the right side comes first.
type Inequality struct {
	Right   *Expr
	Outcome function.Outcome
	Left    *Expr
}

// Search says how a join can find a row's partners without trying every row that has its key.
// The join still tests all its conditions on what a search finds.
type Search struct {
	// Sorted all have the same right side, by which the rows are sorted. Other has another, and may be nil.
	Sorted []Inequality
	Other  *Inequality
	// Exact is set if those are all the conditions.
	Exact bool
	// Alternatives has an equality from each branch of an OR. It is set only if Sorted is not.
	Alternatives []JoinKey
	// Containment is set only if neither of those is, and the join has no keys.
	Containment *Containment
}

// Search looks through the conditions.
func (n *Join) Search() (s Search) {
	if len(n.Conds) == 0 {
		return s
	}
	left, right := n.Left.Output(), n.Right.Output()
	var all []Inequality
	for _, cond := range n.Conds {
		if cond.Op == OpTry { // A search is only used where computing the sides has not failed.
			cond = cond.Args[0]
		}
		if len(n.Keys) == 0 && cond.Op == OpOr {
			s.Alternatives = alternatives(cond, left, right)
			if s.Alternatives != nil {
				return s
			}
		}
		if q, ok := asInequality(cond, left, right); ok {
			all = append(all, q)
		}
	}
	if len(n.Keys) == 0 && len(all) < 2 { // A single inequality rules out only about half of the pairs.
		s.Containment = n.containment()
		if s.Containment != nil {
			return s
		}
	}
	const mostTried = 8
	for _, first := range all[:min(len(all), mostTried)] {
		differs := func(q Inequality) bool { return !q.Right.Equal(first.Right) }
		if same := slices.DeleteFunc(slices.Clone(all), differs); len(same) > len(s.Sorted) {
			s.Sorted, s.Other = same, nil
			if i := slices.IndexFunc(all, differs); i >= 0 {
				s.Other = &all[i]
			}
		}
	}
	s.Exact = len(s.Sorted) == len(n.Conds) || (s.Other != nil && len(s.Sorted)+1 == len(n.Conds))
	return s
}

func alternatives(or *Expr, left, right ColSet) (each []JoinKey) {
	for _, branch := range or.Split(OpOr) {
		keys, _ := SplitKeys(branch.Split(OpAnd), left, right)
		if keys == nil {
			return nil
		}
		each = append(each, keys[0])
	}
	return each
}

func asInequality(cond *Expr, left, right ColSet) (Inequality, bool) {
	if cond.Op != OpCall || !slices.Contains([]string{"<", "<=", ">", ">="}, cond.Func) || cond.IsVolatile() {
		return Inequality{}, false
	}
	q := Inequality{Right: cond.Args[0], Outcome: function.Comparisons[cond.Func], Left: cond.Args[1]}
	if !Uses(q.Right).Within(right) {
		q = Inequality{Right: q.Left, Outcome: q.Outcome.Mirror(), Left: q.Right}
	}
	x, y := Uses(q.Left), Uses(q.Right)
	return q, !x.IsEmpty() && !y.IsEmpty() && x.Within(left) && y.Within(right) && sortAlike(q.Left.Type, q.Right.Type)
}

// sortAlike reports whether the stored values of two types can be compared as they are.
func sortAlike(a, b types.Type) bool {
	if a.Kind == types.Numeric {
		return a == b
	}
	return (a.Kind == b.Kind && !a.Kind.IsArray() && a.Kind != types.Record) ||
		(a.Kind.IsInteger() && b.Kind.IsInteger())
}
