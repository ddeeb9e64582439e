package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// define runs a statement whose tag has no count.
func (w writing) define(ctx context.Context, statement ast.Write) error {
	switch s := statement.(type) {
	case *ast.CreateSchema:
		return w.excuse(s.IfNotExists, w.store.CreateSchema(ctx, s.Name), sqlerr.DuplicateSchema)
	case *ast.CreateView:
		return w.createView(ctx, s)
	case *ast.Drop:
		var all []storage.Name
		for _, name := range s.Names {
			all = append(all, storage.Name(name))
		}
		return w.store.Drop(ctx, storage.Kind(s.Kind), all, s.IfExists, s.Cascade)
	case *ast.Rename:
		kind := storage.Kind(strings.TrimPrefix(s.Kind, "table")) // ALTER TABLE serves for views too
		return w.excuse(s.IfExists, w.store.Rename(ctx, kind, storage.Name(s.Name), storage.Name(s.To)), sqlerr.UndefinedTable)
	case *ast.Comment:
		return w.store.Comment(ctx, storage.Kind(s.Kind), storage.Name(s.Name), s.Column, s.Text)
	case *ast.AlterTable:
		return w.excuse(s.IfExists, w.alterTable(ctx, s), sqlerr.UndefinedTable)
	case *ast.Truncate:
		return w.truncate(ctx, s)
	default:
		return w.access(ctx, s)
	}
}

// excuse turns the error that IF EXISTS or IF NOT EXISTS foresees into a notice.
func (s *Session) excuse(optional bool, err error, code sqlerr.Code) error {
	if err == nil || !optional || sqlerr.From(err).Code != code {
		return err
	}
	s.client.Notice(sqlerr.New(code, "%v, skipping", err))
	return nil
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

// storable gives a computed numeric room for later rows, since PostgreSQL's column would have no limit.
// A type of the catalog becomes the text or number that it holds.
func storable(f tabular.Field) tabular.Field {
	if t := f.Type; f.Computed && t.Kind.Element() == types.Numeric {
		if f.Type.Precision = types.MaxPrecision; t.Scale == 0 && t.Precision <= types.Of(types.Numeric).Precision-types.FreeScale {
			f.Type = types.Of(t.Kind)
		}
	}
	f.Type.Alias = 0
	return tabular.Field{Name: f.Name, Type: f.Type}
}

func (w writing) tableFields(ctx context.Context, s *ast.CreateTable) (fields []tabular.Field, err error) {
	if s.Query != nil {
		if fields, err = planner.Fields(planner.Statement{Syntax: s.Query}, w.view(ctx), w.params); err == nil {
			fields, err = renamed(fields, s.Names)
		}
		for i, f := range fields {
			fields[i] = storable(f)
		}
	}
	for _, def := range s.Columns {
		f, failure := field(def)
		fields, err = append(fields, f), cmp.Or(err, failure)
	}
	for i := 0; err == nil && i < len(s.Partitions); i++ {
		var place int
		if place, err = tabular.FindField(fields, s.Name.Name, s.Partitions[i]); err == nil {
			fields[place].Partition = true
		}
	}
	return fields, err
}

// checkDefaults binds the columns' defaults.
func (w writing) checkDefaults(ctx context.Context, fields []tabular.Field) error {
	_, err := planner.Fields(planner.Statement{Syntax: &ast.Insert{}, Sink: &tabular.Sink{Fields: fields}}, w.view(ctx), nil)
	return err
}

func (w writing) createTable(ctx context.Context, s *ast.CreateTable) (tag string, err error) {
	if tag = s.Command(); s.Query != nil {
		tag += " AS"
	}
	name, err := w.store.Place(ctx, storage.Name(s.Name))
	if err != nil {
		return tag, w.excuse(s.IfNotExists, err, sqlerr.DuplicateTable)
	}
	fields, err := w.tableFields(ctx, s)
	if err != nil {
		return "", err
	}
	r, err := w.store.CreateTable(name, fields)
	if err = cmp.Or(err, w.checkDefaults(ctx, fields)); err != nil {
		return "", err
	}
	target, err := w.store.TargetOf(ctx, r)
	if err == nil && s.Query != nil && !s.NoData {
		var rows int64
		rows, err = w.rewrite(ctx, target, "", &ast.Insert{Query: s.Query}, nil)
		tag = fmt.Sprint("SELECT ", rows)
	}
	if err != nil {
		return "", err
	}
	return tag, w.store.Register(r)
}

func (w writing) createView(ctx context.Context, s *ast.CreateView) error {
	v := w.view(ctx)
	fields, err := planner.Fields(planner.Statement{Syntax: s.Query}, v, nil)
	if err == nil {
		fields, err = renamed(fields, s.Names)
	}
	if err != nil {
		return err
	}
	return w.store.CreateView(ctx, storage.Name(s.Name), storage.ViewDefinition{SQL: s.SQL, Dialect: string(w.Dialect()), Fields: fields, Reads: v.reads}, s.Replace)
}
