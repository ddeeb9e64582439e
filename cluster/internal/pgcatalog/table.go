package pgcatalog

import (
	"cmp"
	"context"
	_ "embed" // for the definitions
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

var (
	//go:embed tables.txt
	tablesText string
	//go:embed views.sql
	viewsText string
)

// definition is a table's columns, or a view's query.
type definition struct {
	name     storage.Name
	oid      int64
	fields   []tabular.Field
	defaults map[string]types.Value
	sql      string
}

// definitions holds them by their full names.
var definitions = sync.OnceValue(func() map[string]*definition {
	all := map[string]*definition{}
	for _, paragraph := range strings.Split(tablesText, "\n\n")[1:] {
		d := readTable(strings.Fields(paragraph))
		all[d.name.String()] = d
	}
	for _, parts := range regexp.MustCompile(
		`(?s)create view (\w+)\.(\w+) as\n(.*?);\n`,
	).FindAllStringSubmatch(viewsText, -1) {
		all[parts[1]+"."+parts[2]] = &definition{name: storage.Name{Schema: parts[1], Name: parts[2]}, sql: parts[3]}
	}
	return all
})

// readTable panics at a mistake in the file, which a test would show.
func readTable(words []string) *definition {
	d := &definition{name: storage.Name{Schema: "pg_catalog", Name: words[0]}, defaults: map[string]types.Value{}}
	if schema, name, ok := strings.Cut(words[0], "."); ok {
		d.name = storage.Name{Schema: schema, Name: name}
	}
	d.oid, _ = strconv.ParseInt(words[1], 10, 64)
	for _, word := range words[2:] {
		column, value, hasValue := strings.Cut(word, "=")
		name, typeName, _ := strings.Cut(column, ":")
		t := typeNamed(typeName)
		d.fields, d.defaults[name] = append(d.fields, tabular.Field{Name: name, Type: t}), types.Null
		if hasValue {
			d.defaults[name] = must(types.Parse(t, value))
		}
	}
	return d
}

func typeNamed(name string) types.Type { return must(types.Named(name)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var systemRelations = sync.OnceValue(func() []*storage.Relation {
	all := []*storage.Relation{
		{Name: storage.Name{Schema: "pg_catalog"}, Kind: storage.Schema},
		{Name: storage.Name{Schema: "information_schema"}, Kind: storage.Schema},
	}
	for _, name := range slices.Sorted(maps.Keys(definitions())) {
		all = append(all, &storage.Relation{Name: definitions()[name].name, Kind: storage.System})
	}
	return all
})

// filler gives the values of some of a table's columns, for each of its rows.
type filler struct {
	columns []string
	rows    func(ctx context.Context, c *Catalog, r *rows)
}

var fillers = map[string]filler{}

func fill(table, columns string, f func(ctx context.Context, c *Catalog, r *rows)) {
	fillers["pg_catalog."+table] = filler{strings.Fields(columns), f}
}

// rows collects the columns that a query reads.
type rows struct {
	fields     []tabular.Field
	predicates []tabular.PruningPredicate
	// ordinals holds where each field is among a filler's columns, or -1 if it is as in defaults.
	ordinals []int
	defaults []types.Value
	all      [][]types.Value
}

func (r *rows) add(values ...types.Value) {
	row := slices.Clone(r.defaults)
	for i, ordinal := range r.ordinals {
		if ordinal >= 0 {
			row[i] = values[ordinal]
		}
	}
	r.all = append(r.all, row)
}

// reads reports whether the query needs a column.
func (r *rows) reads(column string) bool {
	return slices.ContainsFunc(r.fields, func(f tabular.Field) bool { return f.Name == column })
}

// admits reports whether the query may want rows that have an OID in a column.
func (r *rows) admits(column string, oid int64) bool {
	return !slices.ContainsFunc(r.predicates, func(b tabular.PruningPredicate) bool {
		return b.Field == column &&
			!b.Admits(types.OID.Type(), tabular.Range{Known: true, Min: number(oid), Max: number(oid)})
	})
}

// Has reports whether there is a table or view of a name.
func Has(schema, name string) bool {
	isSystem := (schema == "pg_catalog" && strings.HasPrefix(name, "pg_")) || schema == "information_schema"
	return isSystem && definitions()[schema+"."+name] != nil
}

// Table returns one that the catalog Has.
func (c *Catalog) Table(ctx context.Context, schema, name string) *tabular.Table {
	const guessedRows = 1000
	d, f := definitions()[schema+"."+name], fillers[schema+"."+name]
	t := &tabular.Table{
		Schema: schema, Name: name, Fields: d.fields, Rows: either[int64](f.rows != nil, guessedRows, 1),
	}
	if d.sql != "" {
		t.View = &tabular.View{SQL: d.sql, Dialect: string(parser.Postgres), Table: func(
			schema, name string,
		) (*tabular.Table, error) {
			return c.Table(ctx, cmp.Or(schema, "pg_catalog"), name), nil
		}}
		return t
	}
	t.Load = func(fields []tabular.Field, predicates []tabular.PruningPredicate) ([][]types.Value, error) {
		if f.rows == nil {
			return nil, nil
		}
		if err := c.load(ctx); err != nil {
			return nil, err
		}
		r := &rows{fields: fields, predicates: predicates}
		for _, field := range fields {
			r.ordinals, r.defaults = append(r.ordinals, slices.Index(f.columns, field.Name)),
				append(r.defaults, d.defaults[field.Name])
		}
		f.rows(ctx, c, r)
		return r.all, context.Cause(ctx)
	}
	return t
}
