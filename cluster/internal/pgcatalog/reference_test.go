package pgcatalog

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "write the reference page again")

const heading = `# The catalog

PostgreSQL's catalog is here as tables, views and functions that any query can use. This page is made from their ` +
	`definitions by
` + "`go test ./cluster/internal/pgcatalog -rewrite`" + `.

- Files appear as tables, and an unreadable one as a table with no columns. Listing the columns of a CSV or JSON ` +
	`file reads all of it once.
- An OID is derived from an object's identity, so it is the same on every coordinator and survives restarts and renames.
- The types of the catalog such as regclass are there too, but no table can have a column of one.
- A query that applies one of these functions to a column runs on the coordinator alone.
- The [system tables](settings.md#system-tables) of the schema zarrow are not listed, so that tools do not take ` +
	`them for data.
`

func TestTheReferenceIsCurrent(t *testing.T) {
	var filled, empty, functions []string
	for _, name := range slices.Sorted(maps.Keys(definitions())) {
		short := strings.TrimPrefix(name, "pg_catalog.")
		if definitions()[name].sql != "" || fillers[name].rows != nil {
			filled = append(filled, short)
		} else {
			empty = append(empty, short)
		}
	}
	for _, o := range callable() {
		functions = append(functions, o.name)
	}
	want := heading
	for i, names := range [][]string{filled, empty, slices.Compact(functions)} {
		want += "\n## " + []string{"Tables and views", "Tables that are always empty", "Functions"}[i] + "\n\n"
		for line := range slices.Chunk(names, 4) {
			want += "`" + strings.Join(line, "`, `") + "`,\n"
		}
		want = strings.TrimSuffix(want, ",\n") + ".\n"
	}
	const path = "../../../docs/catalog.md"
	if *rewrite {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is not what the definitions give: run this test with -rewrite (%v)", path, err)
	}
}

func TestFillersNameRealColumns(t *testing.T) {
	for table, f := range fillers {
		for _, column := range f.columns {
			if _, ok := definitions()[table].defaults[column]; !ok {
				t.Errorf("%s has no column %s", table, column)
			}
		}
	}
}
