package delta

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var fields = []tabular.Field{
	{Name: "n", Type: types.Of(types.Int4)}, {Name: "p", Type: types.Of(types.Text), Partition: true},
}

func open(folder string) *tableLog {
	l, _ := Format{}.Open(tableformat.Place{
		Files: scan.NewFiles(object.NewStore(nil), 1<<20), Folder: folder, Guard: object.AllowAll,
	}).(*tableLog)
	return l
}

func files(names ...string) (all []*tableformat.File) {
	for _, name := range names {
		all = append(all, &tableformat.File{URI: name, Partition: dictionary{"p": &name}})
	}
	return all
}

func latest(t testing.TB, l *tableLog) *snapshot {
	t.Helper()
	s, err := l.Latest(t.Context())
	must(t, err)
	return own(s)
}

func names(s tableformat.Snapshot) string {
	return strings.Join(slices.Sorted(maps.Keys(tableformat.Keys(s.Files()))), " ")
}

// following returns the write that comes after a version.
func following(s *snapshot, c tableformat.Change) *tableformat.Write {
	return &tableformat.Write{
		Change: c, Position: s.position + 10, Previous: s.position, Base: s.version, Time: time.Now(),
	}
}

func publish(t testing.TB, l *tableLog, w *tableformat.Write) tableformat.Snapshot {
	t.Helper()
	s, err := l.Publish(t.Context(), w)
	must(t, err)
	return s
}

// history makes a table that has had the files a and b, and now has b and c. Its writes are at 10, 20 and 30.
func history(t testing.TB) *tableLog {
	t.Helper()
	l := open(t.TempDir())
	for _, c := range []tableformat.Change{
		{Definition: Format{}.Empty().Define(fields, ""), Added: files("a")},
		{Added: files("b")},
		{Added: files("c"), Removed: files("a")},
	} {
		publish(t, l, following(latest(t, l), c))
	}
	return l
}

// outside writes a version as another engine would, whether or not there is one.
func outside(t testing.TB, l *tableLog, version int64, actions ...string) {
	t.Helper()
	must(t, os.WriteFile(l.commitPath(version), []byte(strings.Join(actions, "\n")), 0o600))
}

func add(name string) string {
	return fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{"p":"x"},"size":1,"dataChange":true}}`, name)
}

func withMetadata(t testing.TB, l *tableLog, change func(*metadata)) string {
	t.Helper()
	m := *latest(t, l).metadata
	change(&m)
	return string(commit{{Metadata: &m}}.encode())
}

func TestACheckpointStandsForTheCommitsBeforeIt(t *testing.T) {
	l := history(t)
	outside(t,
		l,
		3,
		`{"txn":{"appId":"stream","version":4,"lastUpdated":5}}`,
		`{"add":{"path":"d","partitionValues":{},"tags":{"k":"v"}}}`,
	)
	must(t, l.Checkpoint(t.Context(), latest(t, l)))
	for version := range int64(4) {
		must(t, os.Remove(l.commitPath(version)))
	}
	s := latest(t, open(l.folder))
	if names(s) != "b c d" || *s.files[1].Partition["p"] != "c" || s.version != 3 || s.position != 30 ||
		!slices.Equal(s.fields, fields) {
		t.Errorf("got %+v", s)
	}
	if *s.progress[0].Updated != 5 || *s.files[2].Tags["k"] != "v" {
		t.Errorf("another engine's progress is %+v, and its file %+v", s.progress[0], s.files[2])
	}
}

func TestPublishingTwiceChangesNothing(t *testing.T) {
	l := history(t)
	w := following(latest(t, l), tableformat.Change{Added: files("d")})
	outside(t, l, 3, add("first"))
	for _, l := range []*tableLog{l, l, open(l.folder)} {
		if s := publish(t, l, w); s.Version() != 4 || names(s) != "b c d first" {
			t.Errorf("version %d has %s", s.Version(), names(s))
		}
	}
}

func TestAPositionStandsForAVersion(t *testing.T) {
	l := history(t)
	outside(t, l, 3, add("x"))
	publish(t, l, following(latest(t, l), tableformat.Change{Added: files("d")}))
	for _, l := range []*tableLog{l, open(l.folder)} {
		latest(t, l)
		for position, want := range map[int64]string{10: "a", 20: "a b", 30: "b c x"} {
			s, err := l.AsOf(t.Context(), position)
			must(t, err)
			if names(s) != want {
				t.Errorf("%d: got %s, want %s", position, names(s), want)
			}
		}
	}
}

func TestAnOverwrittenCommitIsNoticed(t *testing.T) {
	l := history(t)
	outside(t, l, 2, add("x"))
	if s := latest(t, l); s.position != 20 {
		t.Errorf("the last commit still counts as published, at %d", s.position)
	}
	l = history(t)
	outside(t, l, 1, add("x"))
	if _, err := open(l.folder).Latest(t.Context()); err == nil || !strings.Contains(err.Error(), "overwritten") {
		t.Errorf("got %v", err)
	}
}

func TestAWriteUndoesARewriteThatCameBetweenItsCommitAndItsPublishing(t *testing.T) {
	l := history(t)
	w := following(latest(t, l), tableformat.Change{Removed: files("b"), Added: files("b2")})
	outside(t, l, 3, `{"remove":{"path":"b"}}`, `{"remove":{"path":"c"}}`, `{"add":{"path":"bc","partitionValues":{}}}`)
	if s := publish(t, l, w); names(s) != "b2 c" {
		t.Error(names(s))
	}
}

func TestChangingColumnsKeepsWhatOthersWrote(t *testing.T) {
	l := history(t)
	const theirs = `{"name":"n","type":"integer","nullable":true,"metadata":{"comment":"kept","size":{"a":[1]}}},` +
		`{"name":"nothing","type":"void","nullable":true,"metadata":{}},` +
		`{"name":"list","type":{"type":"array","elementType":"long","containsNull":false},"nullable":true,` +
		`"metadata":{}}`
	schemaOf := func(fields string) string {
		return `{"type":"struct","fields":[` + fields + `,{"name":"p","type":"string","nullable":true,"metadata":{}}]}`
	}
	outside(t, l, 3, withMetadata(t, l, func(m *metadata) { m.Schema = schemaOf(theirs) }))
	base := latest(t, l)
	changed := slices.Clone(base.fields)
	for i := range changed {
		changed[i].Source = changed[i].Name
	}
	changed[0].Name = "m"
	w := following(base, tableformat.Change{Definition: base.Define(changed, ""), Removed: base.files})
	outside(t, l, 4, add("late"), withMetadata(t, l, func(m *metadata) { m.Description = "meanwhile" }))
	s := own(publish(t, l, w))
	if s.metadata.Schema != schemaOf(strings.Replace(theirs, `"n"`, `"m"`, 1)) ||
		s.metadata.Description != "meanwhile" {
		t.Errorf("got %+v", s.metadata)
	}
	if late, err := (Format{}).Resolve(l.folder, s.fields, s.files[0]); err != nil || late.Renamed["m"] != "n" {
		t.Errorf("a file that was appended meanwhile is read as %+v, %v", late, err)
	}
	list := func(v types.Value) types.Value { return types.ArrayValue(types.Of(types.Int8), []types.Value{v}) }
	one := types.IntValue(1)
	for want, row := range map[sqlerr.Code][]types.Value{
		"":                      {one, types.Null, list(one), types.Null},
		sqlerr.DatatypeMismatch: {one, types.TextValue("x"), list(one), types.Null},
		sqlerr.NotNullViolation: {one, types.Null, list(types.Null), types.Null},
	} {
		b := vector.NewBatch([]types.Type{s.fields[0].Type, s.fields[1].Type, s.fields[2].Type, s.fields[3].Type})
		b.AppendValues(row...)
		err := Format{}.NewWriter(l.store, tabular.Sink{Folder: l.folder, Fields: s.fields}).Write(t.Context(), b)
		if (err == nil) != (want == "") || (err != nil && sqlerr.From(err).Code != want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPartitionValuesFollowTheProtocol(t *testing.T) {
	for _, c := range []struct{ typ, stored, want, written string }{
		{"date", "+10000-01-02", "10000-01-02", "same"},
		{"date", "0000-03-04", "0001-03-04 BC", "same"},
		{"date", "-0043-03-15", "0044-03-15 BC", "same"},
		{"date", "0044-03-15 BC", "0044-03-15 BC", "-0043-03-15"},
		{"date", "0099-01-01", "0099-01-01", "same"},
		{"timestamp", "2024-01-02 03:04:05.5", "2024-01-02 03:04:05.5", "same"},
		{"timestamptz", "-0001-01-02T03:04:05Z", "0002-01-02 03:04:05+00 BC", "same"},
		{"bytea", `a\x41`, `\x615c783431`, ""},
		{"bytea", `\u0001\u00FF`, `\x01ff`, ""},
		{"numeric(5,2)", "1E+2", "100.00", "100.00"},
	} {
		typ, _ := types.ParseType(c.typ)
		f := tabular.Field{Name: "Day", Type: typ, Partition: true}
		values, err := partitionValues([]tabular.Field{f}, dictionary{"DAY": &c.stored})
		must(t, err)
		value, err := scan.PartitionValue(typ, values["Day"])
		must(t, err)
		written, _ := writePartitionValue(f, value)
		got := types.Standard.Text(typ, value)
		if got != c.want || *cmp.Or(written, new("")) != strings.Replace(c.written, "same", c.stored, 1) {
			t.Errorf("%+v: read as %s, and written as %s", c, got, *cmp.Or(written, new("")))
		}
	}
}

func TestStatisticsThatWereCutShortPruneNoMatch(t *testing.T) {
	const stats = `{"minValues":{"s":"ab","t":"2024-01-01T00:00:00.000Z","n":1},"maxValues":{"s":"ac",` +
		`"t":"2024-01-01T00:00:00.000Z","n":5}}`
	all := []tabular.Field{
		{Name: "s", Type: types.Of(types.Text)},
		{Name: "t", Type: types.Of(types.Timestamptz)},
		{Name: "n", Type: types.Of(types.Int4)},
	}
	for text, want := range map[string]bool{
		"0 aczzz":                      true,
		"0 ad":                         false,
		"1 2024-01-01 00:00:00.000999": true,
		"1 2024-01-01 00:00:01":        false,
		"2 5":                          true,
		"2 6":                          false,
	} {
		f := all[text[0]-'0']
		value, err := types.Parse(f.Type, text[2:])
		must(t, err)
		if admits(
			stats,
			all,
			[]tabular.PruningPredicate{{Field: f.Name, Outcome: function.Equal, Values: []types.Value{value}}},
		) != want {
			t.Errorf("%s = %s: want %t", f.Name, text[2:], want)
		}
	}
}

func TestGarbageIsNeverLiveOrHidden(t *testing.T) {
	l := history(t)
	for _, name := range []string{
		"a", "b", "stray", "mounted", "p=x y/escaped", "linked", "_hidden/x", ".state/x", "p=1/.crc",
		"." + uuid.NewString() + ".tmp",
	} {
		must(t, object.Put(t.Context(), l.store, object.Join(l.folder, name), nil))
	}
	must(t, os.Symlink("linked", object.Join(l.folder, "link")))
	outside(t, l, 3, add("file:///another/mount/mounted"), add("./p%3Dx%20y/escaped"), add("link"))
	garbage := func(after time.Duration) (found []string) {
		all, err := l.store.Walk(t.Context(), l.folder)
		must(t, err)
		g, err := l.Garbage(t.Context(), latest(t, l), all, time.Now().Add(after), time.Hour)
		must(t, err)
		for _, f := range g.Files {
			found = append(found, cmp.Or(path.Ext(f.Path), f.Name()))
		}
		return found
	}
	if got := garbage(2 * time.Hour); !slices.Equal(got, []string{".tmp", "a", "stray"}) || garbage(0) != nil {
		t.Errorf("got %v, and at once %v", got, garbage(0))
	}
	outside(t, l, 4, withMetadata(t, l, func(m *metadata) {
		m.Configuration = dictionary{"delta.deletedFileRetentionDuration": new("interval 1 week")}
	}))
	if early, late := garbage(6*24*time.Hour), garbage(8*24*time.Hour); early != nil || len(late) != 3 {
		t.Errorf("within the table's retention %v, and after it %v", early, late)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for commit, want := range map[string]string{
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,` +
			`"readerFeatures":["catalogManaged"]}}`: "catalogManaged",
		`{"protocol":{"minReaderVersion":9}}`: "reader version 9",
		`{"add":{"path":"d"`:                  "00000000000000000003.json",
	} {
		l := history(t)
		outside(t, l, 3, commit)
		if _, err := l.Latest(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", commit, err)
		}
	}
}

func FuzzLog(f *testing.F) {
	l := history(f)
	must(f, l.Checkpoint(f.Context(), latest(f, l)))
	for _, path := range []string{l.commitPath(0), l.commitPath(2), l.path("00000000000000000002.checkpoint.parquet")} {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { // any outcome but a panic will do
		r := newReplay("")
		c, _ := parseCommit(data)
		_, _ = r.next(c)
		_ = readParquetActions(object.InMemory(data), int64(len(data)), func(a action) {
			r.apply(a, new(tableformat.Change))
		})
		if s, err := r.snapshot(); err == nil && s.version >= 0 {
			_, _ = s.CheckWritable(), s.actions()
			for _, file := range s.files {
				_, _ = Format{}.Resolve("/t", s.fields, file)
			}
		}
	})
}
