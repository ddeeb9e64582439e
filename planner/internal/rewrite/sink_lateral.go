package rewrite

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// sinkLateral serves "a JOIN b ON b.t = (SELECT max(t) FROM b WHERE t <= a.t)", where a subquery of one side gives the
// key by which the other is joined. It computes the subquery before that join, as PostgreSQL does. Otherwise
// decorrelation would read all the join's pairs for the values of the outer columns.
func sinkLateral(root plan.Node, columns *plan.Columns) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		filter, ok := n.(*plan.Filter)
		if !ok || !isLateral(filter.Input) {
			return n
		}
		s := &sinking{columns: columns, above: plan.And(filter.Conds...).Split(plan.OpAnd)}
		if input := s.withKeysSunk(filter.Input); input != filter.Input {
			return logical.Filter(input, s.above)
		}
		return n
	})
}

// sinking has the conditions above a chain of lateral joins.
type sinking struct {
	columns *plan.Columns
	above   conditions
}

func (s *sinking) withKeysSunk(n plan.Node) plan.Node {
	lateral, ok := n.(*plan.Join)
	if !ok || !isLateral(n) {
		return n
	}
	if left := s.withKeysSunk(lateral.Left); left != lateral.Left {
		lateral = new(*lateral)
		lateral.Left = left
	}
	if isVolatile(lateral.Right) || !needsDomain(lateral.Right, logical.Free(lateral.Right)) {
		return lateral
	}
	own, above := s.asInnerJoin(lateral)
	keys, _ := plan.SplitKeys(above, own.Right.Output(), own.Left.Output())
	for _, key := range keys {
		if sunk, more := s.sunkBeside(own, plan.Uses(key.Right), above); sunk != nil {
			s.above = slices.Concat(above, more)
			return sunk
		}
	}
	return lateral
}

// asInnerJoin restates "x IN (subquery)" as a join with the subquery's distinct values, whose keys are among the
// conditions that it returns. It leaves any other join as it is.
func (s *sinking) asInnerJoin(j *plan.Join) (_ *plan.Join, above conditions) {
	if j.Kind != plan.Mark || !slices.ContainsFunc(s.above, plan.Column(j.Mark, plan.Boolean).Equal) {
		return j, s.above
	}
	keys, rest := plan.SplitKeys(demandsOf(j), j.Uses().Minus(j.Right.Output()), j.Right.Output())
	if keys == nil || rest != nil {
		return j, s.above
	}
	distinct := &plan.Aggregate{Input: j.Right}
	above = slices.Clone(s.above)
	for _, key := range keys {
		value := s.columns.Define(logical.Label(s.columns.Format(key.Right)), key.Right)
		key.Right = value.Ref()
		distinct.Keys, above = append(distinct.Keys, value), append(above, key.Cond())
	}
	marked := logical.Project(distinct, []plan.Def{{ID: j.Mark, Expr: plan.True}})
	return &plan.Join{Left: j.Left, Right: marked, Lateral: true}, above
}

// sunkBeside joins a subquery to its left side without the part of that which has some columns, and returns the
// conditions that this adds. It returns nil if it cannot.
func (s *sinking) sunkBeside(lateral *plan.Join, avoided plan.ColSet, above conditions) (plan.Node, conditions) {
	other, conds := smallestWith(lateral.Left, avoided)
	conds = slices.Concat(conds, above)
	own := new(*lateral)
	others := lateral.Left.Output().Minus(other.Output()).Union(logical.Free(logical.Filter(lateral, above)))
	own.Right = withoutColumns(lateral.Right, other.Output(), others, conds)
	outer := logical.Free(own.Right).Union(own.Uses()).Intersect(own.Left.Output())
	read, rest := outer.Intersect(other.Output()), outer.Minus(other.Output())
	if read.IsEmpty() {
		attach := func(part plan.Node) plan.Node { return own.WithInputs(part, own.Right) }
		return sunkInto(own.Left, nil, rest, attach), nil
	}
	hasSpellings := func(id plan.ColID) bool { return (*s.columns)[id].Type.HasSpellings() }
	if rest.IsEmpty() || !pairsFreely(other, lateral.Left, conds) || slices.ContainsFunc(read.IDs(), hasSpellings) {
		return nil, nil
	}
	return s.sunkWithValuesOf(own, other, read, rest)
}

// pairsFreely reports whether some conditions leave a part of a join paired with much of the rest.
func pairsFreely(part, whole plan.Node, conds conditions) bool {
	rest := whole.Output().Minus(part.Output())
	joining, _ := logical.Partition(conds, func(c *plan.Expr) bool {
		uses := plan.Uses(c)
		return uses.Within(whole.Output()) && uses.Meets(part.Output()) && uses.Meets(rest)
	})
	return logical.IsClosed(part) && len(joining) <= 1 && !slices.ContainsFunc(joining, func(c *plan.Expr) bool {
		return !isInequality(c)
	})
}

func isInequality(e *plan.Expr) bool {
	return slices.ContainsFunc([]string{"<", "<=", ">", ">="}, e.IsCall)
}

// sunkWithValuesOf serves a subquery that reads some columns of the other part, such as the product whose price it
// seeks for each date. It is computed for each distinct value of those, which the other part is then joined on.
func (s *sinking) sunkWithValuesOf(
	lateral *plan.Join, other plan.Node, read, rest plan.ColSet,
) (plan.Node, conditions) {
	shared := logical.Reusable(other)
	values, in := &plan.Aggregate{Input: shared}, standIns{}
	var conds conditions
	for _, id := range read.IDs() {
		value := s.columns.Define((*s.columns)[id].Name, s.columns.Ref(id))
		values.Keys, in[id] = append(values.Keys, value), value.Ref()
		conds = append(conds, plan.Predicate(function.NotDistinct, value.Expr, value.Ref()))
	}
	restate := func(e *plan.Expr) *plan.Expr { return e.Substitute(in) }
	return sunkInto(replaced(lateral.Left, other, shared), nil, rest, func(part plan.Node) plan.Node {
		subquery := logical.MapAllExprs(lateral.Right, restate)
		return lateral.MapExprs(restate).WithInputs(&plan.Join{Left: part, Right: values}, subquery)
	}), conds
}
