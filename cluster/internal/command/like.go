package command

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file carries out the LIKE clauses of CREATE TABLE.

// newColumn is a column as a statement defines it, or else as another table has it.
type newColumn struct {
	ast.ColumnDef
	field tabular.Field
}

// withLikes returns all of a new table's columns, the constraints that are not part of those, and their comments.
func (c createTable) withLikes(
	ctx context.Context, env *Env,
) (columns []newColumn, constraints []ast.Constraint, comments map[string]string, _ error) {
	for _, def := range c.Columns {
		columns = append(columns, newColumn{ColumnDef: def})
	}
	constraints, comments = slices.Clone(c.Constraints), map[string]string{}
	for _, like := range slices.Backward(c.Likes) {
		resolver := env.Store.Names
		source, err := resolver.Get(ctx, storage.Name(like.Table))
		if err != nil {
			return nil, nil, nil, err
		}
		fields, err := env.Fields(ctx, planner.Statement{Syntax: query.SelectFrom(like.Table)})
		if err == nil && source.Kind == storage.Table {
			fields, err = resolver.Fields(ctx, source)
		}
		if err != nil {
			return nil, nil, nil, err
		}
		var parts []*storage.Entry
		if catalog, _ := env.Store.Catalog(ctx); source.Kind == storage.Table { // The transaction has begun.
			parts = catalog.Parts(source.Entry)
		}
		for i, f := range fields {
			columns = slices.Insert(columns, like.Before+i, copiedColumn(like, f, parts))
			if like.Comments && source.Comment(f.Name) != "" {
				comments[f.Name] = source.Comment(f.Name)
			}
		}
		for _, part := range parts {
			if copied, ok := copiedConstraint(like, fields, part); ok {
				constraints = append(constraints, copied)
			}
		}
	}
	return columns, constraints, comments, nil
}

func copiedColumn(like ast.Like, f tabular.Field, parts []*storage.Entry) newColumn {
	column := newColumn{ColumnDef: ast.ColumnDef{Name: f.Name}, field: storable(f)}
	column.field.NotNull = f.NotNull
	if like.Defaults {
		column.field.Default = f.Default
	}
	for _, part := range parts {
		s := part.Series
		if s == nil || s.Column != f.ID || s.Identity == "" {
			continue
		}
		column.field.Default = ""
		if like.Identity {
			column.Type.Name, column.Identity = f.Type.Short(), s.Identity
			column.Sequence = ast.SequenceOptions{
				Start: &s.Start, Increment: &s.Increment, Cycle: &s.Cycle,
				Min: &ast.OptionalNumber{Value: &s.Min}, Max: &ast.OptionalNumber{Value: &s.Max},
			}
		}
	}
	return column
}

func copiedConstraint(like ast.Like, fields []tabular.Field, part *storage.Entry) (c ast.Constraint, isCopied bool) {
	r := part.Rule
	switch {
	case r == nil:
		return c, false
	case r.Type == storage.Check:
		c.Name, isCopied = part.Name, like.Constraints
	case r.Type == storage.Generation:
		isCopied = like.Generated
	default:
		isCopied = like.Indexes && part.Kind == storage.Index
	}
	c.Type = string(r.Type)
	c.SQL = r.SQL
	c.Method = r.Method
	c.NullsEqual = r.NullsEqual
	c.Deferrable = r.Deferrable
	c.Deferred = r.Deferred
	for _, k := range r.Keys {
		c.Keys = append(c.Keys, ast.Key{Column: storage.FieldName(fields, k.Column), SQL: k.SQL, Options: k.Options})
	}
	for _, id := range r.Included {
		c.Included = append(c.Included, storage.FieldName(fields, id))
	}
	return c, isCopied
}
