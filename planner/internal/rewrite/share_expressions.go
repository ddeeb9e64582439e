package rewrite

import (
	"maps"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// ShareExpressions is common subexpression elimination. A costly expression that stands in several places is computed
// in the lowest operator that needs it for every row, and those above read it as a column. It runs after the joins have
// been ordered, since a projection would hide a scan's conditions from that search.
func ShareExpressions(q *logical.Query) {
	q.Rewrite(func(root plan.Node) plan.Node {
		s := &sharing{columns: q.Columns}
		plan.Walk(root, func(n plan.Node) {
			q.Budget.Spend(0)
			for _, e := range n.Exprs() {
				s.count(e)
			}
		})
		if !s.anyRepeats {
			return root
		}
		root, _ = s.share(root)
		return root
	})
}

// costly is an expression that is worth computing only once.
type costly struct {
	*plan.Expr
	uses int
}

type sharing struct {
	columns    *plan.Columns
	known      []*costly
	index      logical.Index[*costly]
	anyRepeats bool
}

// computed holds the columns in which an operator offers costly expressions.
type computed map[*costly]*plan.Expr

// isCostly takes that of any function that reads or builds a string, but for a comparison.
func isCostly(e *plan.Expr) bool {
	if e.Op != plan.OpCall && e.Op != plan.OpCast {
		return false
	}
	isString := func(e *plan.Expr) bool { return e.Op != plan.OpConst && e.Type.Layout() == types.Bytes }
	isPlain := function.Comparisons[e.Func] != 0 || e.IsCall(function.IsNull) || e.IsCall(function.NotDistinct)
	if isPlain || (!isString(e) && !slices.ContainsFunc(e.Args, isString)) {
		return false
	}
	const largest = 500 // Larger ones are not compared, so that the time to plan grows in step with the statement.
	isSubject := func(e *plan.Expr) bool { return e.Op == plan.OpSubject }
	return e.Size(largest) <= largest && !e.Any(isSubject) && !plan.Uses(e).IsEmpty() && !e.IsVolatile()
}

// find returns nil for an expression that is not costly or has not been counted.
func (s *sharing) find(e *plan.Expr) *costly {
	if !isCostly(e) {
		return nil
	}
	i := s.index.Find(s.known, &costly{Expr: e}, func(c *costly) bool { return c.Equal(e) })
	if i < 0 {
		return nil
	}
	return s.known[i]
}

// count looks inside a costly expression only once, since its parts are shared with it.
func (s *sharing) count(e *plan.Expr) {
	if e.Op == plan.OpTry { // It is a copy of a condition that stands further up.
		return
	}
	if c := s.find(e); c != nil {
		c.uses++
		s.anyRepeats = true
		return
	}
	if isCostly(e) {
		s.known = append(s.known, &costly{Expr: e, uses: 1})
	}
	for _, arg := range e.Args {
		s.count(arg)
	}
}

// replace reads from columns what has been computed.
func (s *sharing) replace(e *plan.Expr, have computed) *plan.Expr {
	if len(have) == 0 {
		return e
	}
	if column := have[s.find(e)]; column != nil {
		return column
	}
	return e.MapArgs(func(arg *plan.Expr) *plan.Expr { return s.replace(arg, have) })
}

// missing lists, with the inner ones first, the repeated expressions that e computes for every row and that are not
// yet in have. What only some rows reach could fail on the others.
func (s *sharing) missing(e *plan.Expr, have computed) (found []*costly) {
	c := s.find(e)
	if have[c] != nil || e.Op == plan.OpTry {
		return nil
	}
	reached := e.Args
	if e.Op != plan.OpCall && len(reached) > 1 {
		reached = reached[:1]
	}
	for _, arg := range reached {
		found = append(found, s.missing(arg, have)...)
	}
	if c != nil && c.uses > 1 {
		found = append(found, c)
	}
	return found
}

// provide computes over an input what some expressions are missing, and adds that to have.
func (s *sharing) provide(input plan.Node, have computed, exprs ...*plan.Expr) plan.Node {
	var defs []plan.Def
	for _, e := range exprs {
		for _, c := range s.missing(e, have) {
			if have[c] != nil {
				continue
			}
			def := s.columns.Define(logical.Label(s.columns.Format(c.Expr)), s.replace(c.Expr, have))
			if plan.Uses(def.Expr).Meets(plan.Defined(defs)) {
				input, defs = logical.Project(input, defs), nil
			}
			defs, have[c] = append(defs, def), def.Ref()
		}
	}
	return logical.Project(input, defs)
}

// share rewrites a tree, and returns what its rows then carry. The caller may add to that.
func (s *sharing) share(n plan.Node) (plan.Node, computed) {
	switch n := n.(type) {
	case *plan.Scan:
		return s.shareScan(n)
	case *plan.Filter:
		input, have := s.share(n.Input)
		return s.shareFilter(input, have, n.Conds), have
	case *plan.Join:
		return s.shareJoin(n)
	case *plan.Project, *plan.Aggregate, *plan.Sort, *plan.Limit, *plan.Window, *plan.Unnest:
		return s.shareUnary(n)
	default:
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			input, _ = s.share(input)
			return input
		}), computed{}
	}
}

func (s *sharing) shareUnary(n plan.Node) (plan.Node, computed) {
	input, have := s.share(n.Inputs()[0])
	_, isProject := n.(*plan.Project)
	_, isAggregate := n.(*plan.Aggregate)
	if isProject || isAggregate {
		input = s.provide(input, have, n.Exprs()...)
	}
	n = n.WithInputs(input).MapExprs(func(e *plan.Expr) *plan.Expr { return s.replace(e, have) })
	if isAggregate {
		return n, computed{}
	}
	return n, have
}

// shareScan takes out the conditions whose parts are wanted again, and any after them that could fail without them.
func (s *sharing) shareScan(n *plan.Scan) (plan.Node, computed) {
	scan, have := *n, computed{}
	var above conditions
	scan.Filters = nil
	for _, cond := range n.Filters {
		if s.missing(cond, have) != nil || (above != nil && cond.MayFail()) {
			above = append(above, cond)
		} else {
			scan.Filters = append(scan.Filters, cond)
		}
	}
	if above == nil {
		return n, have
	}
	return s.shareFilter(&scan, have, above), have
}

// shareFilter computes nothing for the rows that an earlier condition drops.
func (s *sharing) shareFilter(input plan.Node, have computed, conds conditions) plan.Node {
	var pending conditions
	for _, cond := range conds {
		if s.missing(cond, have) != nil {
			input, pending = s.provide(logical.Filter(input, pending), have, cond), nil
		}
		pending = append(pending, s.replace(cond, have))
	}
	return logical.Filter(input, pending)
}

func (s *sharing) shareJoin(n *plan.Join) (plan.Node, computed) {
	leftKeys, rightKeys := n.KeyExprs()
	left, have := s.share(n.Left)
	right, onRight := s.share(n.Right)
	left, right = s.provide(left, have, leftKeys...), s.provide(right, onRight, rightKeys...)
	maps.Copy(have, onRight)
	join := n.WithInputs(left, right).MapExprs(func(e *plan.Expr) *plan.Expr { return s.replace(e, have) })
	maps.DeleteFunc(have, func(c *costly, _ *plan.Expr) bool {
		side, isPadded := n.Left, n.Kind.KeepsUnmatchedRight()
		if onRight[c] != nil {
			side, isPadded = n.Right, n.Kind.KeepsUnmatchedLeft()
		}
		isHidden := onRight[c] != nil && !n.Kind.ShowsRight()
		return isHidden || (isPadded && !isNullWith(c.Expr, side.Output()))
	})
	return join, have
}
