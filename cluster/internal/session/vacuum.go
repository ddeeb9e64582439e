package session

import (
	"context"
	"time"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// vacuum tidies each table in a transaction of its own. Statistics are always current, so ANALYZE only checks its names.
func (w writing) vacuum(ctx context.Context, s *ast.Vacuum) (tag string, err error) {
	if !s.AnalyzeOnly && (w.status != Idle || w.store.HasChanges()) {
		return "", sqlerr.New(sqlerr.ActiveTransaction, "VACUUM cannot run inside a transaction block")
	}
	if s.Names == nil && !s.AnalyzeOnly {
		if err := w.store.RequireMember(ctx, w.Role(), storage.Administrator); err != nil {
			return "", err
		}
	}
	relations, err := w.relations(ctx, s.Names)
	if err != nil || s.AnalyzeOnly {
		return "ANALYZE", err
	}
	for _, r := range relations {
		if r.Kind == storage.Table {
			if err := w.vacuumTable(ctx, r.Name); err != nil {
				return "", err
			}
		}
	}
	if s.Names == nil {
		err = w.engine.Catalog.SweepWarehouse(ctx, w.cutoff())
	}
	return s.Command(), err
}

func (w writing) cutoff() time.Time { return time.Now().Add(-w.current.duration("vacuum_retention")) }

// relations finds the named relations, or with no names all.
func (s *Session) relations(ctx context.Context, names []ast.Name) (found []*storage.Relation, err error) {
	if names == nil {
		return s.store.List(ctx)
	}
	for _, name := range names {
		r, err := s.store.Get(ctx, storage.Name(name))
		if found = append(found, r); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (w writing) vacuumTable(ctx context.Context, name storage.Name) error {
	target, err := w.store.Target(ctx, name, storage.Ownership)
	if err != nil {
		return err
	}
	if target.ChooseSmall(); target.HasChosen() {
		if err := w.reinsert(ctx, target, storage.Compaction, &ast.Insert{Query: selectFrom(ast.Name{})}); err != nil {
			return err
		}
	}
	if err := w.store.Commit(ctx); err != nil {
		return err
	}
	return w.engine.Catalog.Sweep(ctx, target, w.cutoff())
}

// reinsert replaces the chosen files by what an INSERT makes of their rows.
func (w writing) reinsert(ctx context.Context, target *storage.Target, operation string, s *ast.Insert) error {
	rows, err := target.Chosen(ctx)
	if err == nil {
		_, err = w.rewrite(ctx, target, operation, s, rows)
	}
	return err
}
