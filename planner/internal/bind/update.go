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

// assignedValues lists what an UPDATE assigns, with NULL for DEFAULT.
func assignedValues(s *ast.Update) []ast.Target {
	return logical.Map(s.Set, func(t ast.Target) ast.Target {
		if _, ok := t.Expr.(*ast.Default); ok {
			t.Expr = &ast.Literal{Kind: ast.Null}
		}
		return t
	})
}

func (b *binder) filesToUpdate(s *ast.Update) relation {
	b.given = b.given.WithVirtual(tabular.FileField)
	q := &ast.Select{
		With: s.With, From: append([]ast.Table{updated(s.Table)}, s.From...), Where: s.Where,
		Targets: append(
			[]ast.Target{{Expr: &ast.Column{Name: tabular.FileField.Source}, Alias: "file"}}, assignedValues(s)...,
		),
	}
	r := b.openQuery(q, nil)
	if b.volatile { // the second plan may choose other rows
		q.From, q.Where, q.Targets = q.From[:1], nil, q.Targets[:1]
		r = b.query(q, nil)
	}
	path, matches := r.columns[0], b.newCall(function.Count, types.Of(types.Int8))
	files := &plan.Aggregate{
		Input: r.node, Keys: []plan.Def{{ID: path.expr.Col, Expr: path.expr}}, Calls: []plan.AggCall{matches},
	}
	return relation{node: files, columns: []column{path, {name: "matches", expr: matches.Ref()}}}
}

// updated refers to the given rows by the name of the statement's table.
func updated(table *ast.Named) *ast.Named { return &ast.Named{Alias: table.Alias} }

func (b *binder) update(s *ast.Update, sink *tabular.Sink) relation {
	outer := b.with(s.With, nil)
	r := b.table(updated(s.Table), outer, nil)
	c := b.clause(s.Command(), outer.with(r.columns))
	node, matches, partner := r.node, plan.True, relation{}
	if s.From != nil {
		one := &ast.Literal{Kind: ast.Number, Text: "1"}
		partner = b.openQuery(
			&ast.Select{
				Targets: append(assignedValues(s), ast.Target{Expr: one}), From: s.From, Where: s.Where, Limit: one,
			},
			c.scope,
		)
		node = &plan.Join{Kind: plan.Left, Left: node, Right: partner.node, Lateral: true}
		matches = logical.Not(logical.IsNull(partner.columns[len(s.Set)].expr))
	} else if s.Where != nil {
		matches = logical.Choose(c.condition(s.Where, "WHERE"), plan.True, plan.False)
	}
	changed := b.columns.Define("changed", matches)
	node = logical.Project(c.attach(node), []plan.Def{changed})
	old := logical.Map(r.columns, func(col column) *plan.Expr { return col.expr })
	values := slices.Clone(old[:len(sink.Fields)])
	indexes := targetOrdinals(sink, append([]string{}, logical.Map(s.Set,
		func(t ast.Target) string {
			return t.Alias
		})...), sqlerr.SyntaxError)
	for i, index := range indexes {
		var value *plan.Expr
		b.checkAssignable(sink, index, s.Set[i].Expr, ast.NoOverriding)
		if _, isDefault := s.Set[i].Expr.(*ast.Default); isDefault || s.From == nil {
			value = c.assigned(s.Set[i].Expr, sink.Fields[index])
		} else {
			value = b.assign(partner.columns[i].value(), sink.Fields[index], s.Set[i].Expr.Pos())
		}
		values[index] = logical.Choose(changed.Ref(), value, values[index])
	}
	if s.Set == nil {
		return b.write(node, sink, written{values, old, text(tabular.Deleted), changed.ID, changed.ID})
	}
	return b.write(c.attach(node), sink, written{values, old, text(tabular.Updated), changed.ID, 0})
}
