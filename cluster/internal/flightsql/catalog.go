package flightsql

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/flight"
	protocol "github.com/apache/arrow/go/v17/arrow/flight/flightsql"
	"github.com/apache/arrow/go/v17/arrow/flight/flightsql/schema_ref"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file lists catalogs, schemas and tables.

// listing announces rows of text under one of the protocol's schemas.
func (c *client) listing(
	descriptor *flight.FlightDescriptor, schema *arrow.Schema, rows [][]string,
) *flight.FlightInfo {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for _, row := range rows {
		for i, text := range row {
			switch column := builder.Field(i).(type) {
			case *array.StringBuilder:
				column.Append(text)
			case *array.BinaryBuilder:
				column.AppendString(text)
			}
		}
	}
	return c.announce(descriptor, held(schema, builder.NewRecord()))
}

// pattern returns a LIKE pattern that a command may lack.
func pattern(given *string) string { return *cmp.Or(given, new("%")) }

func catalogName(given *string) string { return *cmp.Or(given, new(session.Database)) }

func (*commands) GetFlightInfoCatalogs(
	ctx context.Context, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return clientOf(ctx).listing(descriptor, schema_ref.Catalogs, [][]string{{session.Database}}), nil
}

func (*commands) GetFlightInfoTableTypes(
	ctx context.Context, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return clientOf(ctx).listing(descriptor, schema_ref.TableTypes, [][]string{{"TABLE"}, {"VIEW"}}), nil
}

func (*commands) GetFlightInfoSchemas(
	ctx context.Context, command protocol.GetDBSchemas, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	const sql = `select catalog_name, schema_name from information_schema.schemata
		where catalog_name = $1::text and schema_name like $2::text order by 2`
	c := clientOf(ctx)
	rows, err := c.ask(ctx, sql, catalogName(command.GetCatalog()), pattern(command.GetDBSchemaFilterPattern()))
	return c.listing(descriptor, schema_ref.DBSchemas, rows), err
}

func (*commands) GetFlightInfoTables(
	ctx context.Context, command protocol.GetTables, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	const sql = `select table_catalog, table_schema, table_name, case table_type when 'VIEW' then 'VIEW' else ` +
		`'TABLE' end
		from information_schema.tables where table_catalog = $1::text and table_schema like $2::text
		and table_name like $3::text and table_schema not in ('pg_catalog', 'information_schema') order by 2, 3`
	c := clientOf(ctx)
	rows, err := c.ask(ctx, sql, catalogName(command.GetCatalog()),
		pattern(command.GetDBSchemaFilterPattern()), pattern(command.GetTableNameFilterPattern()))
	if kinds := command.GetTableTypes(); len(kinds) > 0 {
		rows = slices.DeleteFunc(rows, func(row []string) bool { return !slices.Contains(kinds, row[3]) })
	}
	if err != nil || !command.GetIncludeSchema() {
		return c.listing(descriptor, schema_ref.Tables, rows), err
	}
	for i, row := range rows {
		p, err := c.prepare(ctx, "", "select * from "+types.QuoteName(row[1])+"."+types.QuoteName(row[2]))
		if err != nil {
			return nil, err
		}
		rows[i] = append(row, string(flight.SerializeSchema(schemaOf(p.Fields), memory.DefaultAllocator)))
	}
	return c.listing(descriptor, schema_ref.TablesWithIncludedSchema, rows), nil
}
