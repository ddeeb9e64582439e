package postgres

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file holds the statements that PostgreSQL's grammar takes, and that only Zarrow gives a meaning.

// parseOwn lowers a query that is part of this program, and whose positions would mean nothing to a user.
func parseOwn(sql string) ast.Statement {
	tree, err := pg.Parse(sql)
	if err != nil {
		panic(err)
	}
	return statement(tree.Stmts[0].Stmt)
}

const showTables = `select table_name::text as name from information_schema.tables
	where table_schema = any (current_schemas(false)) order by 1`

// callProcedure knows only zarrow.restore. With a version it overwrites a table, and without one it brings back
// a table that has been dropped.
func callProcedure(call *pg.FuncCall) ast.Statement {
	position := at(call.Location)
	if name := catalogName(call.Funcname); name != "zarrow.restore" || len(call.Args) < 1 || len(call.Args) > 2 {
		const message = "procedure %s with %d arguments does not exist"
		panic(sqlerr.New(sqlerr.UndefinedFunction, message, name, len(call.Args)).At(position.Pos()))
	}
	written := call.Args[0].GetAConst().GetSval().GetSval()
	tree, err := pg.Parse("comment on table " + written + " is null")
	if err != nil || len(tree.Stmts) != 1 {
		panic(sqlerr.New(sqlerr.InvalidParameterValue,
			"zarrow.restore takes a table's name, as a string").At(position.Pos()))
	}
	table := objectName(tree.Stmts[0].Stmt.GetCommentStmt().Object)
	if len(call.Args) == 1 {
		return &ast.Undrop{Name: table}
	}
	version := &ast.NamedArg{At: position, Name: "version", Value: expr(call.Args[1])}
	return &ast.Insert{Table: table, Overwrite: true, Restores: true, Overriding: ast.Verbatim, Query: &ast.Select{
		Targets: []ast.Target{{Expr: &ast.Column{Star: true}}},
		From:    []ast.Table{&ast.Named{Schema: table.Schema, Name: table.Name, Pos: position.Pos(), AsOf: version}},
	}}
}
