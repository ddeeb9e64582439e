package postgres

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/zarrowdb/zarrow/internal/ast"
)

// This file changes the names in SQL that the catalog has stored.

// Respelling says what is to stand for each name. Any of its functions may be nil.
type Respelling struct {
	Column func(name string) string
	// Object takes the name of a "function" or a "type", with its schema if that is stated.
	Object func(kind, name string) []string
	// Table returns an entry of FROM, without an alias, or "" to leave it as it is.
	Table func(name ast.Name) string
}

// Respell returns a query with other names. One that cannot be parsed stays as it is.
func Respell(sql string, r Respelling) string {
	tree, err := pg.Parse(sql)
	if err != nil || len(tree.Stmts) != 1 {
		return sql
	}
	r.walk(tree.Stmts[0].Stmt.ProtoReflect(), nil)
	text, err := pg.Deparse(tree)
	if err != nil {
		return sql
	}
	return text
}

// walk takes the names of the CTEs that are in sight.
func (r Respelling) walk(m protoreflect.Message, ctes []string) {
	switch n := m.Interface().(type) {
	case *pg.Node:
		if table := n.GetRangeVar(); table != nil {
			if r.Table != nil && (table.Schemaname != "" || !slices.Contains(ctes, table.Relname)) {
				r.table(n, table)
			}
			return
		}
	case *pg.SelectStmt:
		ctes = r.with(n.WithClause, ctes)
	case *pg.WithClause:
		return
	case *pg.ColumnRef:
		if last := n.Fields[len(n.Fields)-1].GetString_(); last != nil && r.Column != nil {
			last.Sval = r.Column(last.Sval)
		}
	case *pg.FuncCall:
		n.Funcname = r.object("function", n.Funcname)
	case *pg.TypeName:
		n.Names = r.object("type", n.Names)
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				r.walk(value.List().Get(i).Message(), ctes)
			}
		default:
			r.walk(value.Message(), ctes)
		}
		return true
	})
}

// with returns the names that are in sight after a clause.
func (r Respelling) with(w *pg.WithClause, outer []string) []string {
	names := slices.Concat(outer, each(w.GetCtes(), func(n *pg.Node) string { return n.GetCommonTableExpr().Ctename }))
	for i, n := range w.GetCtes() {
		if w.Recursive {
			r.walk(n.ProtoReflect(), names)
		} else {
			r.walk(n.ProtoReflect(), names[:len(outer)+i])
		}
	}
	return names
}

func (r Respelling) object(kind string, name []*pg.Node) []*pg.Node {
	if r.Object == nil {
		return name
	}
	var respelled []*pg.Node
	for _, part := range r.Object(kind, catalogName(name)) {
		respelled = append(respelled, pg.MakeStrNode(part))
	}
	if respelled == nil {
		return name
	}
	return respelled
}

func (r Respelling) table(n *pg.Node, old *pg.RangeVar) {
	tree, err := pg.Parse("select from " + r.Table(ast.Name{Schema: old.Schemaname, Name: old.Relname}))
	if err != nil {
		return
	}
	n.Node = tree.Stmts[0].Stmt.GetSelectStmt().FromClause[0].Node
	alias := cmp.Or(old.Alias, &pg.Alias{Aliasname: old.Relname})
	if derived := n.GetRangeSubselect(); derived != nil {
		derived.Alias = alias
	} else if table := n.GetRangeVar(); old.Alias != nil || table.Relname != old.Relname {
		table.Alias = alias
	}
}
