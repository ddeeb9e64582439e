package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file drops, renames and comments on what the catalog has.

// owned returns an object of which the statement's role has the ownership, if it is of the wanted kind.
// The name of a schema is in Schema.
func (d Editor) owned(ctx context.Context, kind catalog.Kind, name catalog.Name) (*catalog.Relation, error) {
	if kind != catalog.Schema {
		return d.names.Changeable(ctx, kind, name, authz.Ownership)
	}
	schema, err := d.names.GetSchema(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	if name.Schema == catalog.Temporary {
		return nil, sqlerr.Unsupported("changing the temporary schema")
	}
	return schema, d.names.Require(ctx, schema, authz.Ownership)
}

func isAbsence(err error) bool {
	code := sqlerr.From(err).Code
	return code == sqlerr.UndefinedTable || code == sqlerr.InvalidSchemaName
}

// Drop removes objects of one kind. With ifExists it passes over those that are absent, and returns their errors.
func (d Editor) Drop(
	ctx context.Context, kind catalog.Kind, names []catalog.Name, ifExists, cascade bool,
) (absent []error, err error) {
	var named []*catalog.Entry
	for _, name := range names {
		switch r, err := d.owned(ctx, kind, name); {
		case err != nil && ifExists && isAbsence(err):
			absent = append(absent, err)
		case err != nil:
			return absent, err
		case r.Entry.ID == catalog.Public:
			return absent, sqlerr.Unsupported("dropping the schema public, which holds the data folders' tables,")
		case !slices.Contains(named, r.Entry):
			named = append(named, r.Entry)
		}
	}
	return absent, d.DropEntries(ctx, named, cascade)
}

// DropEntries removes some entries, and with cascade all that cannot exist without them.
func (d Editor) DropEntries(ctx context.Context, named []*catalog.Entry, cascade bool) error {
	c, err := d.names.Transaction.Catalog(ctx)
	if err != nil {
		return err
	}
	all, seen := slices.Clone(named), map[string]bool{}
	for _, e := range named {
		seen[e.ID] = true
	}
	for i := 0; i < len(all); i++ {
		for _, dependent := range c.Dependents(all[i]) {
			if !seen[dependent.ID] && !cascade {
				const message = "cannot drop %s %s because other objects depend on it, such as %s %s"
				e := all[i]
				return sqlerr.New(sqlerr.DependentObjects, message, e.Kind, cmp.Or(e.Name, e.Schema), dependent.Kind, dependent.Name).
					WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			}
			if !seen[dependent.ID] {
				all, seen[dependent.ID] = append(all, dependent), true
			}
		}
	}
	for _, e := range all {
		d.names.Transaction.Delete(e)
	}
	return nil
}

// DropTemporary removes all of the session's own tables and views.
func (d Editor) DropTemporary(ctx context.Context) error {
	c, err := d.names.Transaction.Catalog(ctx)
	if err != nil {
		return err
	}
	return d.DropEntries(ctx, c.Dependents(c.Find(catalog.Temporary, "")), true)
}

// Rename gives a table or view another name, or moves it to another schema.
// What is empty in to stays. kind may be empty.
func (d Editor) Rename(ctx context.Context, kind catalog.Kind, name, to catalog.Name) error {
	r, err := d.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	if to.Schema != "" && (to.Schema == catalog.Temporary || r.Schema == catalog.Temporary) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	to, err = d.Place(ctx, catalog.Name{Schema: cmp.Or(to.Schema, r.Schema), Name: cmp.Or(to.Name, r.Name.Name)})
	if err != nil {
		return err
	}
	renamed := *r.Entry
	renamed.Schema, renamed.Name = to.Schema, to.Name
	d.put(&renamed)
	return nil
}

// Comment sets the comment on an object, or on one of its columns. An empty text removes it.
func (d Editor) Comment(ctx context.Context, kind catalog.Kind, name catalog.Name, column, text string) error {
	r, err := d.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	changed := new(*r.Entry)
	comment := &changed.Comment
	if column != "" {
		var indexes []int
		if changed, indexes, err = d.withColumns(ctx, r, column); err != nil {
			return err
		}
		comment = &changed.Columns[indexes[0]].Comment
	}
	if *comment != text { // tools restate comments with every run, which should conflict with no one
		*comment = text
		d.put(changed)
	}
	return nil
}

// withColumns returns a copy of an entry that records all its columns, and the indexes there of some of them.
func (d Editor) withColumns(ctx context.Context, r *catalog.Relation, names ...string) (*catalog.Entry, []int, error) {
	fields, err := d.names.Fields(ctx, r)
	indexes := make([]int, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		indexes[i], err = tabular.FindField(fields, r.Name.Name, names[i])
	}
	return r.Entry.WithColumns(fields, fields), indexes, err
}

// Views lists those that read a table, for a statement that drops or retypes one of its columns.
// The commit fails if another view has come to read it meanwhile.
func (d Editor) Views(ctx context.Context, table *catalog.Entry) ([]*catalog.Entry, error) {
	c, err := d.names.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	d.names.Transaction.Assume(func(snapshot, head *catalog.State) string {
		for _, view := range head.Dependents(table) {
			if old := snapshot.Get(view.ID); old == nil || old.Revision != view.Revision {
				return fmt.Sprintf(`made view "%s" read table "%s"`, view.Name, table.Name)
			}
		}
		return ""
	})
	return c.Dependents(table), nil
}
