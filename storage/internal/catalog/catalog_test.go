package catalog

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func table(name string) *Entry { return &Entry{ID: name, Kind: Table, Schema: Public, Name: name} }

func role(name string, memberOf ...string) *Entry {
	return &Entry{ID: name, Kind: Role, Name: name, Account: Account{MemberOf: memberOf}}
}

func view(name, reads string) *Entry {
	return &Entry{ID: name, Kind: View, Schema: Public, Name: name, Reads: []Read{{ID: reads}}}
}

func putting(entries ...*Entry) Change { return Change{Put: entries} }

func deleting(id string) Change { return Change{Delete: []string{id}} }

func TestWhatAChangeDependsOnIsCheckedInEitherOrder(t *testing.T) {
	schema := &Entry{ID: "s", Kind: Schema, Schema: "s"}
	base := NewState(Public).With(putting(
		schema, table("t"), view("v", "t"), view("w", "t"), table("u"), role("a"), role("b"),
	))
	namesake, inSchema, owned := table("n2"), table("x"), table("y")
	namesake.Name, inSchema.Schema, owned.Owner = "n", "s", "a"
	noRole := func(string) bool { return false }
	for name, pair := range map[string][2]Change{
		"one entry":    {putting(table("t")), putting(table("t"))},
		"one name":     {putting(table("n")), putting(namesake)},
		"a schema":     {deleting("s"), putting(inSchema)},
		"a view":       {deleting("u"), putting(view("z", "u"))},
		"an owner":     {deleting("a"), putting(owned)},
		"a role cycle": {putting(role("a", "b")), putting(role("b", "a"))},
		"a view cycle": {putting(view("v", "w")), putting(view("w", "v"))},
	} {
		for i, c := range pair {
			if base.Check(base, c, noRole) != "" || base.With(pair[1-i]).Check(base, c, noRole) == "" {
				t.Errorf("%s: change %d must hold alone, and fail after the other", name, i)
			}
		}
	}
	if fault := base.With(putting(table("p"))).Check(base, putting(table("q")), noRole); fault != "" {
		t.Error(fault)
	}
}

func TestAColumnKeepsItsIDAndNoOtherGetsIt(t *testing.T) {
	e := table("t").WithColumns(nil, []tabular.Field{{Name: "a"}, {Name: "b"}})
	e.Columns[0].Comment, e.Columns[1].Comment = "first", "second"
	before := e.Identify([]tabular.Field{{Name: "a"}, {Name: "b"}, {Name: "of another engine"}})
	e = e.WithColumns(before, []tabular.Field{{ID: 1, Name: "b"}, {Name: "a"}})
	if want := []Column{{ID: 1, Name: "b", Comment: "first"}, {ID: 4, Name: "a"}}; !reflect.DeepEqual(e.Columns, want) {
		t.Errorf("got %+v", e.Columns)
	}
}

func commit(t *testing.T, l *Log, c *Commit) {
	t.Helper()
	_, err := l.Commit(t.Context(), l.Known(), func(*State, []*Commit) (*Commit, error) { return c, nil })
	if err != nil {
		t.Error(err)
	}
}

func appending(table, uri string) *Commit {
	change := tableformat.Change{Added: []*tableformat.File{{URI: uri}}}
	return &Commit{Writes: map[string]*tableformat.Write{table: {Change: change}}}
}

func TestWaitingCommitsShareARecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(objecttest.Request) (objecttest.Fault, time.Duration) { return objecttest.None, time.Second }
		l, err := Open(t.Context(), &objecttest.Faulty{Store: objecttest.NewMemory(), Decide: slow}, "s3://b/w")
		must(t, err)
		var sessions sync.WaitGroup
		for i := range 50 {
			sessions.Go(func() { commit(t, l, appending("t", fmt.Sprint(i))) })
		}
		sessions.Wait()
		writes, err := l.Writes(t.Context(), "t", 0, l.Known().Marks("t").Written)
		must(t, err)
		files := 0
		for _, w := range writes {
			files += len(w.Added)
		}
		if l.Known().Position() > 2 || files != 50 {
			t.Errorf("%d records hold %d files", l.Known().Position(), files)
		}
	})
}

func TestACheckpointHasTheEntriesAndMarks(t *testing.T) {
	store := objecttest.NewMemory()
	l, err := Open(t.Context(), store, "s3://b/w")
	must(t, err)
	commit(t, l, &Commit{Change: putting(table("t"))})
	commit(t, l, appending("t", "f"))
	for i := range 100 {
		commit(t, l, &Commit{Change: putting(table(fmt.Sprint(i)))})
	}
	must(t, store.Remove(t.Context(), l.path(1, recordSuffix)))
	again, err := Open(t.Context(), store, "s3://b/w")
	must(t, err)
	if s := again.Known(); s.Position() != 102 || len(s.All()) != 102 || s.Marks("t").Written != 2 {
		t.Errorf("position %d, %d entries, %+v", s.Position(), len(s.All()), s.Marks("t"))
	}
	must(t, store.Remove(t.Context(), l.path(101, recordSuffix)))
	if _, err := Open(t.Context(), store, "s3://b/w"); err == nil || !strings.Contains(err.Error(), "101 is missing") {
		t.Errorf("a log with a hole gave %v", err)
	}
}

func TestFormat1IsReadAsTodays(t *testing.T) {
	r, err := decode([]byte(`{"format": 1, "id": "x", "put": [
		{"id": "t", "kind": "table", "schema": "public", "name": "t", "comments": {"": "own", "b": "second"}},
		{"id": "v", "kind": "view", "schema": "public", "name": "v", "comments": {"n": "shown"},
		 "columns": [{"name": "n", "type": "integer"}], "reads": [{"name": "t", "id": "t", `+
		`"columns": ["a", "b"]}]}]}`), 1)
	must(t, err)
	s := r.applyTo(NewState(Public), 1)
	table, view := s.Get("t"), s.Get("v")
	second := table.Identify([]tabular.Field{{Name: "a"}, {Name: "b"}})[1]
	if table.Comment != "own" || table.Column("b").Comment != "second" || view.Column("n").Comment != "shown" ||
		view.Reads[0].ColumnIDs[1] != second.ID {
		t.Errorf("got %+v and %+v", table, view)
	}
}
