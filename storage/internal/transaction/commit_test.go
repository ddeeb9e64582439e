package transaction

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// setUp returns a manager over a store in memory, with an empty table t.
func setUp(t *testing.T, store object.Store) *Manager {
	t.Helper()
	m, err := newManager(t.Context(), store, 0)
	must(t, err)
	t.Cleanup(m.Close)
	tx := m.NewTransaction()
	_, err = createTable(t.Context(), tx, "t")
	must(t, err)
	must(t, tx.Commit(t.Context(), Isolation{}))
	return m
}

// begin returns an open transaction that has run some steps on t.
func begin(t *testing.T, m *Manager, steps ...step) *Transaction {
	t.Helper()
	tx := m.NewTransaction()
	for _, p := range steps {
		p.table = "t"
		must(t, p.run(t.Context(), tx))
	}
	return tx
}

func run(t *testing.T, m *Manager, steps ...step) {
	t.Helper()
	must(t, begin(t, m, steps...).Commit(t.Context(), Isolation{}))
}

func expectRows(t *testing.T, m *Manager, want ...row) {
	t.Helper()
	got, err := selectAll(t.Context(), m.NewTransaction(), "t")
	must(t, err)
	if !slices.Equal(got, sorted(want)) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func liveFiles(t *testing.T, m *Manager) int {
	t.Helper()
	table, err := findTable(t.Context(), m.NewTransaction(), "t")
	must(t, err)
	return len(table.write.files())
}

func add(key int64) step { return step{verb: appending, row: row{key, 1}} }

func TestOnlyRowsThatWouldHaveMatchedConflict(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile []step
		isolation Isolation
		conflicts bool
	}{
		"the key":                    {[]step{add(4)}, Isolation{}, true},
		"beyond the statistics":      {[]step{add(6)}, Isolation{}, false},
		"within the statistics":      {[]step{add(2), add(6)}, Isolation{}, false},
		"a blind append, yielded to": {[]step{add(4)}, Isolation{BeforeBlindAppends: true}, false},
		"an upsert, not yielded to": {
			[]step{{verb: upserting, row: row{4, 1}}}, Isolation{BeforeBlindAppends: true}, true,
		},
	} {
		m := setUp(t, objecttest.NewMemory())
		tx := begin(t, m, step{verb: upserting, row: row{4, 1}})
		run(t, m, c.meanwhile...)
		if err := tx.Commit(t.Context(), c.isolation); IsConflict(err) != c.conflicts || (err != nil && !c.conflicts) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCompactionFailsNoOne(t *testing.T) {
	m := setUp(t, objecttest.NewMemory())
	run(t, m, add(2))
	run(t, m, add(4))
	tx := begin(t, m, step{verb: upserting, row: row{2, 5}})
	run(t, m, step{verb: compacting})
	must(t, tx.Commit(t.Context(), Isolation{}))
	expectRows(t, m, row{2, 6}, row{4, 1})
}

func TestSmallWritesMakeNoHeapOfFiles(t *testing.T) {
	store := objecttest.NewMemory()
	m := setUp(t, store)
	var want []row
	var steps []step
	for key := range int64(300) {
		want, steps = append(want, row{key, 1}), append(steps, add(key))
	}
	run(t, m, steps...)
	all, _ := store.Walk(t.Context(), warehouse)
	all = slices.DeleteFunc(all, func(f object.Info) bool { return !strings.HasPrefix(f.Name(), "part-") })
	if len(all) != 2 {
		t.Errorf("one transaction has stored %d files in two partitions", len(all))
	}
	for _, p := range steps {
		run(t, m, p)
		m.Close()
	}
	if n := liveFiles(t, m); n > 2*(crowdedFiles+crowdedFiles/4) {
		t.Errorf("%d files are left", n)
	}
	expectRows(t, m, slices.Concat(want, want)...)
}

func TestWhoeverComesNextPublishes(t *testing.T) {
	memory, refusing := objecttest.NewMemory(), false
	m := setUp(t, &readOnly{memory, func(path string) bool { return refusing && strings.Contains(path, "_delta_log") }})
	refusing = true
	run(t, m, add(1))
	expectRows(t, m, row{1, 1})
	o := outsider{store: memory, folder: m.Location(m.log.Known().Find(catalog.Public, "t"))}
	before, err := o.latest(t.Context())
	must(t, err)
	next, err := newManager(t.Context(), memory, 0)
	must(t, err)
	must(t, next.Recover(t.Context()))
	after, err := o.latest(t.Context())
	must(t, err)
	if len(before.Files()) != 0 || len(after.Files()) != 1 {
		t.Errorf("another engine saw %d files, and then %d", len(before.Files()), len(after.Files()))
	}
}

// readOnly refuses to make some log files.
type readOnly struct {
	object.Store
	refuses func(path string) bool
}

func (r *readOnly) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if r.refuses(path) {
		return object.Refusal{Cause: fs.ErrPermission}
	}
	return r.Store.PutIfAbsent(ctx, path, data)
}

func TestACatalogThatIsOlderThanItsTablesIsRefused(t *testing.T) {
	store := objecttest.NewMemory()
	run(t, setUp(t, store), add(1))
	must(t, store.Remove(t.Context(), warehouse+"/_catalog/00000000000000000002.json"))
	m, err := newManager(t.Context(), store, 0)
	must(t, err)
	if _, err := findTable(t.Context(), m.NewTransaction(), "t"); err == nil ||
		sqlerr.From(err).Code != sqlerr.DataCorrupted {
		t.Errorf("got %v", err)
	}
}

func TestLocksConflictAsInPostgreSQL(t *testing.T) {
	for a, row := range []string{
		".......X", "......XX", "....XXXX", "...XXXXX", "..XX.XXX", "..XXXXXX", ".XXXXXXX", "XXXXXXXX",
	} {
		for b, mark := range row {
			if locksConflict(a+1, b+1) != (mark == 'X') {
				t.Errorf("modes %d and %d", a+1, b+1)
			}
		}
	}
}

// A reader publishes a write whose writer has died. Whichever of its requests fails, it must not see the table as it
// was before.
func TestAReaderThatPublishesAWriteSeesIt(t *testing.T) {
	for _, format := range []string{"", "iceberg"} {
		var requests atomic.Int64
		// In the first round nothing fails, and the requests are counted.
		for failing, all := int64(0), int64(0); failing <= all; failing++ {
			requests.Store(0)
			store := &objecttest.Faulty{Store: withUnpublishedRow(t, format)}
			store.Decide = func(objecttest.Request) (objecttest.Fault, time.Duration) {
				if requests.Add(1) == failing {
					return objecttest.Failed, 0
				}
				return objecttest.None, 0
			}
			reader, err := newManager(t.Context(), store, 0)
			if err != nil {
				continue
			}
			rows, err := selectAll(t.Context(), reader.NewTransaction(), "t")
			reader.Close()
			if (err == nil || failing == 0) && len(rows) != 1 {
				t.Errorf("format %q: with request %d failing, a reader saw %v (%v)", format, failing, rows, err)
			}
			all = max(all, requests.Load())
		}
	}
}

// withUnpublishedRow returns a warehouse whose table t has one row, which only the warehouse's log knows of.
func withUnpublishedRow(t *testing.T, format string) object.Store {
	t.Helper()
	ctx, store := t.Context(), objecttest.NewMemory()
	m, err := newManager(ctx, store, 0)
	must(t, err)
	defer m.Close()
	tx := m.NewTransaction()
	_, err = createTableAs(ctx, tx, "t", format)
	must(t, err)
	must(t, tx.Commit(ctx, Isolation{}))
	c, err := begin(t, m, step{verb: appending, row: row{1, 1}}).newCommit(ctx, Isolation{})
	must(t, err)
	_, err = c.land(ctx)
	must(t, err)
	return store
}
