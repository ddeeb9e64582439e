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
		lowered := createTableAs(c.Into, c.Query, c.IfNotExists)
		if c.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			lowered.SQL = storedText(c.Query)
		}
		return lowered
	case *pg.Node_ViewStmt:
		v := s.ViewStmt
		refuseIf(v.Options != nil || v.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION, "a view with options", 0)
		return &ast.CreateView{
			Name: name(v.View), Names: each(v.Aliases, word), Query: query(v.Query), SQL: storedText(v.Query),
			Replace: v.Replace,
		}
	case *pg.Node_DropStmt:
		d := s.DropStmt
		return &ast.Drop{
			Kind:     objectKind("DROP", d.RemoveType),
			Names:    each(d.Objects, objectName),
			IfExists: d.MissingOk,
			Cascade:  d.Behavior == pg.DropBehavior_DROP_CASCADE,
		}
	case *pg.Node_RenameStmt:
		return rename(s.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		a := s.AlterObjectSchemaStmt
		refuseIf(a.Relation == nil, "moving this kind of object to another schema", 0)
		return &ast.Rename{
			Kind:     objectKind("ALTER", a.ObjectType),
			Name:     name(a.Relation),
			To:       ast.Name{Schema: a.Newschema},
			IfExists: a.MissingOk,
		}
	case *pg.Node_AlterTableStmt:
		a := s.AlterTableStmt
		if owner := a.Cmds[0].GetAlterTableCmd().Newowner; owner != nil && len(a.Cmds) == 1 {
			return &ast.SetOwner{Kind: objectKind("ALTER", a.Objtype), Name: name(a.Relation), Owner: roleName(owner)}
		}
		kind := objectKind("ALTER", a.Objtype)
		refuseIf(kind != "table", "this form of ALTER "+strings.ToUpper(kind), 0)
		return &ast.AlterTable{Name: name(a.Relation), Changes: each(a.Cmds, columnChange), IfExists: a.MissingOk}
	case *pg.Node_CommentStmt:
		return comment(s.CommentStmt)
	default:
		return objectDefinition(n)
	}
}

// storedText returns a query as a view keeps it.
func storedText(n *pg.Node) string {
	ast.Inspect(query(n), func(t *ast.Named) { refuseIf(t.AsOf != nil, "time travel in a view", ast.At(t.Pos)) })
	return deparse(n)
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

var objectKinds = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_SCHEMA: "schema", pg.ObjectType_OBJECT_TABLE: "table", pg.ObjectType_OBJECT_VIEW: "view",
	pg.ObjectType_OBJECT_MATVIEW: "materialized view", pg.ObjectType_OBJECT_INDEX: "index",
	pg.ObjectType_OBJECT_SEQUENCE: "sequence", pg.ObjectType_OBJECT_TYPE: "type",
	pg.ObjectType_OBJECT_FUNCTION: "function", pg.ObjectType_OBJECT_FOREIGN_SERVER: "server",
}

func objectKind(command string, t pg.ObjectType) string {
	refuseIf(objectKinds[t] == "", command+" "+kindAsWritten(t), 0)
	return objectKinds[t]
}

// kindAsWritten names a kind of object as statements do, where the grammar has a shorter name for it.
func kindAsWritten(t pg.ObjectType) string {
	inner := strings.TrimPrefix(t.String(), "OBJECT_")
	written := map[string]string{
		"FDW": "FOREIGN DATA WRAPPER", "OPCLASS": "OPERATOR CLASS", "OPFAMILY": "OPERATOR FAMILY",
		"STATISTIC_EXT": "STATISTICS",
		"DOMCONSTRAINT": "CONSTRAINT", "TABCONSTRAINT": "CONSTRAINT", "LARGEOBJECT": "LARGE OBJECT",
		"PARAMETER_ACL": "PARAMETER",
	}[inner]
	if part, isTextSearch := strings.CutPrefix(inner, "TS"); isTextSearch {
		written = "TEXT SEARCH " + part
	}
	return cmp.Or(written, strings.ReplaceAll(inner, "_", " "))
}

func objectName(n *pg.Node) ast.Name {
	if t := n.GetTypeName(); t != nil {
		return dottedName(t.Names)
	}
	if f := n.GetObjectWithArgs(); f != nil {
		return functionName(f)
	}
	if n.GetList() == nil {
		return ast.Name{Schema: word(n)}
	}
	return dottedName(n.GetList().Items)
}

func dottedName(nodes []*pg.Node) ast.Name {
	parts := append([]string{"", ""}, each(nodes, word)...)
	last := len(parts) - 1
	return name(&pg.RangeVar{
		Catalogname: strings.Join(parts[:last-1], ""), Schemaname: parts[last-1], Relname: parts[last], Location: -1,
	})
}

func createTable(c *pg.CreateStmt) ast.Statement {
	refuseIf(c.Partbound != nil, "PARTITION OF, since a table makes its own partitions,", 0)
	refuseIf(c.InhRelations != nil || c.OfTypename != nil, "INHERITS or OF", 0)
	lowered := &ast.CreateTable{Name: name(c.Relation), IfNotExists: c.IfNotExists, Format: c.AccessMethod}
	for _, n := range c.TableElts {
		switch element := n.Node.(type) {
		case *pg.Node_Constraint:
			lowered.Constraints = append(lowered.Constraints, constraint(element.Constraint, ""))
		case *pg.Node_TableLikeClause:
			lowered.Likes = append(lowered.Likes, like(element.TableLikeClause, len(lowered.Columns)))
		default:
			lowered.Columns = append(lowered.Columns, columnDef(n))
		}
	}
	tableOptions(lowered, c.Options, c.Oncommit, c.Tablespacename)
	if spec := c.Partspec; spec != nil {
		refuseIf(
			spec.Strategy != pg.PartitionStrategy_PARTITION_STRATEGY_LIST,
			"PARTITION BY anything but LIST",
			at(spec.Location),
		)
		lowered.Partitions = each(spec.PartParams, func(n *pg.Node) string {
			refuseIf(n.GetPartitionElem().Name == "", "partitioning by an expression", at(spec.Location))
			return n.GetPartitionElem().Name
		})
	}
	return lowered
}

func like(l *pg.TableLikeClause, before int) ast.Like {
	const comments, constraints, defaults, generated, identity, indexes = 0, 2, 3, 4, 5, 6
	has := func(bit int) bool { return l.Options>>bit&1 != 0 }
	return ast.Like{
		Table: name(l.Relation), Before: before, Comments: has(comments), Constraints: has(constraints),
		Defaults: has(defaults), Generated: has(generated), Identity: has(identity), Indexes: has(indexes),
	}
}

func createTableAs(into *pg.IntoClause, source *pg.Node, ifNotExists bool) *ast.CreateTable {
	lowered := &ast.CreateTable{
		Name: name(into.Rel), Names: each(into.ColNames, word), Query: query(source),
		IfNotExists: ifNotExists, NoData: into.SkipData, Format: into.AccessMethod,
	}
	tableOptions(lowered, into.Options, into.OnCommit, into.TableSpaceName)
	return lowered
}

func tableOptions(table *ast.CreateTable, options []*pg.Node, onCommit pg.OnCommitAction, tablespace string) {
	refuseIf(onCommit > pg.OnCommitAction_ONCOMMIT_PRESERVE_ROWS, "ON COMMIT", 0)
	refuseIf(tablespace != "", "TABLESPACE", 0)
	for _, n := range options {
		switch option := n.GetDefElem(); option.Defname {
		case "format":
			table.Format = strings.ToLower(optionValues(option.Arg)[0])
		case "location":
			table.Location = optionValues(option.Arg)[0]
			refuseIf(table.Location == "", "an empty location", at(option.Location))
		case "partition_by":
			for column := range strings.SplitSeq(optionValues(option.Arg)[0], ",") {
				table.Partitions = append(table.Partitions, strings.TrimSpace(column))
			}
		default:
			refuseIf(true, "the table option "+option.Defname, at(option.Location))
		}
	}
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

func defaultText(e *pg.Node) string {
	if e == nil {
		return ""
	}
	selection := &pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(e, 0)}, Op: pg.SetOperation_SETOP_NONE,
	}
	return strings.TrimPrefix(deparse(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: selection}}), "SELECT ")
}

func rename(r *pg.RenameStmt) ast.Statement {
	if r.RenameType == pg.ObjectType_OBJECT_COLUMN {
		change := ast.ColumnChange{Op: ast.RenameColumn, ColumnDef: ast.ColumnDef{Name: r.Subname}, NewName: r.Newname}
		return &ast.AlterTable{Name: name(r.Relation), Changes: []ast.ColumnChange{change}, IfExists: r.MissingOk}
	}
	if r.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT {
		change := ast.ColumnChange{
			Op: ast.RenameConstraint, ColumnDef: ast.ColumnDef{Name: r.Subname}, NewName: r.Newname,
		}
		return &ast.AlterTable{Name: name(r.Relation), Changes: []ast.ColumnChange{change}, IfExists: r.MissingOk}
	}
	kind := objectKind("ALTER", r.RenameType)
	refuseIf(r.Relation == nil, "renaming a "+kind, 0)
	return &ast.Rename{Kind: kind, Name: name(r.Relation), To: ast.Name{Name: r.Newname}, IfExists: r.MissingOk}
}

func comment(c *pg.CommentStmt) ast.Statement {
	if c.Objtype != pg.ObjectType_OBJECT_COLUMN && c.Objtype != pg.ObjectType_OBJECT_TABCONSTRAINT {
		return &ast.Comment{Kind: objectKind("COMMENT ON", c.Objtype), Name: objectName(c.Object), Text: c.Comment}
	}
	parts := c.Object.GetList().Items
	if len(parts) < 2 {
		panic(sqlerr.New(sqlerr.SyntaxError, "column name must be qualified"))
	}
	lowered := &ast.Comment{Name: dottedName(parts[:len(parts)-1]), Column: word(parts[len(parts)-1]), Text: c.Comment}
	if c.Objtype == pg.ObjectType_OBJECT_TABCONSTRAINT {
		lowered.Kind = "constraint"
	}
	return lowered
}

func checkDatabase(name string, position ast.At) {
	refuseIf(name != "" && name != "zarrow", "a reference to another database", position)
}
