package command

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds the commands that serve for any kind of object.

type drop struct {
	noParameters
	*ast.Drop
}

func (c drop) Run(ctx context.Context, env *Env) (string, error) {
	var all []storage.Name
	for _, name := range c.Names {
		all = append(all, storage.Name(name))
		if r, _ := env.Store.Names.Find(ctx, storage.Name(name)); env.InBlock && r != nil && r.Entry.IsRemote() {
			return "", sqlerr.New(sqlerr.ActiveTransaction,
				"dropping a table of another catalog cannot be part of a transaction block")
		}
	}
	absent, err := env.Store.DDL.Drop(ctx, storage.Kind(c.Kind), all, c.IfExists, c.Cascade)
	for _, cause := range absent {
		env.Client.Notice(sqlerr.New(sqlerr.From(cause).Code, "%v, skipping", cause))
	}
	return c.Command(), err
}

type rename struct {
	noParameters
	*ast.Rename
}

func (c rename) Run(ctx context.Context, env *Env) (string, error) {
	err := env.Store.DDL.Rename(ctx, kindOf(c.Kind), storage.Name(c.Name), storage.Name(c.To))
	return c.Command(), env.excuse(c.IfExists, err, sqlerr.UndefinedTable)
}

type comment struct {
	noParameters
	*ast.Comment
}

func (c comment) Run(ctx context.Context, env *Env) (string, error) {
	if c.Kind == string(storage.Constraint) {
		return c.Command(), env.Store.DDL.CommentOnConstraint(ctx, storage.Name(c.Name), c.Column, c.Text)
	}
	return c.Command(), env.Store.DDL.Comment(ctx, storage.Kind(c.Kind), storage.Name(c.Name), c.Column, c.Text)
}

type undrop struct {
	noParameters
	*ast.Undrop
}

func (c undrop) Run(ctx context.Context, env *Env) (string, error) {
	return c.Command(), env.Store.DDL.Undrop(ctx, storage.Name(c.Name))
}
