package ddl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// ViewDefinition is a view's query, and what was found when it was bound.
type ViewDefinition struct {
	SQL, Dialect string
	// Fields have in Source the query's own name for any that the view renames.
	Fields []tabular.Field
	// Reads is by the names in the query.
	Reads map[catalog.Name]*catalog.Relation
	// Uses holds the IDs of its functions and types.
	Uses map[string]bool
}

// CreateView makes a view, which is temporary if anything that it reads is.
func (d Editor) CreateView(ctx context.Context, name catalog.Name, v ViewDefinition, replace bool) error {
	columns, err := viewColumns(v.Fields)
	if err != nil {
		return err
	}
	for _, r := range v.Reads {
		if r.Schema == catalog.Temporary {
			name.Schema = cmp.Or(name.Schema, catalog.Temporary)
			if name.Schema != catalog.Temporary {
				return sqlerr.New(sqlerr.InvalidTableDefinition,
					"cannot create temporary relation in non-temporary schema")
			}
		}
	}
	var e *catalog.Entry
	name, err = d.qualifyNewHere(ctx, name)
	switch {
	case err == nil:
		e, err = d.newEntry(ctx, catalog.View, name)
	case replace && sqlerr.From(err).Code == sqlerr.DuplicateTable:
		e, err = d.successor(ctx, name, columns)
	}
	if err == nil {
		err = d.setQuery(ctx, e, v)
	}
	if err != nil {
		return err
	}
	e.Columns = columns
	d.put(e)
	c, err := d.names.Transaction.Catalog(ctx)
	if err == nil && (c.Durable.IsInCycle(e) || c.Temporary.IsInCycle(e)) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, `view "%s" would depend on itself`, e.Name)
	}
	return err
}

// setQuery records a view's query in its new entry, with all that its names mean now.
func (d Editor) setQuery(ctx context.Context, e *catalog.Entry, v ViewDefinition) error {
	e.SQL, e.Dialect, e.Reads = v.SQL, v.Dialect, nil
	e.Uses, e.Path = slices.Sorted(maps.Keys(v.Uses)), d.names.SearchPath
	inOrder := func(a, b catalog.Name) int { return strings.Compare(a.String(), b.String()) }
	for _, written := range slices.SortedFunc(maps.Keys(v.Reads), inOrder) {
		read, err := d.record(ctx, written, v.Reads[written])
		if err != nil {
			return err
		}
		e.Reads = append(e.Reads, read)
	}
	return nil
}

func viewColumns(fields []tabular.Field) (columns []catalog.Column, err error) {
	for _, f := range fields {
		if slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Name == f.Name }) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, f.Name)
		}
		columns = append(columns, catalog.Column{
			Name: f.Name, Type: f.Type.WithoutEnum().String(), Enum: f.Type.EnumID(), Origin: f.Source,
		})
	}
	return columns, nil
}

// record notes what a name means now. The commit fails if the columns of a table that it means have changed.
func (d Editor) record(ctx context.Context, written catalog.Name, r *catalog.Relation) (catalog.Read, error) {
	read := catalog.Read{Schema: written.Schema, Name: written.Name}
	if r.Entry == nil || r.Entry.IsRemote() {
		read.In = r.Schema
		return read, nil
	}
	fields, err := d.names.Fields(ctx, r)
	for _, f := range fields {
		read.Columns, read.ColumnIDs = append(read.Columns, f.Name), append(read.ColumnIDs, f.ID)
	}
	read.ID = r.Entry.ID
	if r.Kind == catalog.Table {
		d.names.Transaction.Assume(func(snapshot, head *catalog.State) string {
			return transaction.Redefinition(read.ID, snapshot, head)
		})
	}
	return read, err
}

// successor returns the entry of a view that takes the place of another, if the views that read that one stay right.
// The new columns get the old ones' IDs, comments and grants.
func (d Editor) successor(ctx context.Context, name catalog.Name, columns []catalog.Column) (*catalog.Entry, error) {
	old, err := d.names.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if old.Kind != catalog.View {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a view`, name.Name)
	}
	if err := d.names.Require(ctx, old, authz.Ownership); err != nil {
		return nil, err
	}
	if len(columns) < len(old.Entry.Columns) {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, c := range old.Entry.Columns {
		before, _ := types.ParseType(c.Type)
		after, _ := types.ParseType(columns[i].Type)
		if c.Name != columns[i].Name || before.Kind != after.Kind {
			return nil,
				sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change name or data type of view column "%s"`, c.Name)
		}
		columns[i].ID, columns[i].Comment, columns[i].Grants = c.ID, c.Comment, c.Grants
	}
	e := *old.Entry
	e.Revision++
	return &e, nil
}
