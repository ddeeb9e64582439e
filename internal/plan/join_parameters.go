package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// No search can serve "l.ip & r.mask = r.network". But r.mask has few values, and for any one of them the condition is
// an equality between the sides. This file finds such parameters, and the search that is possible once they are fixed.
// Whether they do have few values is known only when the join runs.

// Specialization is a join as it is for fixed values of some expressions of one side.
type Specialization struct {
	Parameters []*Expr
	// Columns stand for the parameters, and are on the other side of Join.
	Columns []ColID
	// Join has a search that finds every pair for which the conditions hold.
	Join   *Join
	Search Search
	// LeftClass and RightClass are the integers that are Join's only key. They stand for a value of the original's
	// keys, and where the parameters are the right side's, for their values too.
	LeftClass, RightClass ColID
	// Then is set in place of Search if parameters of the right side must be fixed too. It specializes Join.
	Then *Specialization
}

// Conjuncts returns what a pair must pass besides the keys.
func (n *Join) Conjuncts() (conds []*Expr) {
	for _, cond := range n.Conds {
		conds = append(conds, withoutTry(cond).WithoutLets().Split(OpAnd)...)
	}
	if n.Test != nil { // A mark join wants the pairs for which that is true or NULL.
		conds = append(conds, &Expr{Op: OpCoalesce, Type: Boolean, Args: []*Expr{n.Test.WithoutLets(), True}})
	}
	return conds
}

// Tested returns the conjuncts that read both sides, and give the same each time.
func (n *Join) Tested() []*Expr {
	const most, largest = 64, 1024 // so that looking through them takes little time
	conds := slices.DeleteFunc(n.Conjuncts(), func(cond *Expr) bool {
		return cond.Size(largest) > largest || !n.Mixes(cond) || cond.IsVolatile()
	})
	return conds[:min(len(conds), most)]
}

// Specializations returns a few ways to fix parameters of the right side, or else of the left. Those that leave a
// comparison of the sides come first. unused is the first of the column ids that they may take.
func (n *Join) Specializations(ofRight bool, unused ColID) []Specialization {
	const most = 3 // since each has indexes of its own
	side := n.Left.Output()
	if ofRight {
		side = n.Right.Output()
	}
	conds := n.Tested()
	var partial, whole [][]*Expr
	for _, cond := range conds {
		if parameters := n.appendParameters(nil, cond, side); parameters != nil {
			partial = append(partial, parameters)
		}
		if !n.IsPlainComparison(cond) {
			whole = append(whole, appendParts(nil, cond, side))
		}
	}
	var all []Specialization
	for i, parameters := range slices.Concat(partial, whole) {
		isKnown := slices.ContainsFunc(all, func(s Specialization) bool {
			return slices.EqualFunc(s.Parameters, parameters, (*Expr).Equal)
		})
		if isKnown || len(all) == most {
			continue
		}
		s, comparesSides := n.specialize(conds, parameters, ofRight, unused)
		if comparesSides || (i >= len(partial) && s.Search.Branches() != nil) {
			all = append(all, s)
		}
	}
	if !ofRight {
		all = append(all, n.crossed(conds, unused)...)
	}
	return all
}

// crossed serves the first comparison whose operands each read both sides, as "f(l.a, r.b) = f(r.a, l.b)" does. It
// fixes the left side's parts of one operand, and then the right side's parts of the other.
func (n *Join) crossed(conds []*Expr, unused ColID) (each []Specialization) {
	i := slices.IndexFunc(conds, func(cond *Expr) bool {
		return cond.Op == OpCall && len(cond.Args) == 2 && n.Mixes(cond.Args[0]) && n.Mixes(cond.Args[1])
	})
	if i < 0 {
		return nil
	}
	for _, operand := range conds[i].Args {
		s, _ := n.specialize(conds, appendParts(nil, operand, n.Left.Output()), false, unused)
		if s.Parameters == nil {
			continue
		}
		if then := s.Join.Specializations(true, slices.Max(s.Columns)+1); then != nil {
			s.Search, s.Then = Search{}, &then[0]
			each = append(each, s)
		}
	}
	return each
}

// IsPlainComparison reports whether a condition compares a value of one side with a value of the other.
func (n *Join) IsPlainComparison(cond *Expr) bool {
	return cond.Op == OpCall && function.Comparisons[cond.Func] != 0 && n.Separates(cond.Args[0], cond.Args[1])
}

// appendParameters adds the parts from one side of each value within a condition that reads both.
func (n *Join) appendParameters(parameters []*Expr, e *Expr, side ColSet) []*Expr {
	switch {
	case !n.Mixes(e):
	case e.Type.Kind != types.Bool:
		return appendParts(parameters, e, side)
	default:
		for _, arg := range e.Args {
			parameters = n.appendParameters(parameters, arg, side)
		}
	}
	return parameters
}

// appendParts adds the largest expressions within e that read only one side, each once.
func appendParts(parts []*Expr, e *Expr, side ColSet) []*Expr {
	switch uses := Uses(e); {
	case !uses.Meets(side), slices.ContainsFunc(parts, e.Equal):
		return parts
	case uses.Within(side) && !e.Any(func(e *Expr) bool { return e.Op == OpSubject }):
		return append(parts, e)
	}
	for _, arg := range e.Args {
		parts = appendParts(parts, arg, side)
	}
	return parts
}

func (n *Join) specialize(conds, parameters []*Expr, ofRight bool, unused ColID) (_ Specialization, compares bool) {
	s := Specialization{Parameters: parameters, LeftClass: unused, RightClass: unused + 1}
	for i := range parameters {
		s.Columns = append(s.Columns, unused+2+ColID(i))
	}
	left := &Read{Cols: append(n.Left.Output().IDs(), s.LeftClass)}
	right := &Read{Cols: append(n.Right.Output().IDs(), s.RightClass)}
	if ofRight {
		left.Cols = append(left.Cols, s.Columns...)
	} else {
		right.Cols = append(right.Cols, s.Columns...)
	}
	class := types.Of(types.Int4)
	key := JoinKey{Left: Column(s.LeftClass, class), Right: Column(s.RightClass, class)}
	s.Join = &Join{Left: left, Right: right, Keys: []JoinKey{key}}
	for _, cond := range conds {
		if fixed := replaceParts(cond, parameters, s.Columns); fixed != cond {
			s.Join.Conds = append(s.Join.Conds, fixed)
		}
	}
	s.Search, compares = s.Join.branch(s.Join.Conds)
	if !compares {
		// Conditions of one side are no search to that, so it finds one only if the sides are compared.
		if hidden := s.Join.Search(); hidden.Branches() != nil {
			s.Search, compares = hidden, true
		}
	}
	s.Search.Exact = false
	return s, compares
}

// replaceParts puts a column in place of each of some expressions.
func replaceParts(e *Expr, parts []*Expr, columns []ColID) *Expr {
	if i := slices.IndexFunc(parts, e.Equal); i >= 0 {
		return Column(columns[i], e.Type)
	}
	return e.MapArgs(func(arg *Expr) *Expr { return replaceParts(arg, parts, columns) })
}

// Hoisted returns the join with columns in place of what its conditions compute from one side alone, and the
// definitions of each side's. unused is the first of the column ids that they may take.
func (n *Join) Hoisted(unused ColID) (_ *Join, left, right []Def) {
	var parts []*Expr
	var columns []ColID
	tested := n.Tested()
	define := func(side Node) (_ Node, defs []Def) {
		var own []*Expr
		for _, cond := range tested {
			own = appendParts(own, cond, side.Output())
		}
		for _, part := range own {
			if id := unused + ColID(len(parts)); part.Op != OpColumn {
				parts, columns, defs = append(parts, part), append(columns, id), append(defs, Def{ID: id, Expr: part})
			}
		}
		return &Read{Cols: side.Output().Union(Defined(defs)).IDs()}, defs
	}
	j := &Join{Kind: n.Kind, Conds: n.Conds, Test: n.Test}
	j.Left, left = define(n.Left)
	j.Right, right = define(n.Right)
	j, _ = j.MapExprs(func(e *Expr) *Expr { return replaceParts(e, parts, columns) }).(*Join)
	return j, left, right
}
