package command

import (
	"cmp"
	"context"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

type createSchema struct {
	noParameters
	*ast.CreateSchema
}

func (c createSchema) Run(ctx context.Context, env *Env) (string, error) {
	return c.Command(), env.excuse(c.IfNotExists, env.Store.DDL.CreateSchema(ctx, c.Name), sqlerr.DuplicateSchema)
}

func field(def ast.ColumnDef) (tabular.Field, error) {
	t, err := types.Named(def.Type.Name, def.Type.Modifiers...)
	if t.Alias == types.Name {
		t.Alias = 0
	}
	return tabular.Field{Name: def.Name, Type: t, NotNull: def.NotNull, Default: def.Default}, err
}

// renamed gives a query's leading columns other names, and keeps their own in Source.
func renamed(fields []tabular.Field, names []string) ([]tabular.Field, error) {
	if len(names) > len(fields) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	for i, name := range names {
		fields[i].Name, fields[i].Source = name, fields[i].Name
	}
	return fields, nil
}

// storable makes a computed numeric a plain one, which holds whatever later rows bring.
// A type of the catalog becomes the text or number that it holds.
func storable(f tabular.Field) tabular.Field {
	if f.Computed && f.Type.Kind.Element() == types.Numeric {
		f.Type = types.Of(f.Type.Kind)
	}
	f.Type.Alias = 0
	return tabular.Field{Name: f.Name, Type: f.Type}
}

type createTable struct{ *ast.CreateTable }

func (c createTable) Describe(context.Context, *Env) (planner.Statement, error) {
	if c.Query == nil {
		return planner.Statement{}, nil
	}
	return planner.Statement{Syntax: c.Query}, nil
}

func (c createTable) Run(ctx context.Context, env *Env) (string, error) {
	tag := c.Command()
	if c.Query != nil {
		tag += " AS"
	}
	if c.Method != "" && c.Method != storage.TableFormat() {
		return "", sqlerr.Unsupported("the access method %s", c.Method)
	}
	name, err := env.Store.DDL.Place(ctx, storage.Name(c.Name))
	if err != nil {
		return tag, env.excuse(c.IfNotExists, err, sqlerr.DuplicateTable)
	}
	fields, err := c.fields(ctx, env)
	if err != nil {
		return "", err
	}
	target, err := env.Store.DDL.CreateTable(ctx, name, fields)
	if err == nil {
		err = env.checkDefaults(ctx, fields)
	}
	if err == nil && c.Query != nil && !c.NoData {
		var rows int64
		rows, err = env.insert(ctx, target, "", &ast.Insert{Query: c.Query}, nil)
		tag = counted("SELECT", rows)
	}
	if err != nil {
		return "", err
	}
	env.Store.DDL.Register(target)
	return tag, nil
}

func (c createTable) fields(ctx context.Context, env *Env) (fields []tabular.Field, err error) {
	if c.Query != nil {
		if fields, err = env.Fields(ctx, planner.Statement{Syntax: c.Query}); err == nil {
			fields, err = renamed(fields, c.Names)
		}
		for i, f := range fields {
			fields[i] = storable(f)
		}
	}
	for _, def := range c.Columns {
		f, failure := field(def)
		fields, err = append(fields, f), cmp.Or(err, failure)
	}
	for i := 0; err == nil && i < len(c.Partitions); i++ {
		var index int
		if index, err = tabular.FindField(fields, c.Name.Name, c.Partitions[i]); err == nil {
			fields[index].Partition = true
		}
	}
	return fields, err
}

// checkDefaults binds the columns' defaults.
func (env *Env) checkDefaults(ctx context.Context, fields []tabular.Field) error {
	_, err := env.Fields(ctx, planner.Statement{Syntax: &ast.Insert{}, Sink: &tabular.Sink{Fields: fields}})
	return err
}

type createView struct {
	noParameters
	*ast.CreateView
}

func (c createView) Run(ctx context.Context, env *Env) (string, error) {
	session, release := env.Session(ctx)
	defer release()
	fields, err := planner.Fields(planner.Statement{Syntax: c.Query}, session, nil)
	if err == nil {
		fields, err = renamed(fields, c.Names)
	}
	if err != nil {
		return "", err
	}
	view := storage.ViewDefinition{SQL: c.SQL, Dialect: env.Dialect, Fields: fields, Reads: session.Reads}
	return c.Command(), env.Store.DDL.CreateView(ctx, storage.Name(c.Name), view, c.Replace)
}
