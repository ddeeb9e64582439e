package session

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/cluster/internal/systable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage"
)

// This file gives statements the system's tables and functions.

// ownSchema holds Zarrow's own system tables.
const ownSchema = "zarrow"

// IsSystemTable reports whether a name is that of a table which a session makes for itself.
func IsSystemTable(name storage.Name) bool {
	if name.Schema == ownSchema {
		return name.Name == "tables" || slices.Contains(driver.SystemTables, name.Name)
	}
	return pgcatalog.Has(name.Schema, name.Name)
}

// Functions implements query.Host.
func (s *Session) Functions(ctx context.Context, name string) ([]*function.Scalar, error) {
	return s.pgCatalog(ctx).Functions(ctx, name)
}

// SystemTable implements query.Host.
func (s *Session) SystemTable(ctx context.Context, name storage.Name) (table *tabular.Table, err error) {
	switch {
	case name.Schema != ownSchema:
		return s.pgCatalog(ctx).Table(ctx, name.Schema, name.Name), nil
	case name.Name == "tables":
		table, err = s.tables(ctx)
	default:
		// A role that has been dropped must not see the queries of a new one with its name.
		err = s.store.Names.RequireMember(ctx, storage.Everyone)
		seesAll := s.store.Names.RequireMember(ctx, storage.Administrator) == nil
		table = s.engine.Driver.SystemTable(name.Name, driver.Viewer{Role: s.Role(), SeesAll: seesAll, Session: s.PID()})
	}
	if err != nil {
		return nil, err
	}
	table.Schema = ownSchema
	return table, nil
}

func (s *Session) tables(ctx context.Context) (*tabular.Table, error) {
	type relation = *storage.Relation
	all, err := s.store.Names.List(ctx)
	if err != nil {
		return nil, err
	}
	access, err := s.store.Access(ctx)
	if err != nil {
		return nil, err
	}
	isHidden := func(r relation) bool { return r.Kind == storage.Schema || !access.Allows(s.Role(), r, storage.Select) }
	return systable.New("tables", slices.DeleteFunc(all, isHidden),
		systable.Text("schema", func(r relation) string { return r.Schema }),
		systable.Text("name", func(r relation) string { return r.Name.Name }),
		systable.Text("kind", func(r relation) string { return string(r.Kind) }),
		systable.Text("location", func(r relation) string { return r.Location }),
		systable.Text("comment", func(r relation) string { return r.Comment("") })), nil
}
