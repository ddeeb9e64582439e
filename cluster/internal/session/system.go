package session

import (
	"context"
	"slices"
	"time"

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
		return name.Name == "tables" || name.Name == "history" || slices.Contains(driver.SystemTables, name.Name)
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
	case name.Name == "history":
		table, err = s.history(ctx)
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

// readable lists the relations that the session's role may select from.
func (s *Session) readable(ctx context.Context) ([]*storage.Relation, error) {
	all, err := s.store.Names.List(ctx)
	if err != nil {
		return nil, err
	}
	access, err := s.store.Access(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(r *storage.Relation) bool {
		return r.Kind == storage.Schema || !access.Allows(s.Role(), r, storage.Select)
	}), nil
}

func (s *Session) history(ctx context.Context) (*tabular.Table, error) {
	type entry struct {
		table *storage.Relation
		storage.Commit
	}
	all, err := s.readable(ctx)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, r := range all {
		commits, err := s.store.Names.History(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, c := range commits {
			entries = append(entries, entry{r, c})
		}
	}
	return systable.New("history", entries,
		systable.Text("schema", func(e entry) string { return e.table.Schema }),
		systable.Text("name", func(e entry) string { return e.table.Name.Name }),
		systable.Number("version", func(e entry) int64 { return e.Version }),
		systable.Instant("committed", func(e entry) time.Time { return e.Time }),
		systable.Text("role", func(e entry) string { return e.Role }),
		systable.Text("operation", func(e entry) string { return e.Operation })), nil
}

func (s *Session) tables(ctx context.Context) (*tabular.Table, error) {
	type relation = *storage.Relation
	all, err := s.readable(ctx)
	if err != nil {
		return nil, err
	}
	return systable.New("tables", all,
		systable.Text("schema", func(r relation) string { return r.Schema }),
		systable.Text("name", func(r relation) string { return r.Name.Name }),
		systable.Text("kind", func(r relation) string { return string(r.Kind) }),
		systable.Text("location", func(r relation) string { return r.Location }),
		systable.Text("comment", func(r relation) string { return r.Comment("") })), nil
}
