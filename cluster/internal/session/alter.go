package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

func (w writing) alterTable(ctx context.Context, s *ast.AlterTable) error {
	for _, change := range s.Changes {
		target, err := w.store.Target(ctx, storage.Name(s.Name), storage.Ownership)
		if err != nil {
			return err
		}
		foreseen := sqlerr.UndefinedColumn
		if change.Op == ast.AddColumn {
			foreseen = sqlerr.DuplicateColumn
		}
		if err := w.excuse(change.Optional, w.alterColumn(ctx, target, change), foreseen); err != nil {
			return err
		}
	}
	return nil
}

// alterColumn writes the table's rows again, unless its files hold for the new columns as they are.
func (w writing) alterColumn(ctx context.Context, target *storage.Target, change ast.ColumnChange) error {
	rows := selectFrom(ast.Name{}, names(target.Fields)...)
	fields, err := changeFields(target, change, rows)
	if err != nil {
		return err
	}
	if err := cmp.Or(target.SetFields(fields, change.Op == ast.DropColumn || change.Op == ast.SetType), w.checkDefaults(ctx, fields)); err != nil {
		return err
	}
	const operation = "CHANGE COLUMN"
	if change.Op == ast.SetDefault || ((change.Op == ast.AddColumn || change.Op == ast.SetNotNull) && !change.NotNull && change.Default == "") {
		return target.Replace(operation, nil)
	}
	target.ChooseAll()
	return w.reinsert(ctx, target, operation, &ast.Insert{Query: rows})
}

// changeFields returns the new columns, and makes rows select their values from the old ones.
func changeFields(target *storage.Target, change ast.ColumnChange, rows *ast.Select) ([]tabular.Field, error) {
	fields := slices.Clone(target.Fields)
	place, err := tabular.FindField(fields, target.Name, change.Name)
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
	switch f := &fields[place]; change.Op {
	case ast.DropColumn:
		fields, rows.Targets = slices.Delete(fields, place, place+1), slices.Delete(rows.Targets, place, place+1)
	case ast.RenameColumn:
		f.Name = change.NewName
	case ast.SetDefault:
		f.Default = change.Default
	case ast.SetNotNull:
		f.NotNull = change.NotNull
	default:
		f.Type, err = types.Named(change.Type.Name, change.Type.Modifiers...)
		rows.Targets[place].Expr = cmp.Or(change.Using, rows.Targets[place].Expr)
	}
	return fields, err
}
