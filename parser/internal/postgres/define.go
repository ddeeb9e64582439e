package postgres

import (
	"cmp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file lowers the statements that change the catalog.

func definition(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_CreateSchemaStmt:
		c := s.CreateSchemaStmt
		refuseIf(c.Authrole != nil || c.SchemaElts != nil, "CREATE SCHEMA with an owner or with objects", 0)
		return &ast.CreateSchema{Name: c.Schemaname, IfNotExists: c.IfNotExists}
	case *pg.Node_CreateStmt:
		return createTable(s.CreateStmt)
	case *pg.Node_CreateTableAsStmt:
		c := s.CreateTableAsStmt
		refuseIf(c.Objtype != pg.ObjectType_OBJECT_TABLE, "a materialized view", 0)
		return createTableAs(c.Into, c.Query, c.IfNotExists)
	case *pg.Node_ViewStmt:
		v := s.ViewStmt
		ast.Inspect(query(v.Query), func(t *ast.Named) { refuseIf(t.AsOf != nil, "time travel in a view", ast.At(t.Pos)) })
		refuseIf(v.Options != nil || v.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION, "a view with options", 0)
		return &ast.CreateView{Name: name(v.View), Names: each(v.Aliases, word), Query: query(v.Query), SQL: deparse(v.Query), Replace: v.Replace}
	case *pg.Node_DropStmt:
		d := s.DropStmt
		return &ast.Drop{Kind: objectKind("DROP", d.RemoveType), Names: each(d.Objects, objectName), IfExists: d.MissingOk, Cascade: d.Behavior == pg.DropBehavior_DROP_CASCADE}
	case *pg.Node_RenameStmt:
		return rename(s.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		a := s.AlterObjectSchemaStmt
		return &ast.Rename{Kind: objectKind("ALTER", a.ObjectType), Name: name(a.Relation), To: ast.Name{Schema: a.Newschema}, IfExists: a.MissingOk}
	case *pg.Node_AlterTableStmt:
		a := s.AlterTableStmt
		if owner := a.Cmds[0].GetAlterTableCmd().Newowner; owner != nil && len(a.Cmds) == 1 {
			return &ast.SetOwner{Kind: objectKind("ALTER", a.Objtype), Name: name(a.Relation), Owner: roleName(owner)}
		}
		refuseIf(objectKind("ALTER", a.Objtype) != "table", "this form of ALTER VIEW", 0)
		return &ast.AlterTable{Name: name(a.Relation), Changes: each(a.Cmds, columnChange), IfExists: a.MissingOk}
	case *pg.Node_CommentStmt:
		return comment(s.CommentStmt)
	default:
		panic(unsupported(n))
	}
}

func deparse(statement *pg.Node) string {
	empty, _ := pg.Parse("") // for the version that a tree must state
	text, err := pg.Deparse(&pg.ParseResult{Version: empty.GetVersion(), Stmts: []*pg.RawStmt{{Stmt: statement}}})
	if err != nil {
		panic(sqlerr.From(err))
	}
	return text
}

func name(r *pg.RangeVar) ast.Name {
	checkDatabase(r.Catalogname, at(r.Location))
	if r.Relpersistence != "t" {
		return ast.Name{Schema: r.Schemaname, Name: r.Relname}
	}
	if cmp.Or(r.Schemaname, "pg_temp") != "pg_temp" {
		panic(sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema"))
	}
	return ast.Name{Schema: "pg_temp", Name: r.Relname}
}

func objectKind(command string, t pg.ObjectType) string {
	kind := keyword(t.String(), "OBJECT_")
	refuseIf(kind != "schema" && kind != "table" && kind != "view", command+" "+strings.ToUpper(kind), 0)
	return kind
}

func objectName(n *pg.Node) ast.Name {
	if n.GetList() == nil {
		return ast.Name{Schema: word(n)}
	}
	return dottedName(n.GetList().Items)
}

func dottedName(nodes []*pg.Node) ast.Name {
	parts := append([]string{"", ""}, each(nodes, word)...)
	last := len(parts) - 1
	return name(&pg.RangeVar{Catalogname: strings.Join(parts[:last-1], ""), Schemaname: parts[last-1], Relname: parts[last], Location: -1})
}

func createTable(c *pg.CreateStmt) ast.Statement {
	refuseIf(c.Partbound != nil, "PARTITION OF, since a table makes its own partitions,", 0)
	refuseIf(c.InhRelations != nil || c.OfTypename != nil, "INHERITS or OF", 0)
	lowered := &ast.CreateTable{Name: name(c.Relation), IfNotExists: c.IfNotExists, Columns: each(c.TableElts, columnDef)}
	lowered.Partitions = tableOptions(c.Options, c.Oncommit, c.Tablespacename)
	lowered.Method = c.AccessMethod
	if spec := c.Partspec; spec != nil {
		refuseIf(spec.Strategy != pg.PartitionStrategy_PARTITION_STRATEGY_LIST, "PARTITION BY anything but LIST", at(spec.Location))
		lowered.Partitions = each(spec.PartParams, func(n *pg.Node) string {
			refuseIf(n.GetPartitionElem().Name == "", "partitioning by an expression", at(spec.Location))
			return n.GetPartitionElem().Name
		})
	}
	return lowered
}

func createTableAs(into *pg.IntoClause, source *pg.Node, ifNotExists bool) ast.Statement {
	return &ast.CreateTable{
		Name: name(into.Rel), Names: each(into.ColNames, word), Query: query(source), IfNotExists: ifNotExists, NoData: into.SkipData,
		Partitions: tableOptions(into.Options, into.OnCommit, into.TableSpaceName), Method: into.AccessMethod,
	}
}

// tableOptions returns the partition columns, which are the only option.
func tableOptions(options []*pg.Node, onCommit pg.OnCommitAction, tablespace string) (partitions []string) {
	refuseIf(onCommit > pg.OnCommitAction_ONCOMMIT_PRESERVE_ROWS, "ON COMMIT", 0)
	refuseIf(tablespace != "", "TABLESPACE", 0)
	for _, n := range options {
		option := n.GetDefElem()
		refuseIf(option.Defname != "partition_by", "the table option "+option.Defname, at(option.Location))
		for column := range strings.SplitSeq(optionValues(option.Arg)[0], ",") {
			partitions = append(partitions, strings.TrimSpace(column))
		}
	}
	return partitions
}

func optionValues(arg *pg.Node) []string {
	switch a := arg.GetNode().(type) {
	case nil:
		return []string{"true"}
	case *pg.Node_List:
		return each(a.List.Items, word)
	case *pg.Node_AStar:
		return []string{"*"}
	case *pg.Node_Boolean:
		return []string{strconv.FormatBool(a.Boolean.Boolval)}
	case *pg.Node_Integer:
		return []string{strconv.Itoa(int(a.Integer.Ival))}
	case *pg.Node_TypeName:
		return each(a.TypeName.Names, word)
	default:
		return []string{word(arg)}
	}
}

func refuseConstraint(c *pg.Constraint) {
	kind := strings.TrimPrefix(c.Contype.String(), "CONSTR_")
	if kind == "PRIMARY" || kind == "FOREIGN" {
		kind += " KEY"
	}
	panic(sqlerr.Unsupported("a constraint of the kind %s", kind).At(at(c.Location).Pos()).
		WithHint("It would not be enforced. NOT NULL, defaults and lengths are."))
}

func columnDef(n *pg.Node) ast.ColumnDef {
	c := n.GetColumnDef()
	if n.GetConstraint() != nil {
		refuseConstraint(n.GetConstraint())
	} else if c == nil {
		panic(unsupported(n))
	}
	refuseIf(c.CollClause != nil || c.Compression != "" || c.StorageName != "", "COLLATE, COMPRESSION or STORAGE on a column", at(c.Location))
	def := ast.ColumnDef{Name: c.Colname, Type: typeName(c.TypeName)}
	for _, n := range c.Constraints {
		switch constraint := n.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
		case pg.ConstrType_CONSTR_NOTNULL:
			def.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			def.Default = defaultText(constraint.RawExpr)
		default:
			refuseConstraint(constraint)
		}
	}
	return def
}

func defaultText(e *pg.Node) string {
	if e == nil {
		return ""
	}
	selection := &pg.SelectStmt{TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(e, 0)}, Op: pg.SetOperation_SETOP_NONE}
	return strings.TrimPrefix(deparse(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: selection}}), "SELECT ")
}

func columnChange(n *pg.Node) ast.ColumnChange {
	cmd := n.GetAlterTableCmd()
	change := ast.ColumnChange{ColumnDef: ast.ColumnDef{Name: cmd.Name}, Optional: cmd.MissingOk}
	switch cmd.Subtype {
	case pg.AlterTableType_AT_AddColumn, pg.AlterTableType_AT_AddConstraint:
		change.Op, change.ColumnDef = ast.AddColumn, columnDef(cmd.Def)
	case pg.AlterTableType_AT_DropColumn:
		change.Op, change.Cascade = ast.DropColumn, cmd.Behavior == pg.DropBehavior_DROP_CASCADE
	case pg.AlterTableType_AT_ColumnDefault:
		change.Op, change.Default = ast.SetDefault, defaultText(cmd.Def)
	case pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull:
		change.Op, change.NotNull = ast.SetNotNull, cmd.Subtype == pg.AlterTableType_AT_SetNotNull
	case pg.AlterTableType_AT_AlterColumnType:
		change.Op, change.Type, change.Using = ast.SetType, columnDef(cmd.Def).Type, expr(cmd.Def.GetColumnDef().RawDefault)
	default:
		refuseIf(true, "ALTER TABLE … "+spaced(strings.TrimPrefix(cmd.Subtype.String(), "AT_")), 0)
	}
	return change
}

func rename(r *pg.RenameStmt) ast.Statement {
	if r.RenameType == pg.ObjectType_OBJECT_COLUMN {
		change := ast.ColumnChange{Op: ast.RenameColumn, ColumnDef: ast.ColumnDef{Name: r.Subname}, NewName: r.Newname}
		return &ast.AlterTable{Name: name(r.Relation), Changes: []ast.ColumnChange{change}, IfExists: r.MissingOk}
	}
	kind := objectKind("ALTER", r.RenameType)
	refuseIf(kind == "schema", "ALTER SCHEMA", 0)
	return &ast.Rename{Kind: kind, Name: name(r.Relation), To: ast.Name{Name: r.Newname}, IfExists: r.MissingOk}
}

func comment(c *pg.CommentStmt) ast.Statement {
	if c.Objtype != pg.ObjectType_OBJECT_COLUMN {
		return &ast.Comment{Kind: objectKind("COMMENT ON", c.Objtype), Name: objectName(c.Object), Text: c.Comment}
	}
	parts := c.Object.GetList().Items
	if len(parts) < 2 {
		panic(sqlerr.New(sqlerr.SyntaxError, "column name must be qualified"))
	}
	return &ast.Comment{Name: dottedName(parts[:len(parts)-1]), Column: word(parts[len(parts)-1]), Text: c.Comment}
}

func checkDatabase(name string, place ast.At) {
	refuseIf(name != "" && name != "zarrow", "a reference to another database", place)
}
