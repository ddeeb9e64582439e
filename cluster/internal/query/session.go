package query

import (
	"context"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// Session is a Runner as the planner sees it, for one binding.
type Session struct {
	runner *Runner
	budget *planner.Budget
	ctx    context.Context //nolint:containedctx // the statement's
	// Reads notes what each name was found to mean.
	Reads map[storage.Name]*storage.Relation
	// Uses holds the IDs of the functions and types that were found.
	Uses map[string]bool
}

// Session returns what the binder needs, for a binding that makes no plan. Call release when that is done.
func (r *Runner) Session(ctx context.Context) (s Session, release func()) {
	memory := r.Reserve("planning the statement")
	cancelled := func() error { return context.Cause(ctx) }
	return r.session(ctx, &planner.Budget{Cancelled: cancelled, Reserve: memory.Resize}), memory.Release
}

func (r *Runner) session(ctx context.Context, budget *planner.Budget) Session {
	return Session{
		runner: r, ctx: ctx, budget: budget, Reads: map[storage.Name]*storage.Relation{}, Uses: map[string]bool{},
	}
}

func (s Session) Budget() *planner.Budget { return s.budget }

func (s Session) Table(schema, name string) (*tabular.Table, error) {
	names, written := s.runner.Store.Names, storage.Name{Schema: schema, Name: name}
	r, err := names.Find(s.ctx, written)
	if r == nil || err != nil {
		return nil, err
	}
	s.Reads[written] = r
	table, err := names.Open(s.ctx, r)
	if err == nil {
		table, err = s.Complete(table)
	}
	if err == nil {
		table.OID = pgcatalog.OID(r)
	}
	return table, err
}

func (s Session) PastTable(schema, name string, options map[string]string) (*tabular.Table, error) {
	return s.runner.Store.Names.OpenPast(s.ctx, storage.Name{Schema: schema, Name: name}, options)
}

// Complete fills in a system table that storage has opened, and those that a view will read.
func (s Session) Complete(table *tabular.Table) (*tabular.Table, error) {
	if name := (storage.Name{Schema: table.Schema, Name: table.Name}); s.runner.Store.Names.IsSystem(name) {
		return s.runner.Host.SystemTable(s.ctx, name)
	}
	if table.View != nil {
		find := table.View.Table
		table.View.Table = func(schema, name string) (*tabular.Table, error) {
			found, err := find(schema, name)
			if found == nil || err != nil {
				return nil, err
			}
			return s.Complete(found)
		}
	}
	return table, nil
}

func (s Session) objects(kind storage.Kind, name string, path []string) ([]*storage.Entry, error) {
	found, err := s.runner.Store.Names.Objects(s.ctx, kind, name, path)
	for _, e := range found {
		s.Uses[e.ID] = true
	}
	return found, err
}

func (s Session) Routines(name string, path []string) (routines []*tabular.Routine, err error) {
	found, err := s.objects(storage.Function, name, path)
	for _, e := range found {
		routines = append(routines, e.Routine)
	}
	return routines, err
}

func (s Session) Enum(name string, path []string) (types.Type, error) {
	found, err := s.objects(storage.Enum, name, path)
	if found == nil {
		return types.Type{}, err
	}
	return found[0].EnumType(), nil
}

func (s Session) CanRead(format string) bool { return storage.CanRead(format) }

func (s Session) Files(format string, patterns []string, options map[string]string) (*tabular.Table, error) {
	return s.runner.Store.Names.ReadFiles(s.ctx, format, patterns, options)
}

func (s Session) TableNames(schema string) (found []string) {
	names := s.runner.Store.Names
	all, _ := names.List(s.ctx) // they serve only for a hint
	for _, r := range all {
		if r.Schema == schema || (schema == "" && slices.Contains(names.SearchPath, r.Schema)) {
			found = append(found, r.Name.Name)
		}
	}
	return found
}

func (s Session) Schemas() ([]string, error) { return s.runner.Store.Names.Schemas(s.ctx) }

func (s Session) Setting(name string) (string, error) { return s.runner.Setting(name) }

func (s Session) CheckFiles() error {
	return s.runner.Store.Names.RequireMember(s.ctx, storage.ReadFiles)
}

func (s Session) Functions(name string) ([]*function.Scalar, error) {
	return s.runner.Host.Functions(s.ctx, name)
}

func (s Session) Now() time.Time { return s.runner.Began }

// SelectFrom reads some columns of a table, or with none all of them. With no name the table is the statement's Rows.
func SelectFrom(table ast.Name, columns ...string) *ast.Select {
	q := &ast.Select{From: []ast.Table{&ast.Named{Schema: table.Schema, Name: table.Name}}}
	for _, name := range columns {
		q.Targets = append(q.Targets, ast.Target{Expr: &ast.Column{Name: name}})
	}
	if columns == nil {
		q.Targets = []ast.Target{{Expr: &ast.Column{Star: true}}}
	}
	return q
}

// tablesOf lists the names that stand for tables in a statement. Some may be those of its own CTEs.
func tablesOf(statement ast.Statement) (names []storage.Name) {
	ast.Inspect(statement, func(table *ast.Named) {
		name := (storage.Name{Schema: table.Schema, Name: table.Name})
		if name.Name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	})
	return names
}
