package delta

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
)

// Vacuum removes the files that the table has not needed since cutoff, and the checkpoints that had been superseded by then.
func (l *Log) Vacuum(ctx context.Context, cutoff time.Time) error {
	files, err := l.store.Walk(ctx, l.folder)
	if err != nil {
		return object.Failure("read", l.folder, err)
	}
	s, err := l.Latest(ctx)
	if err != nil {
		return err
	}
	garbage, strays, err := l.garbage(s, files, cutoff)
	if err == nil && strays { // they may be a slow writer's, which must learn of this before it commits
		if _, err = l.Commit(ctx, s, Change{Operation: "VACUUM START", swept: cutoff}); err == nil {
			s, err = l.Latest(ctx)
		}
		if err == nil {
			garbage, _, err = l.garbage(s, files, cutoff)
		}
	}
	if err != nil {
		return err
	}
	return object.RemoveAll(ctx, l.folder, garbage)
}

// garbage reports in strays whether some of it was never committed.
func (l *Log) garbage(s *Snapshot, files []object.Info, cutoff time.Time) (garbage []object.Info, strays bool, err error) {
	needed := map[string]time.Time{} // until when
	note := func(uri string, until time.Time) {
		path, failure := Location(l.folder, uri)
		needed[path], err = until, cmp.Or(err, failure)
	}
	for _, t := range s.tombstones {
		note(t.Path, time.UnixMilli(t.Removed))
	}
	for _, f := range s.Files {
		note(f.Path, cutoff.Add(time.Hour))
	}
	var superseded []object.Info
	for _, f := range files {
		name, _ := object.Inside(l.folder, f.Path)
		until, committed := needed[f.Path]
		switch old := !cmp.Or(until, f.Modified).After(cutoff); {
		case !old:
		case strings.HasSuffix(name, ".checkpoint.parquet"):
			garbage, superseded = append(garbage, superseded...), []object.Info{f}
		case !strings.HasPrefix(name, "_") || strings.Contains(strings.Split(name, "/")[0], "="):
			garbage, strays = append(garbage, f), strays || !committed
		}
	}
	return garbage, strays, err
}
