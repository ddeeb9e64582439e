package storage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file drops, renames and comments on what the catalog has.

// withDependents returns some entries, and after them all that cannot exist without them.
func (t *Transaction) withDependents(entries []*catalog.Entry) []*catalog.Entry {
	others := slices.DeleteFunc(slices.Concat(t.durable.All(), t.temporary.All()), func(e *catalog.Entry) bool { return slices.Contains(entries, e) })
	for i := 0; i < len(entries); i++ {
		others = slices.DeleteFunc(others, func(e *catalog.Entry) bool {
			depends := e.DependsOn(entries[i])
			if depends {
				entries = append(entries, e)
			}
			return depends
		})
	}
	return entries
}

// owned returns the entry of an object that a statement may change, if it is of the wanted kind. The name of a schema is in Schema.
func (t *Transaction) owned(ctx context.Context, kind Kind, name Name) (*catalog.Entry, error) {
	if kind != Schema {
		return t.changeable(ctx, kind, name, Ownership)
	}
	r, err := t.GetSchema(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	return r.entry, t.require(t.session.Role(), r, Ownership)
}

func (t *Transaction) changeable(ctx context.Context, kind Kind, name Name, needed Privileges) (*catalog.Entry, error) {
	r, err := t.Get(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case r.Kind == System:
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system table`, name)
	case r.Kind == Source:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is read from a data folder, and cannot be changed`, name).
			WithHint("CREATE TABLE … AS makes a copy that can.")
	case kind != "" && r.Kind != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, name, kind)
	default:
		return r.entry, t.requireWithin(r, needed)
	}
}

// isAbsence reports whether an error says that a schema or relation does not exist.
func isAbsence(err error) bool {
	return err != nil && (sqlerr.From(err).Code == sqlerr.UndefinedTable || sqlerr.From(err).Code == sqlerr.InvalidSchemaName)
}

// Drop removes objects of one kind. The files of a table stay until VACUUM, for the queries that are still reading them.
func (t *Transaction) Drop(ctx context.Context, kind Kind, names []Name, ifExists, cascade bool) error {
	var named []*catalog.Entry
	for _, name := range names {
		switch e, err := t.owned(ctx, kind, name); {
		case ifExists && isAbsence(err):
			t.session.Notice(sqlerr.New(sqlerr.From(err).Code, "%v, skipping", err))
		case err != nil:
			return err
		case e.ID == catalog.Public:
			return sqlerr.Unsupported("dropping the schema public, which holds the data folders' tables,")
		default:
			named = append(named, e)
		}
	}
	all := t.withDependents(named)
	if len(all) > len(named) && !cascade {
		return sqlerr.New(sqlerr.DependentObjects, `cannot drop %s %s because other objects depend on it, such as %s %s`,
			kind, cmp.Or(named[0].Name, named[0].Schema), all[len(named)].Kind, all[len(named)].Name).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	var durable, temporary catalog.Change
	for _, e := range all {
		switch {
		case e.Schema == Temporary:
			temporary.Delete = append(temporary.Delete, e.ID)
		case e.Kind == Table && t.base.Get(e.ID) != nil:
			durable.Put = append(durable.Put, &catalog.Entry{ID: e.ID, Kind: catalog.Dropped, Folder: e.Folder, Dropped: time.Now()})
			t.catalog.forgetLog(t.folder(e))
		default:
			durable.Delete = append(durable.Delete, e.ID)
		}
	}
	if t.temporary = t.temporary.With(temporary); durable.Put == nil && durable.Delete == nil {
		return nil
	}
	return t.change(catalog.Public, durable)
}

// DropTemporary removes all of the session's own tables and views.
func (t *Transaction) DropTemporary(ctx context.Context) error {
	err := t.begin(ctx)
	t.temporary = catalog.NewState(Temporary)
	return err
}

// Rename gives a table or view another name, or moves it to another schema. What is empty in to stays. kind may be empty.
func (t *Transaction) Rename(ctx context.Context, kind Kind, name, to Name) error {
	e, err := t.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	if to.Schema != "" && (to.Schema == Temporary || e.Schema == Temporary) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	if to, err = t.Place(ctx, Name{cmp.Or(to.Schema, e.Schema), cmp.Or(to.Name, e.Name)}); err != nil {
		return err
	}
	renamed := *e
	renamed.Schema, renamed.Name = to.Schema, to.Name
	return t.put(&renamed)
}

// Comment sets the comment on an object, or on one of its columns. An empty text removes it.
func (t *Transaction) Comment(ctx context.Context, kind Kind, name Name, column, text string) error {
	e, err := t.owned(ctx, kind, name)
	if err != nil {
		return err
	}
	if column != "" {
		fields, err := t.Fields(ctx, t.relation(e))
		if err != nil {
			return err
		}
		place, err := tabular.FindField(fields, e.Name, column)
		if err != nil {
			return err
		}
		column = fields[place].Name
	}
	if e.Comments[column] == text { // so that a transaction which has written to the table can still commit
		return nil
	}
	commented := *e
	commented.Comments = cloned(e.Comments)
	if commented.Comments[column] = text; text == "" {
		delete(commented.Comments, column)
	}
	return t.put(&commented)
}
