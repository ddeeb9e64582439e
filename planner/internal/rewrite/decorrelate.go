package rewrite

import (
	"maps"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// decorrelate turns each lateral join into an ordinary one, after Neumann and Kemper's "Unnesting Arbitrary Queries":
// the right side is computed once for every distinct value of the outer columns, and joined back on them.
func decorrelate(q *logical.Query) {
	eachOperator(q, func(n plan.Node) plan.Node {
		lateral, ok := n.(*plan.Join)
		if !ok || !lateral.Lateral {
			return n
		}
		j := *lateral
		j.Lateral = false
		outer := logical.Free(j.Right).Intersect(j.Left.Output())
		u := &unnesting{columns: q.Columns, budget: q.Budget, join: &j, outer: outer, carried: map[plan.ColID]bool{}}
		return u.run()
	})
}

// unnesting holds the state while one lateral join is decorrelated.
type unnesting struct {
	columns *plan.Columns
	budget  *logical.Budget
	join    *plan.Join
	outer   plan.ColSet
	// hasDomain is set once the left side is read a second time.
	hasDomain bool
	// carried holds the recursions, by their first columns, that now pass stand-ins from round to round.
	carried map[plan.ColID]bool
}

// maxRepeatedOperators stops a left side that cannot be shared from doubling with each subquery joined to it.
const maxRepeatedOperators = 1000

// standIns maps each outer column to the column that carries its value inside the right side.
type standIns = map[plan.ColID]*plan.Expr

func (u *unnesting) correlated(n plan.Node) bool {
	return logical.Free(n).Meets(u.outer) ||
		(len(u.carried) > 0 && logical.Rounds(n).Meets(plan.SetOf(slices.Collect(maps.Keys(u.carried))...)))
}

// graft returns n with rows in place of the one empty row that it starts from, or nil if it does more than work row by
// row.
func graft(n, rows plan.Node) plan.Node {
	if values, ok := n.(*plan.Values); ok && len(values.Rows) == 1 && values.Cols == nil {
		return rows
	}
	if !n.Properties().RowByRow {
		return nil
	}
	if input := graft(n.Inputs()[0], rows); input != nil {
		return n.WithInputs(input)
	}
	return nil
}

func (u *unnesting) run() plan.Node {
	j := u.join
	if grafted := graft(j.Right, j.Left); grafted != nil && j.Kind == plan.Inner {
		return logical.Filter(grafted, j.Conds)
	}
	if isVolatile(j.Right) && !u.outer.IsEmpty() && logical.IsClosed(j.Left) {
		u.correlateWith("row", &plan.Expr{Op: plan.OpCall, Type: types.Of(types.UUID), Func: "gen_random_uuid"})
	} else if right, conds, ok := u.hoist(j.Right); ok {
		j.Right, j.Conds = right, slices.Concat(j.Conds, conds)
		return j
	}
	for _, id := range u.outer.IDs() {
		if column := u.columns.Ref(id); column.Type.HasSpellings() {
			u.correlateWith("spelling", logical.Cast(column, types.Of(types.Text)))
		}
	}
	var in standIns
	var counts []plan.Def
	if a, ok := j.Right.(*plan.Aggregate); ok && a.Keys == nil && j.Kind == plan.Inner && j.Conds == nil {
		// The left side itself can supply the groups that have no rows, so no domain is needed for them.
		j.Kind = plan.Left
		j.Right, in, counts = u.groupPerValue(a)
	} else {
		j.Right, in = u.push(j.Right)
	}
	for _, id := range u.outer.IDs() {
		// Without a domain every stand-in comes from an equality, which no NULL satisfies.
		j.Conds = append(
			slices.Clip(j.Conds), plan.JoinKey{Left: u.columns.Ref(id), Right: in[id], NullsMatch: u.hasDomain}.Cond(),
		)
	}
	return logical.Project(j, counts)
}

// correlateWith makes the right side run again for each value of an expression, though it does not read that.
func (u *unnesting) correlateWith(name string, e *plan.Expr) {
	def := u.columns.Define(name, e)
	u.join.Left, u.outer = logical.Project(u.join.Left, []plan.Def{def}), u.outer.Union(plan.SetOf(def.ID))
}

func isVolatile(tree plan.Node) (found bool) {
	plan.Walk(tree, func(n plan.Node) { found = found || slices.ContainsFunc(n.Exprs(), (*plan.Expr).IsVolatile) })
	return found
}

// hoist takes the correlated conditions out of n, if they are its only correlation and commute with all above them.
func (u *unnesting) hoist(n plan.Node) (rest plan.Node, conds conditions, ok bool) {
	if !u.correlated(n) {
		return n, nil, true
	}
	// Conditions on a query further out go too. That one's values then need not be paired with these rows.
	offered := n.Output()
	isCorrelated := func(c *plan.Expr) bool { return !plan.Uses(c).Within(offered) }
	inputs, own := n.Inputs(), conditions(nil)
	switch node := n.(type) {
	case *plan.Filter:
		filter := *node
		own, filter.Conds = logical.Partition(node.Conds, isCorrelated)
		n = &filter
	case *plan.Join:
		if node.Kind == plan.Inner {
			join := *node
			own, join.Conds = logical.Partition(node.Conds, isCorrelated)
			n = &join
		} else if node.Kind == plan.Full || u.correlated(node.Right) {
			return nil, nil, false
		}
	case *plan.Project, *plan.Sort, *plan.Unnest:
	default:
		return nil, nil, false
	}
	for i, input := range inputs {
		var below conditions
		inputs[i], below, ok = u.hoist(input)
		if !ok {
			return nil, nil, false
		}
		conds = append(conds, below...)
	}
	return n.WithInputs(inputs...), append(conds, own...), !n.Uses().Meets(u.outer)
}

// push returns n computed for every value of the outer columns, and the columns that now hold those values.
func (u *unnesting) push(n plan.Node) (plan.Node, standIns) {
	u.budget.Spend(logical.BytesPerOperator)
	if !u.correlated(n) {
		domain, in := u.domain()
		return &plan.Join{Left: n, Right: domain}, in
	}
	switch n := n.(type) {
	case *plan.Filter:
		input, conds, in := u.equate(n)
		if in == nil {
			input, in = u.push(n.Input)
		}
		return logical.Filter(input, substitute(conds, in)), in
	case *plan.Project:
		input, in := u.push(n.Input)
		return logical.Project(input, substituteDefs(n.Defs, in)), in
	case *plan.Sort:
		input, in := u.push(n.Input)
		return n.WithInputs(input), in
	case *plan.Limit:
		input, in := u.push(n.Input)
		return logical.LimitPer(input, slices.Concat(u.ids(in), n.Per), logical.OrderOf(n.Input), n.Offset, n.Count), in
	case *plan.Aggregate:
		return u.pushIntoAggregate(n)
	case *plan.Join:
		return u.pushIntoJoin(n)
	case *plan.Unnest:
		input, in := u.push(n.Input)
		return &plan.Unnest{Input: input, Sets: substitute(n.Sets, in), Cols: n.Cols, Ordinal: n.Ordinal}, in
	case *plan.Window:
		return u.pushIntoWindow(n)
	default:
		return u.pushIntoUnion(n)
	}
}

// equate finds, for every outer column, an expression of the filter's input that it must equal.
// Those can stand in for it without a domain. If there is none for some column, in is nil.
func (u *unnesting) equate(f *plan.Filter) (input plan.Node, conds conditions, in standIns) {
	if u.correlated(f.Input) {
		return nil, f.Conds, nil
	}
	keys, conds := plan.SplitKeys(f.Conds, u.outer, f.Input.Output())
	p, in := logical.Projection{Columns: u.columns}, standIns{}
	for _, key := range keys {
		outer, inner := key.Left, key.Right
		exact := inner.Type == outer.Type || (outer.Type.Kind.IsInteger() && inner.Type.Kind < outer.Type.Kind)
		if key.NullsMatch || outer.Op != plan.OpColumn || in[outer.Col] != nil || !exact || inner.MayFail() {
			conds = append(conds, key.Cond())
			continue
		}
		in[outer.Col] = u.columns.Ref(p.Column("", logical.Cast(inner, outer.Type)))
		conds = append(conditions{logical.Not(logical.IsNull(in[outer.Col]))}, conds...)
	}
	if len(in) < len(u.outer.IDs()) {
		return nil, f.Conds, nil
	}
	return logical.Project(f.Input, p.Defs), conds, in
}

// domain returns the distinct values of the outer columns.
func (u *unnesting) domain() (plan.Node, standIns) {
	// The left side is computed once, unless it reads outer columns itself. The aggregate hides its repeated ids.
	if !u.hasDomain {
		u.join.Left = logical.Reusable(u.join.Left)
	}
	u.hasDomain = true
	operators := 0
	plan.Walk(u.join.Left, func(plan.Node) { operators++ })
	if operators > maxRepeatedOperators {
		panic(sqlerr.New(sqlerr.StatementTooComplex,
			"a subquery has too many subqueries that are correlated with several levels"))
	}
	distinct, in := &plan.Aggregate{Input: u.join.Left}, standIns{}
	for _, id := range u.outer.IDs() {
		key := u.columns.Define((*u.columns)[id].Name, u.columns.Ref(id))
		distinct.Keys, in[id] = append(distinct.Keys, key), key.Ref()
	}
	return distinct, in
}

func (u *unnesting) ids(in standIns) []plan.ColID {
	return plan.Uses(logical.Map(u.outer.IDs(), func(id plan.ColID) *plan.Expr { return in[id] })...).IDs()
}

// groupPerValue adds the outer values to an aggregate's keys. If it had none, counts restores,
// after an outer join, the zeros of the values that have no rows.
func (u *unnesting) groupPerValue(a *plan.Aggregate) (grouped plan.Node, in standIns, counts []plan.Def) {
	input, in := u.push(a.Input)
	result := &plan.Aggregate{Input: input, Keys: substituteDefs(a.Keys, in)}
	// The stand-ins get new ids. The aggregate may be an inner subquery's domain, which must hide those that its copy
	// of a tree repeats.
	below, in := in, standIns{}
	for _, id := range u.outer.IDs() {
		key := u.columns.Define((*u.columns)[id].Name, below[id])
		if i := slices.IndexFunc(result.Keys, func(d plan.Def) bool { return d.Expr.Equal(key.Expr) }); i >= 0 {
			key = result.Keys[i]
		} else {
			result.Keys = append(result.Keys, key)
		}
		in[id] = key.Ref()
	}
	for _, call := range a.Calls {
		call.Args = substitute(call.Args, below)
		if a.Keys == nil && call.Func == function.Count {
			original := call.ID
			call.ID = u.columns.Add((*u.columns)[original].Name, call.Type)
			zero := plan.Const(call.Type, types.IntValue(0))
			counts = append(counts, plan.Def{
				ID:   original,
				Expr: &plan.Expr{Op: plan.OpCoalesce, Type: call.Type, Args: conditions{call.Ref(), zero}},
			})
		}
		result.Calls = append(result.Calls, call)
	}
	return result, in, counts
}

func (u *unnesting) pushIntoAggregate(a *plan.Aggregate) (plan.Node, standIns) {
	grouped, in, counts := u.groupPerValue(a)
	if a.Keys != nil {
		return grouped, in
	}
	domain, all := u.domain()
	return logical.Project(&plan.Join{Kind: plan.Left, Left: domain, Right: grouped, Conds: u.agree(all, in)}, counts),
		all
}

func (u *unnesting) pushIntoJoin(original *plan.Join) (plan.Node, standIns) {
	j := *original
	var in, right standIns
	switch {
	case j.Kind != plan.Full && !u.correlated(j.Right):
		j.Left, in = u.push(j.Left)
	case j.Kind == plan.Inner && !u.correlated(j.Left):
		j.Right, in = u.push(j.Right)
	default:
		j.Left, in = u.push(j.Left)
		j.Right, right = u.push(j.Right)
		j.Conds = slices.Concat(j.Conds, u.agree(in, right))
	}
	j.Conds = substitute(j.Conds, in)
	if j.Test != nil {
		j.Test = j.Test.Substitute(in)
	}
	if j.Kind != plan.Full {
		return &j, in
	}
	p, either := logical.Projection{Columns: u.columns}, standIns{}
	for _, id := range u.outer.IDs() {
		either[id] = u.columns.Ref(p.Column(
			"", &plan.Expr{Op: plan.OpCoalesce, Type: in[id].Type, Args: conditions{in[id], right[id]}},
		))
	}
	return logical.Project(&j, p.Defs), either
}

func (u *unnesting) agree(a, b standIns) conditions {
	return logical.Map(u.outer.IDs(), func(id plan.ColID) *plan.Expr {
		return plan.Predicate(function.NotDistinct, a[id], b[id])
	})
}

func substitute(exprs []*plan.Expr, in standIns) []*plan.Expr {
	return logical.Map(exprs, func(e *plan.Expr) *plan.Expr { return e.Substitute(in) })
}

func substituteDefs(defs []plan.Def, in standIns) []plan.Def {
	return logical.Map(defs, func(d plan.Def) plan.Def { return plan.Def{ID: d.ID, Expr: d.Expr.Substitute(in)} })
}
