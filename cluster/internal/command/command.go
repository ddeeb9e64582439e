// Package command carries out the statements that change a table, the catalog or a file. Each is a type of its own.
package command

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// Command is one statement.
type Command interface {
	// Describe returns the part of it that can have parameters. That has no Syntax if there is none.
	Describe(ctx context.Context, env *Env) (planner.Statement, error)
	// Run does its work within the transaction, and returns the command tag.
	Run(ctx context.Context, env *Env) (tag string, err error)
}

// Returner is a Command that may have a RETURNING clause.
type Returner interface {
	// Returning returns that as a query. It has no Syntax if there is none.
	Returning(ctx context.Context, env *Env) (planner.Statement, error)
}

// For returns a statement's command.
func For(statement ast.Write) (Command, error) {
	switch s := statement.(type) {
	case *ast.Insert:
		return insert{s}, nil
	case *ast.Update:
		return update{s}, nil
	case *ast.Merge:
		return merge{s}, nil
	case *ast.Truncate:
		return truncate{Truncate: s}, nil
	case *ast.Copy:
		return copyRows{Copy: s}, nil
	case *ast.Lock:
		return lock{Lock: s}, nil
	case *ast.Vacuum:
		return vacuum{Vacuum: s}, nil
	case *ast.Refresh:
		return refresh{Refresh: s}, nil
	case *ast.SetConstraints:
		return setConstraints{SetConstraints: s}, nil
	case *ast.DefineRole:
		return defineRole{DefineRole: s}, nil
	case *ast.DropRole:
		return dropRole{DropRole: s}, nil
	case *ast.Membership:
		return membership{Membership: s}, nil
	case *ast.SetOwner:
		return setOwner{SetOwner: s}, nil
	case *ast.Grant:
		return grant{Grant: s}, nil
	default:
		return forDefinition(statement)
	}
}

// forDefinition is For for the statements that define objects.
func forDefinition(statement ast.Write) (Command, error) {
	switch s := statement.(type) {
	case *ast.CreateSchema:
		return createSchema{CreateSchema: s}, nil
	case *ast.CreateTable:
		return createTable{s}, nil
	case *ast.CreateView:
		return createView{CreateView: s}, nil
	case *ast.AlterTable:
		return alterTable{AlterTable: s}, nil
	case *ast.Drop:
		return drop{Drop: s}, nil
	case *ast.Rename:
		return rename{Rename: s}, nil
	case *ast.Comment:
		return comment{Comment: s}, nil
	case *ast.CreateIndex:
		return createIndex{CreateIndex: s}, nil
	case *ast.DefineSequence:
		return defineSequence{DefineSequence: s}, nil
	case *ast.CreateEnum:
		return createEnum{CreateEnum: s}, nil
	case *ast.AddLabel:
		return addLabel{AddLabel: s}, nil
	case *ast.CreateFunction:
		return createFunction{CreateFunction: s}, nil
	case *ast.Undrop:
		return undrop{Undrop: s}, nil
	case *ast.CreateServer:
		return createServer{CreateServer: s}, nil
	case *ast.DefineMapping:
		return defineMapping{DefineMapping: s}, nil
	case *ast.ImportSchema:
		return importSchema{ImportSchema: s}, nil
	default:
		return nil, sqlerr.Unsupported("%s", statement.Command())
	}
}

// noParameters is the Describe of a command that can have none.
type noParameters struct{}

func (noParameters) Describe(context.Context, *Env) (planner.Statement, error) {
	return planner.Statement{}, nil
}

// Client is whoever has sent the statement.
type Client interface {
	// CopyIn returns the data of COPY FROM STDIN.
	CopyIn(ctx context.Context, binary bool, columns int) io.Reader
	// CopyOut takes the data of COPY TO STDOUT, a row for each Write. It is closed only if all went well.
	CopyOut(binary bool, columns int) io.WriteCloser
	// Notice passes on something that is no error.
	Notice(*sqlerr.Error)
}

// Env is all that a command may use.
type Env struct {
	*query.Runner
	Warehouse *storage.Warehouse
	Client    Client
	// InBlock is set within BEGIN and COMMIT.
	InBlock bool
	// These are the session's settings.
	Locale    types.Locale
	Dialect   string
	Retention time.Duration
	// CheckSetting refuses a value that SET would.
	CheckSetting func(name, value string) error
	// IsLimit reports whether a setting is one that only a superuser may change.
	IsLimit func(name string) bool
	// Returned is set by a statement that has a RETURNING clause. The caller must Close it.
	Returned *Rows
}

// Fields returns a statement's columns. They may go into a definition, so no folder's come from a sample.
func (env *Env) Fields(ctx context.Context, statement planner.Statement) ([]tabular.Field, error) {
	fields, err := env.Runner.Fields(ctx, statement)
	if env.Store.Names.Unsample() {
		return env.Runner.Fields(ctx, statement)
	}
	return fields, err
}

// excuse turns the error that IF EXISTS or IF NOT EXISTS foresees into a notice.
func (env *Env) excuse(optional bool, err error, code sqlerr.Code) error {
	if err == nil || !optional || sqlerr.From(err).Code != code {
		return err
	}
	env.Client.Notice(sqlerr.New(code, "%v, skipping", err))
	return nil
}

// relations finds the named relations, or with no names all.
func (env *Env) relations(ctx context.Context, names []ast.Name) (found []*storage.Relation, err error) {
	if names == nil {
		return env.Store.Names.List(ctx)
	}
	for _, name := range names {
		r, err := env.Store.Names.Get(ctx, storage.Name(name))
		if err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

// kindOf lets ALTER TABLE serve for views too.
func kindOf(written string) storage.Kind { return storage.Kind(strings.TrimPrefix(written, "table")) }

func counted(tag string, rows int64) string { return fmt.Sprint(tag, " ", rows) }

func names(fields []tabular.Field) (all []string) {
	for _, f := range fields {
		all = append(all, f.Name)
	}
	return all
}

// Explained returns the query by which a statement would write its rows.
func Explained(ctx context.Context, env *Env, statement ast.Write) (planner.Statement, error) {
	if create, ok := statement.(*ast.CreateTable); ok && create.Query != nil {
		def, err := createTable{create}.ofQuery(ctx, env)
		sink := &tabular.Sink{Name: create.Name.Name, Fields: def.Fields}
		return planner.Statement{Syntax: &ast.Insert{Query: create.Query}, Sink: sink}, err
	}
	c, err := For(statement)
	if err != nil {
		return planner.Statement{}, err
	}
	return c.Describe(ctx, env)
}
