package listing

import (
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLake(t *testing.T, contents map[string]string) *Lake {
	t.Helper()
	store := objecttest.NewMemory()
	for name, text := range contents {
		must(t, object.Put(t.Context(), store, "s3://b/data/"+name, []byte(text)))
	}
	places := Places{Data: []string{"s3://b/data"}, Warehouse: "s3://b/w", Confined: true}
	l, err := NewLake(t.Context(), places, scan.NewFiles(store, 1<<20), nil)
	must(t, err)
	return l
}

func TestPatternsFindDataAndNothingHidden(t *testing.T) {
	l := newLake(t, map[string]string{
		"t/y=1/a.csv": "", "t/y=2/b.csv": "", "t/_SUCCESS": "", "t/.old/c.csv": "", "u.csv": "",
	})
	for pattern, want := range map[string]int{"t": 2, "t/*/a.csv": 1, "**/*.csv": 3} {
		paths, err := l.Expand(t.Context(), pattern)
		must(t, err)
		if files, err := l.Collect(t.Context(), paths); len(files) != want {
			t.Errorf("%s: got %v, %v", pattern, files, err)
		}
	}
}

func TestAConfinedLakeKeepsToItsPlaces(t *testing.T) {
	l := newLake(t, nil)
	for _, name := range []string{"../secret.csv", "s3://b/database/x.csv", "/etc/passwd", "s3://b/w/tables/x.csv"} {
		_, err := l.Export(t.Context(), name, []string{"tables"})
		if err == nil || sqlerr.From(err).Code != sqlerr.InsufficientPrivilege {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// columnsOf returns the columns of the table t.
func columnsOf(t *testing.T, contents map[string]string) string {
	t.Helper()
	l := newLake(t, contents)
	files, err := l.Collect(t.Context(), []string{"s3://b/data/t"})
	must(t, err)
	table, err := l.Table(t.Context(), "t", "s3://b/data/t", files, "", cell.Options{})
	must(t, err)
	var columns []string
	for _, f := range table.Fields {
		columns = append(columns, f.Name+" "+f.Type.Kind.Short())
	}
	return strings.Join(columns, ", ")
}

func TestATableHasTheColumnsOfAllItsFilesAndFolders(t *testing.T) {
	got := columnsOf(t, map[string]string{"t/y=1/a.csv": "n,s\n1,x\n", "t/y=2/b.csv": "N,d\n2.5,2024-01-01\n"})
	if got != "n numeric, s text, d date, y int8" {
		t.Error(got)
	}
}
