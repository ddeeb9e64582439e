package bind

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// merging is one half of a MERGE: the table's rows as it leaves them, or the rows that it adds.
// In either, a row's action is a number that counts the WHEN clauses from 1, and is 0 if nothing is to be done.
type merging struct {
	*binder
	sink           *tabular.Sink
	outer          *scope
	target, source relation
	// both sees the columns of the two, and has bound on.
	both *clause
	on   []*plan.Expr
}

// merge writes the two halves. With no action for a matched row, the table's files stay and the first is not needed.
func (b *binder) merge(s *ast.Merge, sink *tabular.Sink) relation {
	outer, width := b.with(s.With, nil), len(sink.Fields)
	ids := logical.Map(sink.Fields, func(f tabular.Field) plan.ColID { return b.columns.Add(f.Name, f.Type) })
	ids = append(ids, b.columns.Add("changed", plan.Boolean), b.columns.Add("dropped", plan.Boolean))
	half := func(node plan.Node, values []*plan.Expr) plan.Node {
		defs := make([]plan.Def, len(values))
		for i, value := range values {
			defs[i] = plan.Def{ID: ids[i], Expr: value}
		}
		return logical.Project(node, defs)
	}
	rows := half(b.newMerging(s, sink, outer).unmatched(s.Unmatched))
	if s.Matched != nil {
		rows = &plan.Union{Branches: []plan.Node{half(b.newMerging(s, sink, outer).matched(s.Matched)), rows}, Cols: ids}
	}
	return b.write(rows, sink, logical.Map(ids[:width], b.columns.Ref), ids[width], ids[width+1])
}

func (b *binder) newMerging(s *ast.Merge, sink *tabular.Sink, outer *scope) merging {
	m := merging{binder: b, sink: sink, outer: outer}
	b.volatile = false
	m.target, m.source = b.table(updated(s.Table), outer, nil), b.table(s.Source, outer, nil)
	checkDistinctTables(m.target.columns, m.source.columns)
	m.both = b.clause("MERGE conditions", outer.with(slices.Concat(m.target.columns, m.source.columns)))
	if m.on = m.both.condition(s.On, "JOIN/ON").Split(plan.OpAnd); b.volatile { // the halves must agree on what matches
		refuse(0, "a volatile function in the source or the join condition of MERGE")
	}
	return m
}

// chooseAction adds each row's action to input, and keeps the rows that have one.
func (c *clause) chooseAction(input plan.Node, actions []ast.Action) (plan.Node, *plan.Expr) {
	chosen := bigint(0)
	for i, a := range slices.Backward(actions) {
		number := bigint(int64(i + 1))
		if a.Verb == ast.DoNothing {
			number = bigint(0)
		}
		if a.Condition == nil {
			chosen = number
		} else {
			chosen = choose(c.condition(a.Condition, "WHEN"), number, chosen)
		}
	}
	action := c.columns.Define("action", chosen)
	return logical.Filter(logical.Project(c.attach(input), []plan.Def{action}), []*plan.Expr{isAction(action.Ref())}), action.Ref()
}

func isAction(number *plan.Expr) *plan.Expr { return plan.Predicate(">", number, bigint(0)) }

// matched joins each of the table's rows to the one source row, if any, that changes it.
func (m merging) matched(actions []ast.Action) (plan.Node, []*plan.Expr) {
	acting, action := m.both.chooseAction(logical.Filter(m.both.attach(m.source.node), m.on), actions)
	count, first := m.newCall(function.Count, types.Of(types.Int8)), m.newCall(function.AnyValue, action.Type, action)
	partner, columns := &plan.Aggregate{Input: acting, Calls: []plan.AggCall{count, first}}, slices.Clone(m.source.columns)
	for i, c := range columns {
		call := m.newCall(function.AnyValue, c.expr.Type, c.expr)
		partner.Calls, columns[i].expr = append(partner.Calls, call), call.Ref()
	}
	only := &plan.Expr{Op: plan.OpCall, Type: first.Type, Func: function.OnlyMatch, Args: []*plan.Expr{first.Ref(), count.Ref()}}
	taken := m.columns.Define("action", coalesce(only, bigint(0)))
	node := logical.Project(&plan.Join{Left: m.target.node, Right: partner, Lateral: true}, []plan.Def{taken})

	c := m.clause("UPDATE", m.outer.with(slices.Concat(m.target.columns, columns)))
	values, dropped := logical.Map(m.target.columns, func(col column) *plan.Expr { return col.expr }), plan.False
	for i, a := range actions {
		applies := plan.Predicate("=", taken.Ref(), bigint(int64(i+1)))
		if a.Verb == ast.DoDelete {
			dropped = plan.Or(dropped, applies)
		}
		for j, place := range targetPlaces(m.sink, append([]string{}, a.Columns...), sqlerr.SyntaxError) {
			values[place] = choose(applies, c.assigned(a.Values[j], m.sink.Fields[place]), values[place])
		}
	}
	return c.attach(node), append(values, isAction(taken.Ref()), dropped)
}

// unmatched makes a row of each source row that has no match and is to be inserted.
func (m merging) unmatched(actions []ast.Action) (plan.Node, []*plan.Expr) {
	c := m.clause("VALUES", m.outer.with(m.source.columns))
	hasMatch := c.mark(&plan.Join{Right: logical.Filter(m.both.attach(m.target.node), m.on)})
	node, action := c.chooseAction(logical.Filter(c.attach(m.source.node), []*plan.Expr{logical.Not(hasMatch)}), actions)
	values := logical.Map(m.sink.Fields, func(f tabular.Field) *plan.Expr { return null(f.Type) })
	for i, a := range actions {
		if a.Verb != ast.DoInsert {
			continue
		}
		places, row := targetPlaces(m.sink, a.Columns, sqlerr.DuplicateColumn), make([]*plan.Expr, len(values))
		checkWidth(len(a.Values), places, a.Columns)
		for j, value := range a.Values {
			row[places[j]] = c.assigned(value, m.sink.Fields[places[j]])
		}
		for place, value := range m.withDefaults(row, m.sink) {
			values[place] = choose(plan.Predicate("=", action, bigint(int64(i+1))), value, values[place])
		}
	}
	return c.attach(node), append(values, plan.True, plan.False)
}
