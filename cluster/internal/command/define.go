package command

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file holds the commands that define sequences, types, functions and the ways to other catalogs.

type defineSequence struct {
	noParameters
	*ast.DefineSequence
}

func (c defineSequence) Run(ctx context.Context, env *Env) (string, error) {
	name, editor := storage.Name(c.Name), env.Store.DDL
	if c.Create {
		return c.Command(), env.excuse(c.Optional, editor.CreateSequence(ctx, name, c.Options), sqlerr.DuplicateTable)
	}
	return c.Command(), env.excuse(c.Optional, editor.AlterSequence(ctx, name, c.Options), sqlerr.UndefinedTable)
}

type createEnum struct {
	noParameters
	*ast.CreateEnum
}

func (c createEnum) Run(ctx context.Context, env *Env) (string, error) {
	return c.Command(), env.Store.DDL.CreateEnum(ctx, storage.Name(c.Name), c.Labels)
}

type addLabel struct {
	noParameters
	*ast.AddLabel
}

func (c addLabel) Run(ctx context.Context, env *Env) (string, error) {
	err := env.Store.DDL.AddLabel(ctx, storage.Name(c.Name), c.Label, c.Neighbor, c.After)
	return c.Command(), env.excuse(c.IfNotExists, err, sqlerr.DuplicateObject)
}

type createFunction struct {
	noParameters
	*ast.CreateFunction
}

func (c createFunction) Run(ctx context.Context, env *Env) (string, error) {
	e, err := env.Store.DDL.CreateFunction(ctx, storage.Name(c.Name), c.Routine, c.Replace)
	if checks, _ := env.Setting("check_function_bodies"); err != nil || checks == "off" {
		return c.Command(), err
	}
	// Binding a call checks the body.
	call := ast.Function(0, e.Schema+"."+e.Name)
	for _, p := range e.Routine.Params {
		call.Args = append(call.Args, &ast.Cast{Expr: &ast.Literal{Kind: ast.Null}, Type: p.Type})
	}
	_, err = env.Fields(
		ctx, planner.Statement{Syntax: &ast.Select{From: []ast.Table{&ast.TableFunction{Calls: []ast.Expr{call}}}}},
	)
	return c.Command(), err
}

type createServer struct {
	noParameters
	*ast.CreateServer
}

func (c createServer) Run(ctx context.Context, env *Env) (string, error) {
	err := env.Store.DDL.CreateServer(ctx, c.Name, c.Wrapper, c.Options)
	return c.Command(), env.excuse(c.IfNotExists, err, sqlerr.DuplicateObject)
}

type defineMapping struct {
	noParameters
	*ast.DefineMapping
}

func (c defineMapping) Run(ctx context.Context, env *Env) (string, error) {
	foreseen := sqlerr.UndefinedObject
	if c.Verb == "CREATE" {
		foreseen = sqlerr.DuplicateObject
	}
	return c.Command(),
		env.excuse(c.Optional, env.Store.DDL.DefineMapping(ctx, c.Verb, c.Server, c.Role, c.Options), foreseen)
}

type importSchema struct {
	noParameters
	*ast.ImportSchema
}

func (c importSchema) Run(ctx context.Context, env *Env) (string, error) {
	return c.Command(), env.Store.DDL.ImportSchema(ctx, c.Server, c.Namespace, c.Schema)
}
