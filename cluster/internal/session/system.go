package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/cluster/internal/systable"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file gives statements the system's tables and functions.

// ownSchema holds Zarrow's own system tables.
const ownSchema = "zarrow"

// IsSystemTable reports whether a name is that of a table which a session makes for itself.
func IsSystemTable(name storage.Name) bool {
	if name.Schema == ownSchema {
		return ownTable(name.Name) != nil
	}
	return pgcatalog.Has(name.Schema, name.Name)
}

// Functions implements query.Host.
func (s *Session) Functions(ctx context.Context, name string) ([]*function.Scalar, error) {
	return s.pgCatalog(ctx).Functions(ctx, name)
}

// ownTable returns what makes a table of the schema zarrow, or nil.
func ownTable(name string) func(*Session, context.Context) (*tabular.Table, error) {
	switch name {
	case "tables":
		return (*Session).tables
	case "history":
		return (*Session).history
	case "workers":
		return (*Session).workers
	case "coordinators":
		return (*Session).coordinators
	case "queries":
		return (*Session).queries
	case "stages":
		return (*Session).stages
	default:
		return nil
	}
}

// SystemTable implements query.Host.
func (s *Session) SystemTable(ctx context.Context, name storage.Name) (*tabular.Table, error) {
	if name.Schema != ownSchema {
		return s.pgCatalog(ctx).Table(ctx, name.Schema, name.Name), nil
	}
	if err := s.store.Names.RequireMember(ctx, storage.Everyone); err != nil { // The role may have been dropped.
		return nil, err
	}
	table, err := ownTable(name.Name)(s, ctx)
	if err != nil {
		return nil, err
	}
	table.Schema = ownSchema
	return table, nil
}

// Readable lists the relations that a role may select from.
func Readable(ctx context.Context, store *storage.Transaction, role string) ([]*storage.Relation, error) {
	all, err := store.Names.List(ctx)
	if err != nil {
		return nil, err
	}
	access, err := store.Access(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(r *storage.Relation) bool {
		return r.Kind == storage.Schema || !access.Allows(role, r, storage.Select)
	}), nil
}

type commitRow struct {
	table *storage.Relation
	storage.Commit
}

// commits reads the logs of only those tables that the predicates admit.
func (s *Session) commits(ctx context.Context, predicates []tabular.PruningPredicate) (rows []commitRow, err error) {
	all, err := Readable(ctx, s.store, s.Role())
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		excludes := func(b tabular.PruningPredicate) bool {
			text, isKnown := map[string]string{"schema": r.Schema, "name": r.Name.Name}[b.Field]
			value := types.TextValue(text)
			return !b.Admits(types.Of(types.Text), tabular.Range{Known: isKnown, Min: value, Max: value})
		}
		if slices.ContainsFunc(predicates, excludes) {
			continue
		}
		commits, err := s.store.Names.History(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, c := range commits {
			rows = append(rows, commitRow{r, c})
		}
	}
	return rows, nil
}

func (s *Session) history(ctx context.Context) (*tabular.Table, error) {
	type row = commitRow
	return systable.Lazy("history", func(predicates []tabular.PruningPredicate) ([]row, error) {
		return s.commits(ctx, predicates)
	},
		systable.Text("schema", func(r row) string { return r.table.Schema }),
		systable.Text("name", func(r row) string { return r.table.Name.Name }),
		systable.Number("version", func(r row) int64 { return r.Version }),
		systable.Instant("committed", func(r row) time.Time { return r.Time }),
		systable.Text("role", func(r row) string { return r.Role }),
		systable.Text("operation", func(r row) string { return r.Operation })), nil
}

func (s *Session) tables(ctx context.Context) (*tabular.Table, error) {
	type relation = *storage.Relation
	all, err := Readable(ctx, s.store, s.Role())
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

// Names lists what a person who is typing a text may want to complete: the schemas, the tables, and the columns of
// the tables that the text mentions. What cannot be read is left out.
func (s *Session) Names(ctx context.Context, text string) (names []string) {
	if s.admit(nil) != nil {
		return nil
	}
	defer func() { _ = s.Sync(ctx) }() // Nothing was written.
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return strings.ContainsRune(" \t\n.,;()\"", r)
	})
	all, _ := Readable(ctx, s.store, s.Role())
	for _, r := range all {
		names = append(names, types.QuoteName(r.Schema), types.QuoteName(r.Name.Name))
		if !slices.Contains(words, strings.ToLower(r.Name.Name)) {
			continue
		}
		fields, _ := s.runner("", nil).Fields(ctx, planner.Statement{Syntax: query.SelectFrom(ast.Name(r.Name))})
		for _, f := range fields {
			names = append(names, types.QuoteName(f.Name))
		}
	}
	return names
}
