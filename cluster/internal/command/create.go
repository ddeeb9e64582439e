package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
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

// serialTypes gives the type of a column that is declared as one of these.
var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8",
	"serial8": "int8",
}

// field returns a new column of a table, and the entry of its sequence if it has one.
func (env *Env) field(
	ctx context.Context, table storage.Name, def ast.ColumnDef,
) (f tabular.Field, sequence *storage.Entry, err error) {
	f = tabular.Field{Name: def.Name, NotNull: def.NotNull}
	f.Type, err = env.Store.DDL.TypeNamed(ctx, cmp.Or(serialTypes[def.Type.Name], def.Type.Name), def.Type.Modifiers...)
	if f.Type.Alias == types.Name {
		f.Type.Alias = 0
	}
	if err == nil {
		f.Default, err = env.bindDefault(ctx, def.Default)
	}
	isCounted := serialTypes[def.Type.Name] != "" || def.Identity != ""
	isGenerated := slices.ContainsFunc(def.Constraints, func(c ast.Constraint) bool { return c.Type == ast.Generation })
	if vector.Bit(isCounted)+vector.Bit(isGenerated)+vector.Bit(def.Default != "") > 1 {
		err = sqlerr.New(sqlerr.SyntaxError, `multiple default values specified for column "%s"`, def.Name)
	}
	if err != nil || !isCounted {
		return f, nil, err
	}
	sequence, err = env.Store.DDL.NewColumnSequence(ctx, table, f, def.Identity, def.Sequence)
	if err == nil {
		f.NotNull, f.Default = true, storage.NextValueOf(sequence.ID)
	}
	return f, sequence, err
}

// bindDefault makes a default mean the same on every search path.
func (env *Env) bindDefault(ctx context.Context, sql string) (string, error) {
	return env.Store.DDL.BindSequences(ctx, parser.RespellExpr(sql, parser.Respelling{Object: func(
		kind, name string,
	) []string {
		found, _ := env.Store.Names.Objects(ctx, storage.Kind(kind), name, nil) // Binding the default meets any error.
		if found == nil || function.IsScalar(name) {
			return nil
		}
		return []string{found[0].Schema, found[0].Name}
	}}))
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
// A type of the catalog becomes the text or number that it holds, and JSON objects may have any fields.
func storable(f tabular.Field) tabular.Field {
	if f.Computed && f.Type.Kind.Element() == types.Numeric {
		f.Type = types.Of(f.Type.Kind)
	}
	f.Type.Alias = 0
	f.Type.Outline, f.Type.Struct = "", ""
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
	if c.Query != nil && c.SQL == "" {
		tag += " AS"
	}
	name, err := env.Store.DDL.QualifyNew(ctx, storage.Name(c.Name))
	if err != nil {
		return tag, env.excuse(c.IfNotExists, err, sqlerr.DuplicateTable)
	}
	if c.Query == nil {
		return tag, c.fromColumns(ctx, env, name)
	}
	def, err := c.ofQuery(ctx, env)
	if err != nil {
		return "", err
	}
	target, err := c.create(ctx, env, name, def)
	if err != nil {
		return "", err
	}
	if len(target.Chosen()) > 0 {
		env.Client.Notice(sqlerr.New(
			"00000", `the table in "%s" gets a new version, with only these rows`, target.Folder,
		))
	}
	if filling := env.newInsert(target, "WRITE"); c.NoData {
		target.Entry.Unpopulated, err = c.SQL != "", filling.finish(ctx, nil)
	} else {
		var rows int64
		rows, err = filling.write(ctx, planner.Statement{Syntax: &ast.Insert{Query: c.Query}}, query.Reading{})
		tag = counted("SELECT", rows)
	}
	if err == nil {
		env.Store.DDL.Register(target)
	}
	return tag, err
}

func (c createTable) create(
	ctx context.Context, env *Env, name storage.Name, def storage.TableDefinition,
) (*storage.Target, error) {
	def.Format, def.Location = c.Format, c.Location
	usual, _ := env.Setting("default_table_access_method")
	if def.Format == "" && def.Fields != nil && usual != storage.TableFormat() {
		def.Format = usual
	}
	for _, column := range c.Partitions {
		index, err := tabular.FindField(def.Fields, name.Name, column)
		if err != nil {
			return nil, err
		}
		def.Fields[index].Partition = true
	}
	return env.Store.DDL.CreateTable(ctx, name, def)
}

// ofQuery defines a table by the columns of the statement's query.
func (c createTable) ofQuery(ctx context.Context, env *Env) (def storage.TableDefinition, err error) {
	view, err := env.bindView(ctx, c.Query, c.SQL, c.Names, env.Params)
	for _, f := range view.Fields {
		def.Fields = append(def.Fields, storable(f))
	}
	def.Replaces = true
	if c.SQL != "" {
		def.View = &view
	}
	return def, cmp.Or(err, storage.CheckFields(def.Fields))
}

func (c createTable) fromColumns(ctx context.Context, env *Env, name storage.Name) error {
	columns, constraints, comments, err := c.withLikes(ctx, env)
	if err != nil {
		return err
	}
	var def storage.TableDefinition
	sequences := make([]*storage.Entry, len(columns))
	for i, column := range columns {
		f := column.field
		if f.Name == "" || column.Identity != "" {
			f, sequences[i], err = env.field(ctx, name, column.ColumnDef)
			if err != nil {
				return err
			}
		}
		def.Fields, constraints = append(def.Fields, f), append(constraints, column.Constraints...)
	}
	for i, f := range def.Fields {
		def.Fields[i].NotNull = f.NotNull || slices.ContainsFunc(constraints, func(c ast.Constraint) bool {
			return c.Type == ast.PrimaryKey && slices.Contains(c.Keys, ast.Key{Column: f.Name})
		})
	}
	target, err := c.create(ctx, env, name, def)
	if err != nil {
		return err
	}
	env.Store.DDL.Register(target)
	for i, sequence := range sequences {
		if sequence != nil {
			err = cmp.Or(err, env.Store.DDL.Own(sequence, target.Entry, target.Fields[i].ID))
		}
	}
	// A foreign key may refer to one of the table's own keys.
	isForeign := func(c ast.Constraint) int { return vector.Bit(c.Type == ast.ForeignKey) }
	slices.SortStableFunc(constraints, func(a, b ast.Constraint) int { return isForeign(a) - isForeign(b) })
	for i := 0; err == nil && i < len(constraints); i++ {
		err = env.addConstraint(ctx, target.Entry.ID, constraints[i], def.Fields == nil)
	}
	for column, text := range comments {
		err = cmp.Or(err, env.Store.DDL.Comment(ctx, storage.Table, name, column, text))
	}
	if err != nil || def.Fields == nil {
		return err
	}
	return env.checkRules(ctx, name)
}

// checkRules binds the defaults, generated columns and checks that a table has now.
func (env *Env) checkRules(ctx context.Context, name storage.Name) error {
	target, err := env.Store.Names.Target(ctx, name, "")
	if err == nil {
		_, err = env.Fields(ctx, planner.Statement{Syntax: &ast.Insert{}, Sink: &target.Sink})
	}
	return err
}

// bindView finds what the names in a query mean.
func (env *Env) bindView(
	ctx context.Context, q *ast.Select, sql string, names []string, params []*plan.Expr,
) (storage.ViewDefinition, error) {
	session, release := env.Session(ctx)
	defer release()
	if sql != "" { // A stored query can have none.
		params = nil
	}
	fields, err := planner.Fields(planner.Statement{Syntax: q}, session, params)
	if env.Store.Names.Unsample() {
		return env.bindView(ctx, q, sql, names, params)
	}
	if err == nil {
		fields, err = renamed(fields, names)
	}
	return storage.ViewDefinition{
		SQL: sql, Dialect: env.Dialect, Fields: fields, Reads: session.Reads, Uses: session.Uses,
	}, err
}

type createView struct {
	noParameters
	*ast.CreateView
}

func (c createView) Run(ctx context.Context, env *Env) (string, error) {
	view, err := env.bindView(ctx, c.Query, c.SQL, c.Names, nil)
	if err != nil {
		return "", err
	}
	return c.Command(), env.Store.DDL.CreateView(ctx, storage.Name(c.Name), view, c.Replace)
}
