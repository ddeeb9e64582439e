package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
)

func open(t *testing.T, folder string) *Log {
	t.Helper()
	l := Open(Config{Store: object.NewStore(nil), Folder: folder, Retention: time.Hour})
	t.Cleanup(l.Close)
	return l
}

// stopped returns a log whose goroutine has ended, so that a test can flush it by hand.
func stopped(t *testing.T, folder string) *Log {
	t.Helper()
	l := open(t, folder)
	l.Close()
	return l
}

func record(l *Log, sql string, age, took time.Duration) *Statement {
	started := time.Now().Add(-age)
	s := &Statement{ID: l.NextID(), SQL: sql, RoleID: "r", State: Finished, Started: started, Ended: started.Add(took)}
	s.Runs = []Run{{Stages: []Stage{{Rows: 7}}, Details: &Details{Plan: &plan.Explanation{Notes: []string{sql}}}}}
	l.Append(s)
	return s
}

func flush(t *testing.T, l *Log) {
	t.Helper()
	if err := l.flush(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func search(t *testing.T, r *Reader, q Search) (texts []string) {
	t.Helper()
	page, _, err := r.Search(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range page {
		texts = append(texts, s.SQL)
	}
	return texts
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMergedSegmentsKeepEveryStatementOnceWithItsDetails(t *testing.T) {
	folder := t.TempDir()
	writer := stopped(t, folder)
	reader := &Reader{Log: open(t, folder), Viewer: Viewer{RoleID: "r"}}
	const count = 2*mergeFanIn + 5
	var first *Statement
	for i := range count {
		s := record(
			writer, fmt.Sprint("select ", i), time.Duration(count-i)*time.Second, time.Duration(i%9)*time.Millisecond,
		)
		if i == 0 {
			first = s
		}
		flush(t, writer)
		if got := search(t, reader, Search{Limit: count}); len(got) != i+1 {
			t.Fatalf("after %d statements there are %d", i+1, len(got))
		}
	}
	if files, _ := filepath.Glob(filepath.Join(folder, "*.statements")); len(files) != 2+5 {
		t.Errorf("there are %d segments", len(files))
	}
	found, err := reader.Find(t.Context(), first.ID)
	if err != nil || found == nil {
		t.Fatalf("found %v: %v", found, err)
	}
	expect(t, found.Runs[0].Details.Plan.Notes, "select 0")
	expect(t, search(t, reader, Search{Offset: 1, Limit: 2}), "select 67", "select 66")
	expect(t, search(t, reader, Search{Order: Oldest, Limit: 2}), "select 0", "select 1")
	expect(t, search(t, reader, Search{Order: Slowest, Limit: 2}), "select 62", "select 53")
	expect(t, search(t, reader, Search{Text: "SELECT 5", Limit: 2}), "select 59", "select 58")
	expect(t, search(t, &Reader{Log: writer, Viewer: Viewer{RoleID: "another"}}, Search{Limit: 2}))
}

func TestIDsAreNeverUsedTwice(t *testing.T) {
	folder := t.TempDir()
	seen := idSet{}
	for _, l := range []*Log{stopped(t, folder), stopped(t, folder), stopped(t, folder)} {
		for i := range 2*blockSize + 10 { // The second block is claimed in time, and a third is not.
			if i == blockSize/2 {
				if err := l.refillIDs(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			if id := l.NextID(); !seen.add(id) {
				t.Fatalf("%d came twice", id)
			}
		}
	}
}

func TestOldStatementsExpire(t *testing.T) {
	folder := t.TempDir()
	l := stopped(t, folder)
	record(l, "old", 2*time.Hour, time.Second)
	flush(t, l)
	record(l, "long", 2*time.Hour, 90*time.Minute)
	flush(t, l)
	expect(t, search(t, &Reader{Log: l, Viewer: Viewer{SeesAll: true}}, Search{Limit: 5}), "long")
	l.swept = time.Time{}
	err := l.sweep(t.Context())
	if files, _ := filepath.Glob(filepath.Join(folder, "*.statements")); err != nil || len(files) != 1 {
		t.Errorf("left %q: %v", files, err)
	}
}

func TestAFailingFolderLosesNothingThatFitsInMemory(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(folder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	l := stopped(t, folder)
	record(l, "kept", 0, 0)
	if l.flush(t.Context()) == nil {
		t.Fatal("it wrote into a file as if that were a folder")
	}
	expect(t, search(t, &Reader{Log: l, Viewer: Viewer{SeesAll: true}}, Search{Limit: 5}), "kept")
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	flush(t, l)
	expect(t, search(t, &Reader{Log: open(t, folder), Viewer: Viewer{SeesAll: true}}, Search{Limit: 5}), "kept")
}

func TestADamagedSegmentIsReportedAndHidesNoOther(t *testing.T) {
	folder := t.TempDir()
	l := stopped(t, folder)
	damaged := record(l, "damaged", time.Second, 0)
	flush(t, l)
	record(l, "whole", 0, 0)
	flush(t, l)
	err := os.WriteFile(filepath.Join(folder, spanOf([]*Statement{damaged}).name()), []byte("x"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	reader := &Reader{Log: l, Viewer: Viewer{SeesAll: true}}
	expect(t, search(t, reader, Search{Limit: 5}), "whole")
	if reader.Gap == nil {
		t.Error("the damage went unreported")
	}
}
