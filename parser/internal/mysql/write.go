package mysql

import (
	"cmp"
	"strings"

	my "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	mytypes "github.com/pingcap/tidb/pkg/parser/types"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file lowers the statements that change a table or the catalog.

func (l *lowering) write(n my.StmtNode) ast.Statement {
	switch s := n.(type) {
	case *my.InsertStmt:
		return l.insert(s)
	case *my.UpdateStmt:
		refuseIf(s.Order != nil || s.Limit != nil || s.IgnoreErr ||
			s.With != nil, "UPDATE with ORDER BY, LIMIT, IGNORE or WITH")
		return &ast.Update{Table: l.changed(s.TableRefs), Where: l.expr(s.Where), Set: each(s.List,
			func(a *my.Assignment) ast.Target {
				return ast.Target{Alias: a.Column.Name.O, Expr: l.expr(a.Expr)}
			})}
	case *my.DeleteStmt:
		refuseIf(s.Order != nil || s.Limit != nil || s.IgnoreErr ||
			s.With != nil, "DELETE with ORDER BY, LIMIT, IGNORE or WITH")
		return &ast.Update{Table: l.changed(s.TableRefs), Where: l.expr(s.Where)}
	case *my.CreateTableStmt:
		return l.createTable(s)
	case *my.CreateViewStmt:
		return &ast.CreateView{
			Name: name(s.ViewName), Names: each(s.Cols, written), Query: l.query(s.Select), SQL: s.Select.Text(),
			Replace: s.OrReplace,
		}
	case *my.DropTableStmt:
		drop := &ast.Drop{Kind: "table", Names: each(s.Tables, name), IfExists: s.IfExists}
		if s.IsView {
			drop.Kind = "view"
		}
		return drop
	case *my.TruncateTableStmt:
		return &ast.Truncate{Names: []ast.Name{name(s.Table)}}
	default:
		panic(unsupported(n))
	}
}

func name(t *my.TableName) ast.Name { return ast.Name{Schema: t.Schema.L, Name: t.Name.L} }

func (l *lowering) changed(refs *my.TableRefsClause) *ast.Named {
	table, ok := l.table(refs.TableRefs).(*ast.Named)
	refuseIf(!ok, "a change to a join")
	table.Alias.Name = cmp.Or(table.Alias.Name, table.Name)
	return table
}

func (l *lowering) insert(s *my.InsertStmt) ast.Statement {
	refuseIf(s.IsReplace || s.IgnoreErr ||
		len(s.OnDuplicate)+len(s.PartitionNames) > 0, "REPLACE, IGNORE, ON DUPLICATE KEY or PARTITION")
	table := l.changed(s.Table)
	lowered := &ast.Insert{Table: ast.Name{Schema: table.Schema, Name: table.Name}, Columns: each(s.Columns,
		func(c *my.ColumnName) string {
			return c.Name.O
		})}
	if s.Select != nil {
		lowered.Query = l.query(s.Select)
	} else if len(s.Lists) > 1 || len(s.Lists[0]) > 0 {
		lowered.Query = &ast.Select{Values: each(s.Lists, func(row []my.ExprNode) []ast.Expr {
			return each(row, l.expr)
		})}
	}
	return lowered
}

func (l *lowering) createTable(s *my.CreateTableStmt) ast.Statement {
	refuseIf(len(s.Constraints) > 0, "a key, an index or a check, which would not be enforced,")
	refuseIf(s.ReferTable != nil || s.Partition != nil || s.OnCommitDelete, "LIKE, PARTITION BY or ON COMMIT")
	refuseIf(s.Select != nil && len(s.Cols) > 0, "a table with both columns and a query")
	for _, option := range s.Options { // text is always UTF-8, and there is one engine
		refuseIf(option.Tp != my.TableOptionEngine &&
			(option.Tp != my.TableOptionCharset || !strings.HasPrefix(option.StrValue, "utf8")), "this table option")
	}
	lowered := &ast.CreateTable{Name: name(s.Table), IfNotExists: s.IfNotExists, Columns: each(s.Cols, l.columnDef)}
	if s.TemporaryKeyword != my.TemporaryNone {
		lowered.Name.Schema = "pg_temp"
	}
	if s.Select != nil {
		lowered.Query = l.query(s.Select)
	}
	return lowered
}

func (l *lowering) columnDef(c *my.ColumnDef) ast.ColumnDef {
	def := ast.ColumnDef{Name: c.Name.Name.O, Type: typeName(c.Tp)}
	for _, option := range c.Options {
		switch option.Tp {
		case my.ColumnOptionNull:
		case my.ColumnOptionNotNull:
			def.NotNull = true
		case my.ColumnOptionDefaultValue:
			def.Default = defaultText(l.expr(option.Expr))
		default:
			refuseIf(true, "an option of a column other than NOT NULL and DEFAULT")
		}
	}
	return def
}

// defaultText writes a default in PostgreSQL's dialect.
func defaultText(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Literal:
		if e.Kind == ast.Null {
			return ""
		}
		return types.QuoteString(e.Text)
	case *ast.Operator:
		if number, ok := e.Args[0].(*ast.Literal); ok && e.Name == "-" && len(e.Args) == 1 {
			return types.QuoteString("-" + number.Text)
		}
	case *ast.Call:
		if len(e.Args) == 0 && (e.Name == "current_timestamp" || e.Name == "current_date") {
			return e.Name
		}
	}
	panic(sqlerr.Unsupported("a default that is not a constant or the current time"))
}

var typeNames = map[byte]string{
	mysql.TypeTiny: "int2", mysql.TypeShort: "int2", mysql.TypeYear: "int2", mysql.TypeInt24: "int4",
	mysql.TypeLong: "int4", mysql.TypeLonglong: "int8",
	mysql.TypeNewDecimal: "numeric", mysql.TypeFloat: "float4", mysql.TypeDouble: "float8", mysql.TypeJSON: "jsonb",
	mysql.TypeVarString: "varchar", mysql.TypeVarchar: "varchar", mysql.TypeString: "varchar",
	mysql.TypeBlob: "text", mysql.TypeTinyBlob: "text", mysql.TypeMediumBlob: "text", mysql.TypeLongBlob: "text",
	mysql.TypeDate:      "date",
	mysql.TypeDatetime:  "timestamp",
	mysql.TypeTimestamp: "timestamptz",
	mysql.TypeDuration:  "time",
}

// typeName gives the nearest type that holds all of a type's values.
func typeName(t *mytypes.FieldType) ast.TypeName {
	name := typeNames[t.GetType()]
	refuseIf(name == "" || t.IsArray(), "MySQL's type "+t.String())
	switch isText := name == "text" || name == "varchar"; {
	case t.GetType() == mysql.TypeTiny && t.GetFlen() == 1: // which is how the grammar writes BOOLEAN
		name = "bool"
	case isText && t.GetCharset() == "binary":
		name = "bytea"
	case name == "numeric":
		return ast.TypeName{Name: name, Modifiers: []int{cmp.Or(max(t.GetFlen(), 0), 10), max(t.GetDecimal(), 0)}}
	case name == "varchar" && t.GetFlen() >= 0:
		return ast.TypeName{Name: name, Modifiers: []int{t.GetFlen()}}
	case mysql.HasUnsignedFlag(t.GetFlag()) && name == "int8":
		return ast.TypeName{Name: "numeric", Modifiers: []int{20}}
	case mysql.HasUnsignedFlag(t.GetFlag()):
		name = cmp.Or(map[string]string{"int2": "int4", "int4": "int8"}[name], name)
	}
	return ast.TypeName{Name: name}
}
