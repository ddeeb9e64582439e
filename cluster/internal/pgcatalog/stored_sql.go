package pgcatalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// This file shows stored SQL so that it means the same on the session's search path, whatever has been renamed since.

// respelling qualifies the functions and types that an entry uses.
func (c *Catalog) respelling(e *storage.Entry) parser.Respelling {
	return parser.Respelling{Object: func(kind, name string) []string {
		for _, id := range e.Uses {
			o := c.byID[id]
			if o != nil && string(o.Kind) == kind && o.Name.Name == name && !slices.Contains(c.path, o.Schema) &&
				!function.IsScalar(name) {
				return []string{o.Schema, name}
			}
		}
		return nil
	}}
}

// expression returns an entry's stored expression as the catalog shows it.
func (c *Catalog) expression(e *storage.Entry, sql string) string {
	if len(e.Uses) == 0 {
		return sql
	}
	return parser.RespellExpr(sql, c.respelling(e))
}

// queryOf returns a view's query as the catalog shows it.
func (c *Catalog) queryOf(view *object) string {
	e := view.Entry
	if e == nil || e.Dialect != string(parser.Postgres) {
		return view.definition()
	}
	r := c.respelling(e)
	r.Table = func(name ast.Name) string {
		for i, read := range e.Reads {
			if o := c.byID[view.Reads()[i]]; o != nil && read.Schema == name.Schema && read.Name == name.Name {
				return c.asItWas(o, read.Columns, read.ColumnIDs)
			}
		}
		return ""
	}
	sql := parser.Respell(e.SQL, r)
	var shown []string
	for _, column := range e.Columns {
		shown = append(shown, types.QuoteName(column.Name))
	}
	isRenamed := slices.ContainsFunc(e.Columns, func(column storage.Column) bool {
		return cmp.Or(column.Origin, column.Name) != column.Name
	})
	if isRenamed {
		return fmt.Sprintf("SELECT * FROM (%s) %s(%s)", sql, types.QuoteName(e.Name), strings.Join(shown, ", "))
	}
	return sql
}

// asItWas returns a relation as an entry of FROM that has the columns which it once had, under their names of that
// time.
func (c *Catalog) asItWas(o *object, names []string, ids []int32) string {
	if ids == nil {
		return c.qualified(o)
	}
	fields := c.fieldsOf(c.ctx, o)
	if slices.EqualFunc(fields, names, func(f tabular.Field, name string) bool { return f.Name == name }) {
		return c.qualified(o)
	}
	columns := make([]string, len(ids))
	for i, id := range ids {
		now := storage.FieldName(fields, id)
		columns[i] = either(now == "", "NULL", types.QuoteName(now)) + " AS " + types.QuoteName(names[i])
	}
	return "(SELECT " + strings.Join(columns, ", ") + " FROM " + c.qualified(o) + ") x"
}
