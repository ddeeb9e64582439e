package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

type alterTable struct {
	noParameters
	*ast.AlterTable
}

func (c alterTable) Run(ctx context.Context, env *Env) (string, error) {
	if _, err := env.Store.Names.Target(ctx, storage.Name(c.Name), storage.Ownership); err != nil {
		return c.Command(), env.excuse(c.IfExists, err, sqlerr.UndefinedTable)
	}
	for _, change := range c.Changes {
		foreseen := map[ast.ColumnOp]sqlerr.Code{
			ast.AddColumn: sqlerr.DuplicateColumn, ast.DropColumn: sqlerr.UndefinedColumn,
			ast.DropConstraint: sqlerr.UndefinedObject, ast.DropIdentity: sqlerr.NotInPrerequisiteState,
		}[change.Op]
		if err := env.excuse(change.Optional, c.apply(ctx, env, change), foreseen); err != nil {
			return "", err
		}
	}
	return c.Command(), env.checkRules(ctx, storage.Name(c.Name))
}

func (c alterTable) apply(ctx context.Context, env *Env, change ast.ColumnChange) error {
	target, err := env.Store.Names.Target(ctx, storage.Name(c.Name), storage.Ownership)
	switch {
	case err != nil:
	case change.Op > ast.AddConstraint:
		err = alterConstraint(ctx, env, target, change)
	case change.Op != ast.AddConstraint:
		err = alterColumn(ctx, env, target, change)
	}
	for i := 0; err == nil && i < len(change.Constraints); i++ {
		err = c.addConstraint(ctx, env, target.Entry.ID, change.Constraints[i])
	}
	return err
}

func (c alterTable) addConstraint(ctx context.Context, env *Env, tableID string, constraint ast.Constraint) error {
	for i := 0; constraint.Type == ast.PrimaryKey && i < len(constraint.Keys); i++ {
		notNull := ast.ColumnChange{
			Op: ast.SetNotNull, ColumnDef: ast.ColumnDef{Name: constraint.Keys[i].Column, NotNull: true},
		}
		if err := c.apply(ctx, env, notNull); err != nil {
			return err
		}
	}
	if err := env.addConstraint(ctx, tableID, constraint, true); err != nil || constraint.Type != ast.Generation {
		return err
	}
	target, err := env.Store.Names.Target(ctx, storage.Name(c.Name), storage.Ownership)
	if err != nil {
		return err
	}
	target.ChooseAll()
	return env.reinsert(ctx, target, "CHANGE COLUMN", query.SelectFrom(ast.Name{}))
}

func alterConstraint(ctx context.Context, env *Env, target *storage.Target, change ast.ColumnChange) error {
	editor := env.Store.DDL
	switch e, err := editor.FindConstraint(ctx, target.Entry, change.Name); {
	case err != nil:
		return err
	case change.Op == ast.DropConstraint:
		return editor.DropEntries(ctx, []*storage.Entry{e}, change.Cascade)
	case change.Op == ast.RenameConstraint:
		return editor.RenameConstraint(ctx, target.Entry, e, change.NewName)
	default:
		editor.ChangeRule(e, func(r *storage.Rule) { r.NotValid = false })
		return env.quiet().validate(ctx, e)
	}
}

// columnEdit is one change to a column.
type columnEdit struct {
	ast.ColumnChange
	env    *Env
	target *storage.Target
	// fields are the new columns, and rows selects their values from the old ones.
	fields []tabular.Field
	rows   *ast.Select
	// parts holds the indexes, constraints and sequences that concern the column, and sequence is a new one for it.
	parts    []*storage.Entry
	sequence *storage.Entry
}

// alterColumn writes the table's rows again, unless its files hold for the new columns as they are.
func alterColumn(ctx context.Context, env *Env, target *storage.Target, change ast.ColumnChange) error {
	e := &columnEdit{
		ColumnChange: change, env: env, target: target,
		fields: slices.Clone(target.Fields), rows: query.SelectFrom(ast.Name{}, names(target.Fields)...),
	}
	before := target.Fields
	if err := e.changeFields(ctx); err != nil {
		return err
	}
	if err := storage.CheckFields(e.fields); err != nil {
		return err
	}
	const operation = "CHANGE COLUMN"
	target.Redefine(e.fields)
	// The catalog's rules are checked afterwards, under the columns' new names.
	isOurs := func(r tabular.Rule) bool { return !r.IsSpark }
	target.Checks, target.Generated = slices.DeleteFunc(slices.Clone(target.Checks), isOurs), nil

	last := e.fields[len(e.fields)-1]
	keepsRows := slices.Equal(before, e.fields) && change.Using == nil
	switch change.Op {
	case ast.AddColumn:
		keepsRows = !last.NotNull && last.Default == ""
	case ast.SetNotNull:
		keepsRows = keepsRows || !change.NotNull
	case ast.SetDefault, ast.AddIdentity, ast.DropIdentity:
		keepsRows = true
	default:
	}
	var err error
	if keepsRows {
		err = target.Replace(ctx, operation, nil)
	} else {
		target.ChooseAll()
		err = env.reinsert(ctx, target, operation, e.rows)
	}
	if err != nil {
		return err
	}
	return e.followUp(ctx)
}

// followUp gives a new sequence its column, and checks a column of another type against its constraints.
func (e *columnEdit) followUp(ctx context.Context) error {
	if e.sequence != nil {
		index, _ := tabular.FindField(e.target.Fields, "", e.Name) // It has just been given its default.
		return e.env.Store.DDL.Own(e.sequence, e.target.Entry, e.target.Fields[index].ID)
	}
	catalog, _ := e.env.Store.Catalog(ctx) // The transaction has begun.
	for i := 0; e.Op == ast.SetType && i < len(e.parts); i++ {
		for _, part := range append(catalog.Dependents(e.parts[i]), e.parts[i]) {
			if part.Rule == nil || part.Rule.NotValid {
				continue
			}
			if err := e.env.quiet().validate(ctx, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// concerns reports whether an index, a constraint or a sequence has to do with a column.
func concerns(part *storage.Entry, column tabular.Field) bool {
	if part.Series != nil {
		return part.Series.Column == column.ID
	}
	named := parser.ColumnsIn(part.Rule.SQL)
	for _, k := range part.Rule.Keys {
		named = append(named, parser.ColumnsIn(k.SQL)...)
	}
	isNamed := func(name string) bool { return strings.EqualFold(name, column.Name) }
	return slices.Contains(append(part.Rule.Columns(), part.Rule.Included...), column.ID) ||
		slices.ContainsFunc(named, isNamed)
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
	views = slices.DeleteFunc(views, func(view *storage.Entry) bool {
		return !usesColumn(ctx, env, view, target, column)
	})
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

func (e *columnEdit) changeFields(ctx context.Context) (err error) {
	table := storage.Name{Schema: e.target.Schema, Name: e.target.Name}
	index, err := tabular.FindField(e.fields, table.Name, e.Name)
	if e.Op == ast.AddColumn {
		if err == nil {
			return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, e.Name, table.Name)
		}
		e.fields = append(e.fields, tabular.Field{})
		e.fields[len(e.fields)-1], e.sequence, err = e.env.field(ctx, table, e.ColumnDef)
		return err
	}
	if err != nil {
		return err
	}
	f, editor := &e.fields[index], e.env.Store.DDL
	catalog, _ := e.env.Store.Catalog(ctx) // The transaction has begun.
	e.parts = slices.DeleteFunc(catalog.Parts(e.target.Entry), func(part *storage.Entry) bool {
		return !concerns(part, *f)
	})
	if err := e.checkParts(*f); err != nil {
		return err
	}
	switch e.Op {
	case ast.DropColumn:
		e.fields, e.rows.Targets = slices.Delete(e.fields, index, index+1),
			slices.Delete(e.rows.Targets, index, index+1)
		return cmp.Or(releaseColumn(ctx, e.env, e.target, e.ColumnChange), editor.DropEntries(ctx, e.parts, e.Cascade))
	case ast.RenameColumn:
		e.renameInRules(f.Name)
		f.Name = e.NewName
	case ast.SetDefault:
		f.Default, err = e.env.bindDefault(ctx, e.Default)
	case ast.SetNotNull:
		f.NotNull = e.NotNull
	case ast.AddIdentity:
		e.sequence, err = editor.NewColumnSequence(ctx, table, *f, e.Identity, e.Sequence)
		if err == nil {
			f.Default = storage.NextValueOf(e.sequence.ID)
		}
	case ast.DropIdentity:
		f.Default = ""
		err = editor.DropEntries(ctx, slices.DeleteFunc(e.parts, func(p *storage.Entry) bool {
			return !isIdentity(p)
		}), false)
	default:
		f.Type, err = editor.TypeNamed(ctx, e.Type.Name, e.Type.Modifiers...)
		f.OnlyNull, f.NoNullElements = false, f.NoNullElements && f.Type.Kind.IsArray()
		e.rows.Targets[index].Expr = cmp.Or(e.Using, e.rows.Targets[index].Expr)
		return cmp.Or(err, releaseColumn(ctx, e.env, e.target, e.ColumnChange))
	}
	return err
}

func isIdentity(part *storage.Entry) bool { return part.Series != nil && part.Series.Identity != "" }

// checkParts refuses a change that a key, an identity or a generated column rules out.
func (e *columnEdit) checkParts(f tabular.Field) error {
	has := func(t storage.RuleType, isOwn bool) bool {
		return slices.ContainsFunc(e.parts, func(p *storage.Entry) bool {
			return p.Rule != nil && p.Rule.Type == t && slices.Contains(p.Rule.Columns(), f.ID) == isOwn
		})
	}
	switch hasIdentity := slices.ContainsFunc(e.parts, isIdentity); {
	case e.Op == ast.SetNotNull && !e.NotNull && has(storage.PrimaryKey, true):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" is in a primary key`, f.Name)
	case (e.Op == ast.SetDefault && (hasIdentity || has(storage.Generation, true))) ||
		(e.Op == ast.SetNotNull && !e.NotNull && hasIdentity):
		return sqlerr.New(sqlerr.SyntaxError, `column "%s" is an identity column or a generated one`, f.Name)
	case e.Op == ast.AddIdentity && (!f.NotNull || f.Default != ""):
		return sqlerr.New(sqlerr.NotInPrerequisiteState,
			`column "%s" must be NOT NULL and have no default before identity can be added`,
			f.Name,
		)
	case e.Op == ast.DropIdentity && !hasIdentity:
		return sqlerr.New(sqlerr.NotInPrerequisiteState, `column "%s" is not an identity column`, f.Name)
	case e.Op == ast.DropColumn && has(storage.Generation, false):
		return sqlerr.New(sqlerr.DependentObjects, `cannot drop column "%s" because a generated column uses it`, f.Name)
	case e.Op == ast.SetType && has(storage.Generation, false):
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a generated column")
	default:
		return nil
	}
}

func (e *columnEdit) renameInRules(old string) {
	renaming := parser.Respelling{Column: func(name string) string {
		if strings.EqualFold(name, old) {
			return e.NewName
		}
		return name
	}}
	for _, part := range e.parts {
		if part.Rule == nil {
			continue
		}
		e.env.Store.DDL.ChangeRule(part, func(r *storage.Rule) {
			r.SQL = parser.RespellExpr(r.SQL, renaming)
			for i, k := range r.Keys {
				r.Keys[i].SQL = parser.RespellExpr(k.SQL, renaming)
			}
		})
	}
}
