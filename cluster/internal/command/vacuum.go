package command

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// vacuum tidies each table in a transaction of its own. Statistics are always current, so ANALYZE only checks its
// names.
type vacuum struct {
	noParameters
	*ast.Vacuum
}

func (c vacuum) Run(ctx context.Context, env *Env) (string, error) {
	if !c.AnalyzeOnly && (env.InBlock || env.Store.HasChanges()) {
		return "", sqlerr.New(sqlerr.ActiveTransaction, "VACUUM cannot run inside a transaction block")
	}
	if c.Names == nil && !c.AnalyzeOnly {
		if err := env.Store.Names.RequireMember(ctx, storage.Administrator); err != nil {
			return "", err
		}
	}
	relations, err := env.relations(ctx, c.Names)
	if err != nil || c.AnalyzeOnly {
		return "ANALYZE", err
	}
	// One table must not keep the others from being tidied. If it was asked for by name, its error ends the statement.
	var first error
	for _, r := range relations {
		if r.Kind != storage.Table || r.Entry.IsRemote() { // Another catalog tidies its own.
			continue
		}
		failure := vacuumTable(ctx, env, r.Name)
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case failure != nil && c.Names != nil && first == nil:
			first = failure
		case failure != nil:
			env.Client.Notice(sqlerr.In(failure, `skipping "%s"`, r.Name))
		}
	}
	if c.Names == nil {
		first = env.Warehouse.VacuumWarehouse(ctx, env.Retention)
	}
	return c.Command(), first
}

func vacuumTable(ctx context.Context, env *Env, name storage.Name) error {
	r, err := env.Store.Names.Changeable(ctx, "", name, storage.Ownership)
	if err != nil {
		return err
	}
	target, err := env.Store.Names.Writable(ctx, r.Entry)
	if err != nil {
		return err
	}
	target.Checks, target.Generated = nil, nil
	if target.ChooseSmall() {
		err = env.reinsert(ctx, target, storage.Compaction, query.SelectFrom(ast.Name{}))
	}
	if err == nil {
		err = env.Store.Commit(ctx, storage.Isolation{})
	} else {
		env.Store.Rollback(ctx)
	}
	// Whoever has won a conflict has rewritten those files, and what is garbage stays so.
	if (err != nil && !storage.IsConflict(err)) || name.Schema == storage.Temporary {
		return err
	}
	return env.Warehouse.Vacuum(ctx, target.Entry, env.Retention)
}
