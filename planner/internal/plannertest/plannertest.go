// Package plannertest gives the planner's tests a catalog that has no files.
package plannertest

import (
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/planner/internal/bind"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
	"github.com/zarrowdb/zarrow/planner/internal/rewrite"
)

// Catalog has tables of bigint columns, each given as the number of values that it ranges over. The first is the number
// of rows.
type Catalog struct{}

var tables = map[string][]struct {
	name   string
	values int64
}{
	"items":   {{"id", 8_000_000}, {"sale", 2_000_000}, {"product", 10_000}, {"price", 1000}},
	"sales":   {{"id", 2_000_000}, {"buyer", 100_000}, {"day", 1000}},
	"buyers":  {{"id", 100_000}, {"country", 50}},
	"regions": {{"id", 50}, {"size", 5}},
}

func (Catalog) Table(_, name string) (*tabular.Table, error) {
	t := &tabular.Table{Name: name, Rows: tables[name][0].values, Stats: map[string]tabular.FieldStats{}}
	for _, column := range tables[name] {
		t.Fields = append(t.Fields, tabular.Field{Name: column.name, Type: types.Of(types.Int8)})
		t.Stats[column.name] = tabular.FieldStats{Range: tabular.Range{
			Known: true, Min: types.IntValue(1), Max: types.IntValue(column.values),
		}}
	}
	t.RangeOf = func(_ tabular.Split, field string) tabular.Range { return t.Stats[field].Range }
	t.Splits = func([]tabular.PruningPredicate) ([]tabular.Split, error) { return []tabular.Split{{Rows: t.Rows}}, nil }
	return t, nil
}

func (Catalog) Files(string, []string, map[string]string) (*tabular.Table, error)  { return nil, nil }
func (Catalog) PastTable(_, _ string, _ map[string]string) (*tabular.Table, error) { return nil, nil }
func (Catalog) Enum(string, []string) (types.Type, error)                          { return types.Type{}, nil }
func (Catalog) Routines(string, []string) ([]*tabular.Routine, error)              { return nil, nil }
func (Catalog) CanRead(string) bool                                                { return false }
func (Catalog) TableNames(string) []string                                         { return nil }
func (Catalog) CheckFiles() error                                                  { return nil }
func (Catalog) Functions(string) ([]*function.Scalar, error)                       { return nil, nil }
func (Catalog) Schemas() ([]string, error)                                         { return nil, nil }
func (Catalog) Setting(string) (string, error)                                     { return "", nil }
func (Catalog) Budget() *logical.Budget                                            { return nil }
func (Catalog) Now() time.Time                                                     { return time.Time{} }

// Statement parses a query.
func Statement(t testing.TB, sql string) bind.Statement {
	t.Helper()
	sources, err := parser.Parse(parser.Postgres, sql)
	if err != nil {
		t.Fatal(err)
	}
	return bind.Statement{Syntax: sources[0].Statement}
}

// Rewritten binds a query and applies all the rules.
func Rewritten(t testing.TB, sql string) *logical.Query {
	t.Helper()
	q := bind.Bind(Statement(t, sql), Catalog{}, nil)
	for _, rule := range rewrite.Rules {
		rule.Apply(q)
	}
	return q
}

// Nodes lists the operators of one type in a tree.
func Nodes[N plan.Node](root plan.Node) (found []N) {
	plan.Walk(root, func(n plan.Node) {
		if wanted, ok := n.(N); ok {
			found = append(found, wanted)
		}
	})
	return found
}
