package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file drops, renames and comments on what the catalog has.

// owned returns an object of which the statement's role has the ownership, if it is of the wanted kind.
// The name of a schema or a server is in Schema.
func (d Editor) owned(ctx context.Context, kind catalog.Kind, name catalog.Name) (r *catalog.Relation, err error) {
	switch kind {
	case catalog.Schema:
		r, err = d.names.GetSchema(ctx, name.Schema)
		if name.Schema == catalog.Temporary {
			err = sqlerr.Unsupported("changing the temporary schema")
		}
	case catalog.Function, catalog.Enum, catalog.Server:
		r, err = d.Object(ctx, kind, name)
	default:
		return d.names.Changeable(ctx, kind, name, authz.Ownership)
	}
	if err != nil {
		return nil, err
	}
	return r, d.names.Require(ctx, r, authz.Ownership)
}

// ownedHere is owned for a change to an entry, which a table of another catalog does not have.
func (d Editor) ownedHere(ctx context.Context, kind catalog.Kind, name catalog.Name) (*catalog.Relation, error) {
	r, err := d.owned(ctx, kind, name)
	if err != nil {
		return nil, err
	}
	return r, CheckLocal(r.Entry)
}

// CheckLocal refuses a table of another catalog.
func CheckLocal(e *catalog.Entry) error {
	if !e.IsRemote() {
		return nil
	}
	return sqlerr.Unsupported(`this statement on "%s", which is a table of another catalog,`, e.Name).
		WithHint("It has no keys or comments here, and has the default privileges of its schema.")
}

func isAbsence(err error) bool {
	code := sqlerr.From(err).Code
	return slices.Contains(
		[]sqlerr.Code{
			sqlerr.UndefinedTable, sqlerr.InvalidSchemaName, sqlerr.UndefinedObject, sqlerr.UndefinedFunction,
		},
		code,
	)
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
		case r.Entry.IsRemote():
			if err := d.dropRemote(ctx, r.Entry); err != nil {
				return absent, err
			}
		case r.Entry.Of != "" && r.Entry.Noun() != string(catalog.Index) &&
			(r.Kind == catalog.Index || r.Entry.Series.Column != 0):
			return absent,
				sqlerr.New(sqlerr.DependentObjects, "cannot drop %s %s because its table requires it", kind, name).
					WithHint("Drop the constraint or the column, or make the sequence OWNED BY NONE.")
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
			if !seen[dependent.ID] && !cascade && !seen[dependent.Of] {
				const message = "cannot drop %s %s because other objects depend on it, such as %s %s"
				e := all[i]
				return sqlerr.New(
					sqlerr.DependentObjects, message, e.Noun(), cmp.Or(e.Name, e.Schema), dependent.Noun(),
					dependent.Name,
				).
					WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			}
			if isColumnType(all[i], dependent) && !slices.Contains(named, dependent) &&
				!seen[cmp.Or(c.Find(dependent.Schema, ""), dependent).ID] {
				const message = "cannot drop type %s because a column of table %s has it"
				return sqlerr.New(sqlerr.DependentObjects,
					message, all[i].Name, dependent.Name).WithHint("Drop that column first.")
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
	r, err := d.ownedHere(ctx, kind, name)
	if err != nil {
		return err
	}
	if to.Schema != "" && r.Entry.Of != "" {
		return sqlerr.New(sqlerr.FeatureNotSupported, `"%s" moves only with its table`, name)
	}
	if to.Schema != "" && (to.Schema == catalog.Temporary || r.Schema == catalog.Temporary) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	to = catalog.Name{Schema: cmp.Or(to.Schema, r.Schema), Name: cmp.Or(to.Name, r.Name.Name)}
	to, err = d.qualifyNewHere(ctx, to)
	if err != nil {
		return err
	}
	renamed := *r.Entry
	renamed.Schema, renamed.Name = to.Schema, to.Name
	d.put(&renamed)
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	for _, part := range c.Parts(r.Entry) {
		if part.Schema != to.Schema {
			moved := *part
			moved.Schema = to.Schema
			moved.Name = d.freeName(ctx, &moved, part.Name, "")
			d.put(&moved)
		}
	}
	return nil
}

// Comment sets the comment on an object, or on one of its columns. An empty text removes it.
func (d Editor) Comment(ctx context.Context, kind catalog.Kind, name catalog.Name, column, text string) error {
	r, err := d.ownedHere(ctx, kind, name)
	if err != nil {
		return err
	}
	changed := new(*r.Entry)
	comment := &changed.Comment
	if column != "" {
		var indexes []int
		changed, indexes, err = d.withColumns(ctx, r, column)
		if err != nil {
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
	return slices.DeleteFunc(c.Dependents(table), func(e *catalog.Entry) bool { return e.SQL == "" }), nil
}

// isColumnType picks out the one dependency by which CASCADE would take a whole table, where PostgreSQL takes a column.
func isColumnType(e, dependent *catalog.Entry) bool {
	return e.Kind == catalog.Enum && dependent.Kind == catalog.Table && !dependent.IsMaterialized()
}

// Undrop brings back the table of a name that was dropped last, with its keys and sequences but no foreign key.
func (d Editor) Undrop(ctx context.Context, name catalog.Name) error {
	name, err := d.QualifyNew(ctx, name)
	if err != nil {
		return err
	}
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	var last *catalog.Entry
	for _, e := range c.Durable.All() {
		if e.Kind == catalog.Dropped && e.Schema == name.Schema && e.Name == name.Name &&
			(last == nil || e.Dropped.After(last.Dropped)) {
			last = e
		}
	}
	if last == nil {
		return sqlerr.New(sqlerr.UndefinedTable, `no table "%s" has been dropped, or VACUUM has removed it`, name)
	}
	table := *last
	table.Kind, table.Dropped, table.Parts = catalog.Table, time.Time{}, nil
	// What a materialized view read may be gone.
	table.SQL, table.Reads, table.Uses, table.Unpopulated = "", nil, nil, false
	if c.Get(table.Owner) == nil {
		table.Owner = ""
	}
	if err := d.names.RequireMember(ctx, cmp.Or(table.Owner, authz.Administrator)); err != nil {
		return err
	}
	table.Columns = slices.Clone(table.Columns)
	for i, column := range table.Columns {
		if c.Get(column.Enum) == nil {
			table.Columns[i].Enum = ""
		}
	}
	d.put(&table)
	for _, part := range last.Parts {
		if (part.Rule == nil || part.Rule.Type != catalog.ForeignKey) &&
			!slices.ContainsFunc(part.Uses, func(id string) bool { return c.Get(id) == nil }) {
			restored := *part
			restored.Owner = ""
			if part.Kind == catalog.Sequence {
				restored.Owner = table.Owner
			}
			restored.Name = d.freeName(ctx, &restored, part.Name, "")
			d.put(&restored)
		}
	}
	return nil
}

// CommentOnConstraint is Comment for one of a table's constraints.
func (d Editor) CommentOnConstraint(ctx context.Context, table catalog.Name, name, text string) error {
	r, err := d.ownedHere(ctx, catalog.Table, table)
	if err != nil {
		return err
	}
	e, err := d.FindConstraint(ctx, r.Entry, name)
	if err == nil {
		e = new(*e)
		e.Comment = text
		d.put(e)
	}
	return err
}
