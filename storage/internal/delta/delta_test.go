package delta

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

var fields = []tabular.Field{{Name: "n", Type: types.Of(types.Int4)}, {Name: "p", Type: types.Of(types.Text), Partition: true}}

func open(folder string) *Log { return NewLog(folder, func(string) error { return nil }) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history makes a table that has had the files a and b, and now has b and c.
func history(t testing.TB) *Log {
	t.Helper()
	l, file := open(t.TempDir()), func(name string) []*File { return []*File{{Path: name, Partition: dictionary{"p": &name}}} }
	var base *Snapshot
	for _, c := range []Change{{Fields: fields, Added: file("a")}, {Added: file("b")}, {Added: file("c"), Removed: file("a")}} {
		_, err := l.Commit(t.Context(), base, c)
		must(t, err)
		base, err = l.Latest(t.Context())
		must(t, err)
	}
	return l
}

func TestACheckpointStandsForTheCommitsBeforeIt(t *testing.T) {
	l := history(t)
	must(t, l.Checkpoint(t.Context()))
	for version := range int64(3) {
		must(t, os.Remove(l.commitPath(version)))
	}
	s, err := open(l.folder).Latest(t.Context())
	must(t, err)
	if len(s.Files) != 2 || s.Files[0].Path != "b" || *s.Files[1].Partition["p"] != "c" || s.Version != 2 || !slices.Equal(s.Fields, fields) {
		t.Errorf("got %+v", s)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for commit, want := range map[string]string{
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"]}}`: "deletionVectors",
		`{"protocol":{"minReaderVersion":9}}`: "reader version 9",
		`{"add":{"path":"d"`:                  "00000000000000000003.json",
	} {
		l := history(t)
		must(t, os.WriteFile(l.commitPath(3), []byte(commit), 0o600))
		if _, err := l.Latest(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", commit, err)
		}
	}
}

func FuzzLog(f *testing.F) {
	l := history(f)
	must(f, l.Checkpoint(f.Context()))
	for _, path := range []string{l.commitPath(0), l.commitPath(2), l.path("00000000000000000002.checkpoint.parquet")} {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { // any outcome but a panic will do
		r := newReplay()
		actions, _ := parseCommit(data)
		for _, a := range actions {
			r.apply(a)
		}
		_ = readCheckpoint(object.InMemory(data), int64(len(data)), r)
		if s, err := r.snapshot(); err == nil {
			_, _ = s.CheckWritable(), s.actions()
		}
	})
}
