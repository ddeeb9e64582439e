package storage

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file finds relations by their names.

func (t *Transaction) relation(e *catalog.Entry) *Relation {
	r := &Relation{Name: Name{e.Schema, e.Name}, Kind: e.Kind, entry: e}
	if e.Kind == Table {
		r.Location = t.folder(e)
	}
	return r
}

// Find returns nil if there is no such relation.
func (t *Transaction) Find(ctx context.Context, name Name) (*Relation, error) {
	schemas := []string{name.Schema}
	if name.Schema == "" {
		schemas = slices.Concat([]string{Temporary, "pg_catalog"}, t.session.SearchPath())
	}
	for _, schema := range schemas {
		if r, err := t.findIn(ctx, Name{schema, name.Name}); r != nil || err != nil {
			return r, err
		}
	}
	return nil, nil
}

// findIn prefers a table that was created to a file that has since taken its name.
func (t *Transaction) findIn(ctx context.Context, name Name) (*Relation, error) {
	if table, err := t.session.SystemTable(ctx, name.Schema, name.Name); table != nil || err != nil {
		return &Relation{Name: name, Kind: System, system: table}, err
	}
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	if e := t.find(name.Schema, name.Name); e != nil && e.Kind != Schema {
		return t.relation(e), nil
	}
	if name.Schema != catalog.Public {
		return nil, nil
	}
	path, err := t.catalog.findSource(ctx, name.Name)
	if path == "" {
		return nil, err
	}
	return &Relation{Name: name, Kind: Source, Location: path}, nil
}

// Get is Find for a relation that must exist.
func (t *Transaction) Get(ctx context.Context, name Name) (*Relation, error) {
	r, err := t.Find(ctx, name)
	if r == nil && err == nil {
		err = sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name)
	}
	return r, err
}

// List returns the schemas, as relations with no name, and all the tables and views in them.
func (t *Transaction) List(ctx context.Context) (all []*Relation, err error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	for _, e := range slices.Concat(t.durable.All(), t.temporary.All()) {
		if e.Kind != catalog.Dropped && e.Kind != catalog.Role {
			all = append(all, t.relation(e))
		}
	}
	sources, err := t.catalog.sources(ctx)
	seen := map[string]bool{}
	for _, s := range sources {
		if t.durable.Find(catalog.Public, s.name) == nil && !seen[s.name] {
			all, seen[s.name] = append(all, &Relation{Name: Name{catalog.Public, s.name}, Kind: Source, Location: s.path}), true
		}
	}
	return all, err
}
