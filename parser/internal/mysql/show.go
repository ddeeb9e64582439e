package mysql

import (
	"cmp"
	"fmt"
	"strings"

	my "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/internal/postgres"
)

// show writes a SHOW as a query of the catalog, with the columns that MySQL gives.
func (l *lowering) show(s *my.ShowStmt) ast.Statement {
	var sql string
	switch s.Tp {
	case my.ShowDatabases:
		sql = `select schema_name as "Database" from information_schema.schemata order by 1`
	case my.ShowTables:
		schema, kind := "current_schema()", ""
		if s.DBName != "" {
			schema = types.QuoteString(strings.ToLower(s.DBName))
		}
		if s.Full {
			kind = `, table_type as "Table_type"`
		}
		sql = fmt.Sprintf(`select table_name as %s%s from information_schema.tables where table_schema = %s order by 1`,
			types.QuoteName("Tables_in_"+cmp.Or(s.DBName, "zarrow")), kind, schema)
	case my.ShowColumns:
		refuseIf(s.Full || s.Column != nil, "SHOW FULL COLUMNS, or DESCRIBE of one column,")
		table := types.QuoteName(s.Table.Name.L)
		if schema := cmp.Or(strings.ToLower(s.DBName), s.Table.Schema.L); schema != "" {
			table = types.QuoteName(schema) + "." + table
		}
		sql = `select attname as "Field", format_type(atttypid, atttypmod) as "Type", case when attnotnull then ` +
			`'NO' else 'YES' end as "Null",
			'' as "Key", adbin::text as "Default", '' as "Extra"
			from pg_catalog.pg_attribute left join pg_catalog.pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
			where attrelid = ` + types.QuoteString(table) + `::regclass order by attnum`
	default:
		panic(unsupported(s))
	}
	sources, err := postgres.Parse(sql)
	if err != nil {
		panic(sqlerr.From(err))
	}
	q, _ := sources[0].Statement.(*ast.Select)
	keep := l.expr(s.Where)
	if s.Pattern != nil {
		keep = ast.Apply(0, "~~", &ast.Column{Name: q.Targets[0].Alias}, l.expr(s.Pattern.Pattern))
	}
	return &ast.Select{
		Targets: []ast.Target{{Expr: &ast.Column{Star: true}}}, From: []ast.Table{&ast.Derived{Query: q}}, Where: keep,
	}
}
