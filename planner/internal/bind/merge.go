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
	ids = append(
		ids,
		b.columns.Add("changed", plan.Boolean),
		b.columns.Add("dropped", plan.Boolean),
		b.columns.Add("action", textType),
	)
	for _, f := range b.given.Fields {
		ids = append(ids, b.columns.Add("old", f.Type))
	}
	half := func(node plan.Node, values []*plan.Expr) plan.Node {
		defs := make([]plan.Def, len(ids))
		for i, id := range ids {
			defs[i] = plan.Def{ID: id, Expr: null(b.columns.Ref(id).Type)} // An inserted row has no old values.
			if i < len(values) {
				defs[i].Expr = values[i]
			}
		}
		return logical.Project(node, defs)
	}
	rows := half(b.newMerging(s, sink, outer).unmatched(s.Unmatched))
	if s.Matched != nil || s.Orphaned != nil {
		rows = &plan.Union{
			Branches: []plan.Node{half(b.newMerging(s, sink, outer).matched(s.Matched, s.Orphaned)), rows}, Cols: ids,
		}
	}
	all := logical.Map(ids, b.columns.Ref)
	return b.write(rows, sink, written{all[:width], all[width+3:], all[width+2], ids[width], ids[width+1]})
}

func (b *binder) newMerging(s *ast.Merge, sink *tabular.Sink, outer *scope) merging {
	m := merging{binder: b, sink: sink, outer: outer}
	b.volatile = false
	m.target, m.source = b.table(updated(s.Table), outer, nil), b.table(s.Source, outer, nil)
	checkDistinctTables(m.target.columns, m.source.columns)
	m.both = b.clause("MERGE conditions", outer.with(slices.Concat(m.target.columns, m.source.columns)))
	m.on = m.both.condition(s.On, "JOIN/ON").Split(plan.OpAnd)
	if b.volatile { // the halves must agree on what matches
		refuse(0, "a volatile function in the source or the join condition of MERGE")
	}
	return m
}

// chooseAction adds each row's action to input, and keeps the rows that have one.
func (c *clause) chooseAction(input plan.Node, actions []ast.Action) (plan.Node, *plan.Expr) {
	action := c.columns.Define("action", c.firstAction(actions, 1))
	return logical.Filter(logical.Project(c.attach(input), []plan.Def{action}), []*plan.Expr{isAction(action.Ref())}),
		action.Ref()
}

// firstAction gives the number of the first action that applies. They count from first.
func (c *clause) firstAction(actions []ast.Action, first int) *plan.Expr {
	chosen := bigint(0)
	for i, a := range slices.Backward(actions) {
		number := bigint(int64(first + i))
		if a.Verb == ast.DoNothing {
			number = bigint(0)
		}
		if a.Condition == nil {
			chosen = number
		} else {
			chosen = logical.Choose(c.condition(a.Condition, "WHEN"), number, chosen)
		}
	}
	return chosen
}

func isAction(number *plan.Expr) *plan.Expr { return plan.Predicate(">", number, bigint(0)) }

// matched joins each of the table's rows to the one source row, if any, that changes it.
func (m merging) matched(actions, orphaned []ast.Action) (plan.Node, []*plan.Expr) {
	matches := logical.Filter(m.both.attach(m.source.node), m.on)
	var acting plan.Node
	var action *plan.Expr
	if orphaned == nil {
		acting, action = m.both.chooseAction(matches, actions)
	} else { // The matches that have no action count too, since they keep a row from being an orphan.
		def := m.columns.Define("action", m.both.firstAction(actions, 1))
		acting = logical.Project(m.both.attach(matches), []plan.Def{def})
		action = logical.Choose(isAction(def.Ref()), def.Ref(), null(def.Expr.Type))
	}
	all := m.newCall(function.Count, types.Of(types.Int8))
	count, first := m.newCall(function.Count, all.Type, action), m.newCall(function.AnyValue, action.Type, action)
	partner := &plan.Aggregate{Input: acting, Calls: []plan.AggCall{all, count, first}}
	columns := slices.Clone(m.source.columns)
	for i, c := range columns {
		value := c.expr
		if orphaned != nil {
			value = logical.Choose(logical.IsNull(action), null(value.Type), value)
		}
		call := m.newCall(function.AnyValue, value.Type, value)
		partner.Calls, columns[i].expr = append(partner.Calls, call), call.Ref()
	}
	only := &plan.Expr{
		Op: plan.OpCall, Type: first.Type, Func: function.OnlyMatch, Args: []*plan.Expr{first.Ref(), count.Ref()},
	}
	alone := m.clause("UPDATE", m.outer.with(m.target.columns))
	taken := m.columns.Define("action", logical.Choose(
		isAction(all.Ref()), logical.Coalesce(only, bigint(0)), alone.firstAction(orphaned, len(actions)+1),
	))
	node := logical.Project(
		alone.attach(&plan.Join{Left: m.target.node, Right: partner, Lateral: true}), []plan.Def{taken},
	)

	paired := m.clause("UPDATE", m.outer.with(slices.Concat(m.target.columns, columns)))
	old := logical.Map(m.target.columns, func(col column) *plan.Expr { return col.expr })
	values, dropped := slices.Clone(old[:len(m.sink.Fields)]), plan.False
	for i, a := range slices.Concat(actions, orphaned) {
		c, applies := paired, plan.Predicate("=", taken.Ref(), bigint(int64(i+1)))
		if i >= len(actions) {
			c = alone
		}
		if a.Verb == ast.DoDelete {
			dropped = plan.Or(dropped, applies)
		}
		for j, index := range targetOrdinals(m.sink, append([]string{}, a.Columns...), sqlerr.SyntaxError) {
			m.checkAssignable(m.sink, index, a.Values[j], ast.NoOverriding)
			values[index] = logical.Choose(applies, c.assigned(a.Values[j], m.sink.Fields[index]), values[index])
		}
	}
	done := logical.Choose(dropped, text(tabular.Deleted), text(tabular.Updated))
	return alone.attach(paired.attach(node)),
		slices.Concat(values, []*plan.Expr{isAction(taken.Ref()), dropped, done}, old)
}

// unmatched makes a row of each source row that has no match and is to be inserted.
func (m merging) unmatched(actions []ast.Action) (plan.Node, []*plan.Expr) {
	c := m.clause("VALUES", m.outer.with(m.source.columns))
	hasMatch := c.mark(&plan.Join{Right: logical.Filter(m.both.attach(m.target.node), m.on)})
	node, action := c.chooseAction(
		logical.Filter(c.attach(m.source.node), []*plan.Expr{logical.Not(hasMatch)}), actions,
	)
	values := logical.Map(m.sink.Fields, func(f tabular.Field) *plan.Expr { return null(f.Type) })
	for i, a := range actions {
		if a.Verb != ast.DoInsert {
			continue
		}
		indexes, row := targetOrdinals(m.sink, a.Columns, sqlerr.DuplicateColumn), make([]*plan.Expr, len(values))
		checkWidth(len(a.Values), indexes, a.Columns)
		for j, value := range a.Values {
			m.checkAssignable(m.sink, indexes[j], value, m.overriding)
			row[indexes[j]] = c.assigned(value, m.sink.Fields[indexes[j]])
		}
		for index, value := range m.withDefaults(row, m.sink) {
			values[index] = logical.Choose(plan.Predicate("=", action, bigint(int64(i+1))), value, values[index])
		}
	}
	return c.attach(node), append(values, plan.True, plan.False, text(tabular.Inserted))
}
