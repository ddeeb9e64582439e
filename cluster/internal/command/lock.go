package command

import (
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

type lock struct {
	noParameters
	*ast.Lock
}

func (c lock) Run(ctx context.Context, env *Env) (string, error) {
	if !env.InBlock {
		return "", sqlerr.New(sqlerr.NoActiveTransaction, "LOCK TABLE can only be used in transaction blocks")
	}
	relations, err := env.relations(ctx, c.Names)
	if err != nil {
		return "", err
	}
	catalog, err := env.Store.Catalog(ctx)
	if err != nil {
		return "", err
	}
	var entries []*storage.Entry
	for _, r := range relations {
		if err := c.require(ctx, env, r); err != nil {
			return "", err
		}
		if c.Mode > storage.AccessShare && r.Entry.IsRemote() {
			return "", storage.CheckLocal(r.Entry)
		}
		if r.Entry != nil { // no statement changes the other kinds
			entries = append(entries, r.Entry)
		}
	}
	// A view's lock is on all that it reads too.
	for i := 0; i < len(entries); i++ {
		env.Store.Lock(entries[i], c.Mode)
		for _, read := range entries[i].Reads {
			if e := catalog.Get(read.ID); e.Exists() && !slices.Contains(entries, e) {
				entries = append(entries, e)
			}
		}
	}
	return c.Command(), nil
}

// require wants any one of the privileges that PostgreSQL takes for the mode.
func (c lock) require(ctx context.Context, env *Env, r *storage.Relation) error {
	sufficient := storage.Update + storage.Delete + storage.Truncate
	switch c.Mode {
	case storage.AccessShare:
		sufficient = storage.Select
	case storage.RowExclusive:
		sufficient += storage.Insert
	}
	err := env.Store.Names.RequireUsage(ctx, r)
	if err != nil {
		return err
	}
	for _, p := range sufficient {
		err = env.Store.Names.Require(ctx, r, storage.Privileges(p))
		if err == nil {
			break
		}
	}
	return err
}
