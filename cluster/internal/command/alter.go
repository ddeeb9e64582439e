package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

type alterTable struct {
	noParameters
	*ast.AlterTable
}

func (c alterTable) Run(ctx context.Context, env *Env) (string, error) {
	for _, change := range c.Changes {
		target, err := env.Store.Names.Target(ctx, storage.Name(c.Name), storage.Ownership)
		if err != nil {
			return c.Command(), env.excuse(c.IfExists, err, sqlerr.UndefinedTable)
		}
		foreseen := sqlerr.UndefinedColumn
		if change.Op == ast.AddColumn {
			foreseen = sqlerr.DuplicateColumn
		}
		if err := env.excuse(change.Optional, alterColumn(ctx, env, target, change), foreseen); err != nil {
			return "", err
		}
	}
	return c.Command(), nil
}

// alterColumn writes the table's rows again, unless its files hold for the new columns as they are.
func alterColumn(ctx context.Context, env *Env, target *storage.Target, change ast.ColumnChange) error {
	rows := query.SelectFrom(ast.Name{}, names(target.Fields)...)
	fields, err := changeFields(target, change, rows)
	if err == nil && (change.Op == ast.DropColumn || change.Op == ast.SetType) {
		err = releaseColumn(ctx, env, target, change)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(storage.CheckFields(fields), env.checkDefaults(ctx, fields)); err != nil {
		return err
	}
	const operation = "CHANGE COLUMN"
	target.Fields = fields
	allowsNull := (change.Op == ast.AddColumn || change.Op == ast.SetNotNull) && !change.NotNull && change.Default == ""
	if change.Op == ast.SetDefault || allowsNull {
		return target.Replace(ctx, operation, nil)
	}
	target.ChooseAll()
	return env.reinsert(ctx, target, operation, rows)
}

// releaseColumn refuses to let a column be dropped or retyped while a view uses it. CASCADE drops those views.
func releaseColumn(ctx context.Context, env *Env, target *storage.Target, change ast.ColumnChange) error {
	index, err := tabular.FindField(target.Fields, target.Name, change.Name)
	if err != nil {
		return err
	}
	column := target.Fields[index]
	views, err := env.Store.DDL.Views(ctx, target.Entry)
	if err != nil {
		return err
	}
	views = slices.DeleteFunc(views, func(view *storage.Entry) bool { return !usesColumn(ctx, env, view, target, column) })
	switch {
	case len(views) == 0 || change.Cascade:
		return env.Store.DDL.DropEntries(ctx, views, true)
	case change.Op == ast.SetType:
		const message = `cannot alter type of a column used by a view or rule: view %s depends on column "%s"`
		return sqlerr.New(sqlerr.FeatureNotSupported, message, views[0].Name, column.Name)
	default:
		const message = "cannot drop column %s of table %s because other objects depend on it, such as view %s"
		return sqlerr.New(sqlerr.DependentObjects, message, column.Name, target.Name, views[0].Name).
			WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
}

// usesColumn binds a view's query to find out. One that cannot be bound just now may use anything.
func usesColumn(ctx context.Context, env *Env, view *storage.Entry, target *storage.Target, column tabular.Field) bool {
	used := false
	session, release := env.Session(ctx)
	defer release()
	rows, err := session.Complete(env.Store.Names.Inspect(ctx, view, func(table string, id int32) {
		used = used || (table == target.Entry.ID && id == column.ID)
	}))
	if err == nil {
		_, err = env.Fields(ctx, planner.Statement{Syntax: query.SelectFrom(ast.Name{}), Rows: rows})
	}
	return used || err != nil
}

// changeFields returns the new columns, and makes rows select their values from the old ones.
func changeFields(target *storage.Target, change ast.ColumnChange, rows *ast.Select) ([]tabular.Field, error) {
	fields := slices.Clone(target.Fields)
	index, err := tabular.FindField(fields, target.Name, change.Name)
	if change.Op == ast.AddColumn {
		if err == nil {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, change.Name, target.Name)
		}
		added, err := field(change.ColumnDef)
		return append(fields, added), err
	}
	if err != nil {
		return nil, err
	}
	switch f := &fields[index]; change.Op {
	case ast.DropColumn:
		fields, rows.Targets = slices.Delete(fields, index, index+1), slices.Delete(rows.Targets, index, index+1)
	case ast.RenameColumn:
		f.Name = change.NewName
	case ast.SetDefault:
		f.Default = change.Default
	case ast.SetNotNull:
		f.NotNull = change.NotNull
	default:
		f.OnlyNull = false
		f.Type, err = types.Named(change.Type.Name, change.Type.Modifiers...)
		f.NoNullElements = f.NoNullElements && f.Type.Kind.IsArray()
		rows.Targets[index].Expr = cmp.Or(change.Using, rows.Targets[index].Expr)
	}
	return fields, err
}
