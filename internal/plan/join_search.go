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

// IsDifference reports whether it is a <>.
func (q Inequality) IsDifference() bool { return q.Outcome == function.Less|function.Greater }

// Search says how a join can find a row's partners without trying every row that has its key.
// Unless it is exact, the join still tests all its conditions on what it finds.
type Search struct {
	// Sorted all have the same right side, by which the rows are sorted. Other has another, and may be nil.
	Sorted []Inequality
	Other  *Inequality
	// Exact is set if those are all the conditions.
	Exact bool
	// Containment is set only if Sorted is not.
	Containment *Containment
	// Alternatives has a search for each branch of an OR. It is set only if none of the above is.
	Alternatives []Search
	// Keys is set only in one of those, and alone. It has the join's keys and the branch's.
	Keys []JoinKey
	// Computed likewise is set only for a branch, and alone. It is the join on just that branch's conditions, which a
	// tree of boxes may serve.
	Computed *Join
	// Written is the branch's condition, if the OR is one that the join tests.
	Written *Expr
}

// Branches returns the searches whose findings together are this one's. There are none if it finds nothing out.
func (s Search) Branches() []Search {
	if s.Sorted != nil || s.Containment != nil || s.Keys != nil || s.Computed != nil {
		return []Search{s}
	}
	return s.Alternatives
}

// Inequalities returns Sorted, and then any Other.
func (s Search) Inequalities() []Inequality {
	if s.Other == nil {
		return s.Sorted
	}
	return append(slices.Clip(s.Sorted), *s.Other)
}

// Cond returns a condition for a branch of an OR, or nil. The branch finds every pair for which it holds, and it holds
// for some branch of each pair that the join wants. Testing them in turn on such a pair, up to that one, cannot fail
// where the branches' values can be computed.
func (s Search) Cond() *Expr {
	if s.Written != nil || (s.Keys == nil && s.Sorted == nil) {
		return s.Written
	}
	var conds []*Expr
	for _, key := range s.Keys {
		conds = append(conds, key.Cond())
	}
	for _, q := range s.Inequalities() {
		conds = append(conds, Predicate(q.Outcome.Operator(), q.Right, q.Left))
	}
	return And(conds...)
}

// IsNarrow reports whether the search is likely to rule out most pairs.
func (s Search) IsNarrow() bool {
	isWide := func(branch Search) bool { return !branch.IsNarrow() }
	return s.Containment != nil || len(s.Sorted) > 1 || s.Other != nil || s.Keys != nil ||
		(s.Alternatives != nil && !slices.ContainsFunc(s.Alternatives, isWide))
}

// Search looks through the conditions, and then through what they imply.
func (n *Join) Search() Search {
	s := n.searchAmong(n.Conds)
	if s.IsNarrow() || n.Keep > 0 || (n.Conds == nil && n.Test == nil) {
		return s
	}
	implied := n.impliedConds()
	if keys, _ := SplitKeys(implied, n.Left.Output(), n.Right.Output()); keys != nil {
		return Search{Alternatives: []Search{{Keys: slices.Concat(n.Keys, keys)}}}
	}
	weaker := n.searchAmong(implied)
	weaker.Exact = false
	if weaker.IsNarrow() || s.Branches() == nil {
		return weaker
	}
	return s
}

func (n *Join) searchAmong(conds []*Expr) Search {
	s := n.searchOf(conds)
	var hashed, other, uncertain []Search
	for _, cond := range conds {
		each := n.alternatives(withoutTry(cond), slices.Contains(n.Conds, cond) && cond.Op != OpTry)
		switch {
		case each == nil:
		case !slices.ContainsFunc(each, func(branch Search) bool { return branch.Keys == nil }):
			hashed = n.combined(hashed, each)
		case slices.ContainsFunc(each, func(branch Search) bool { return branch.Computed != nil }):
			uncertain = append(uncertain, Search{Alternatives: each})
		default:
			other = append(other, Search{Alternatives: each})
		}
	}
	switch {
	case hashed != nil:
		return Search{Alternatives: hashed}
	case other != nil && !s.IsNarrow():
		return other[0]
	case uncertain != nil && s.Branches() == nil:
		return uncertain[0]
	default:
		return s
	}
}

// combined returns the branches of two hashed ORs that must both hold, as where several columns of a table of rules
// may each be NULL to match anything. If those would be too many it returns the first's.
func (n *Join) combined(first, second []Search) (both []Search) {
	const most = 16
	if first == nil {
		return second
	} else if len(first)*len(second) > most {
		return first
	}
	for _, a := range first {
		for _, b := range second {
			both = append(both, Search{Keys: slices.Concat(a.Keys, b.Keys[len(n.Keys):])})
		}
	}
	return both
}

// SearchByDifference serves a join that has no other search. It finds the rows that a <> does not rule out, which
// are few where most values are the same.
func (n *Join) SearchByDifference() Search {
	for _, cond := range n.Conds {
		if q, ok := asComparison(withoutTry(cond), n.Left.Output(), n.Right.Output()); ok && q.IsDifference() {
			return Search{Sorted: []Inequality{q}, Exact: len(n.Conds) == 1}
		}
	}
	return Search{}
}

// withoutTry is right for a search, which is only used where computing the sides has not failed.
func withoutTry(cond *Expr) *Expr {
	if cond.Op == OpTry {
		return cond.Args[0]
	}
	return cond
}

// searchOf finds inequalities or a containment among some conditions that must all hold.
func (n *Join) searchOf(conds []*Expr) (s Search) {
	var all []Inequality
	for _, cond := range conds {
		if q, ok := AsInequality(withoutTry(cond), n.Left.Output(), n.Right.Output()); ok {
			all = append(all, q)
		}
	}
	if len(all) < 2 { // A single inequality rules out only about half of the pairs.
		s.Containment = n.containment(conds)
	}
	if s.Containment != nil || all == nil {
		return s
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
	s.Exact = len(s.Sorted) == len(conds) || (s.Other != nil && len(s.Sorted)+1 == len(conds))
	return s
}

// mostBranches limits an OR that is searched, since each branch has an index.
const mostBranches = 64

// alternatives returns nil unless every branch of an OR has a search, and some branch compares the sides.
func (n *Join) alternatives(or *Expr, isTested bool) (each []Search) {
	if or.Op != OpOr || or.IsVolatile() {
		return nil
	}
	comparesSides := false
	for _, branch := range or.Split(OpOr) {
		s, compares := n.branch(branch.Split(OpAnd))
		if s.Branches() == nil && n.Mixes(branch) {
			s, compares = Search{Computed: &Join{Left: n.Left, Right: n.Right, Conds: branch.Split(OpAnd)}}, true
		}
		if s.Branches() == nil || len(each) == mostBranches {
			return nil
		}
		if isTested {
			s.Written = branch
		}
		each, comparesSides = append(each, s), comparesSides || compares
	}
	if !comparesSides {
		return nil
	}
	return each
}

// branch returns a search for some conditions, which may be equalities or read only one side.
func (n *Join) branch(conds []*Expr) (s Search, comparesSides bool) {
	keys, _ := SplitKeys(conds, n.Left.Output(), n.Right.Output())
	s = n.searchOf(conds)
	comparesSides = keys != nil || s.Branches() != nil
	if keys != nil || s.Branches() == nil {
		keys = append(keys, n.oneSided(conds)...)
	}
	if keys != nil {
		s = Search{Keys: slices.Concat(n.Keys, keys)}
	}
	return s, comparesSides
}

// oneSided makes a key of the conditions that read one side each, as in "a.x = b.x OR b.x IS NULL": both must be true.
func (n *Join) oneSided(conds []*Expr) (keys []JoinKey) {
	within := func(side Node) []*Expr {
		return slices.DeleteFunc(slices.Clone(conds), func(e *Expr) bool { return !Uses(e).Within(side.Output()) })
	}
	if left := within(n.Left); len(left) > 0 {
		keys = append(keys, JoinKey{Left: And(left...), Right: True})
	}
	if right := within(n.Right); len(right) > 0 {
		keys = append(keys, JoinKey{Left: True, Right: And(right...)})
	}
	return keys
}

// AsInequality reads a condition that is a <, <=, > or >= of a value of some columns and one of others.
func AsInequality(cond *Expr, left, right ColSet) (Inequality, bool) {
	q, ok := asComparison(cond, left, right)
	return q, ok && !q.IsDifference()
}

// asComparison also reads a <>.
func asComparison(cond *Expr, left, right ColSet) (Inequality, bool) {
	if cond.Op != OpCall || !slices.Contains([]string{"<", "<=", ">", ">=", "<>"}, cond.Func) || cond.IsVolatile() {
		return Inequality{}, false
	}
	q := Inequality{Right: cond.Args[0], Outcome: function.Comparisons[cond.Func], Left: cond.Args[1]}
	if !Uses(q.Right).Within(right) {
		q = Inequality{Right: q.Left, Outcome: q.Outcome.Mirror(), Left: q.Right}
	}
	x, y := Uses(q.Left), Uses(q.Right)
	return q, !x.IsEmpty() && !y.IsEmpty() && x.Within(left) && y.Within(right) && SortAlike(q.Left.Type, q.Right.Type)
}

// SortAlike reports whether the stored values of two types can be compared as they are.
func SortAlike(a, b types.Type) bool {
	if a.Kind == types.Numeric {
		return a == b
	}
	return (a.Kind == b.Kind && !a.Kind.IsArray() && a.Kind != types.Record) ||
		(a.Kind.IsInteger() && b.Kind.IsInteger())
}
