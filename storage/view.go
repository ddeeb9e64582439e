package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// ViewDefinition is a view's query, and what was found when it was bound.
type ViewDefinition struct {
	SQL, Dialect string
	// Fields have in Source the query's own name for any that the view renames.
	Fields []tabular.Field
	// Reads is by the names in the query.
	Reads map[Name]*Relation
}

// CreateView makes a view, which is temporary if anything that it reads is.
func (t *Transaction) CreateView(ctx context.Context, name Name, v ViewDefinition, replace bool) error {
	e := &catalog.Entry{ID: uuid.NewString(), Kind: View, SQL: v.SQL, Dialect: v.Dialect}
	for _, f := range v.Fields {
		if slices.ContainsFunc(e.Columns, func(c catalog.Column) bool { return c.Name == f.Name }) {
			return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, f.Name)
		}
		e.Columns = append(e.Columns, catalog.Column{Name: f.Name, Type: f.Type.String(), Origin: f.Source})
	}
	for _, written := range slices.SortedFunc(maps.Keys(v.Reads), func(a, b Name) int { return strings.Compare(a.String(), b.String()) }) {
		read, err := t.record(ctx, written, v.Reads[written])
		if e.Reads = append(e.Reads, read); err != nil {
			return err
		}
		if v.Reads[written].Schema == Temporary {
			if name.Schema = cmp.Or(name.Schema, Temporary); name.Schema != Temporary {
				return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
			}
		}
	}
	name, err := t.Place(ctx, name)
	if e.Schema, e.Name = name.Schema, name.Name; err != nil && replace && sqlerr.From(err).Code == sqlerr.DuplicateTable {
		err = t.succeed(e, t.find(name.Schema, name.Name))
	} else if err == nil {
		err = t.adopt(e)
	}
	if err != nil {
		return err
	}
	return t.put(e)
}

func (t *Transaction) record(ctx context.Context, written Name, r *Relation) (catalog.Read, error) {
	read := catalog.Read{Schema: written.Schema, Name: written.Name}
	if r.entry == nil {
		read.In = r.Schema
		return read, nil
	}
	fields, err := t.Fields(ctx, r)
	for _, f := range fields {
		read.Columns = append(read.Columns, f.Name)
	}
	read.ID = r.entry.ID
	return read, err
}

// succeed lets a view take the place of another, if the views that read that one stay right.
func (t *Transaction) succeed(e, old *catalog.Entry) error {
	if old == nil || old.Kind != View {
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a view`, e.Name)
	}
	if err := t.require(t.session.Role(), t.relation(old), Ownership); err != nil {
		return err
	}
	if len(e.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, c := range old.Columns {
		before, _ := types.ParseType(c.Type)
		if after, _ := types.ParseType(e.Columns[i].Type); c.Name != e.Columns[i].Name || before.Kind != after.Kind {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change name or data type of view column "%s"`, c.Name)
		}
	}
	if e.ID, e.Comments, e.Owner, e.Grants = old.ID, old.Comments, old.Owner, old.Grants; slices.ContainsFunc(t.withDependents([]*catalog.Entry{old}), e.DependsOn) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, `view "%s" would depend on itself`, e.Name)
	}
	return nil
}
