package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/gate"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// pointer says which metadata is a table's current one, and changes that in one step.
type pointer interface {
	// current returns a state that lacks its files. Its number is -1 if there is no table.
	current(ctx context.Context) (*state, error)
	// swap applies an update. It fails with tableformat.ErrBehind if the base is no longer current.
	swap(ctx context.Context, base *state, u *update) (*state, error)
}

// tableLog implements tableformat.Log.
type tableLog struct {
	pointer
	owner  string
	gate   *gate.Gate
	latest atomic.Pointer[state]
}

// positionKey, with a log's owner after it, is the property that holds a state's position.
const positionKey = "zarrow.position"

// complete gives a state its position and its files.
func (l *tableLog) complete(ctx context.Context, s *state) (_ *state, err error) {
	s = new(*s)
	s.position, _ = strconv.ParseInt(s.Properties[positionKey+l.owner], 10, 64)
	if known := l.latest.Load(); known != nil && known.version == s.version {
		s.dataFiles = known.dataFiles
		return s, nil
	}
	s.dataFiles, err = s.listFiles(ctx)
	return s, err
}

// show makes a state the latest. It needs the gate.
func (l *tableLog) show(ctx context.Context, s *state, err error) error {
	if err == nil {
		s, err = l.complete(ctx, s)
	}
	if err == nil {
		l.latest.Store(s)
	}
	return err
}

func (l *tableLog) refresh(ctx context.Context) error {
	s, err := l.current(ctx)
	return l.show(ctx, s, err)
}

func (l *tableLog) Latest(ctx context.Context) (tableformat.Snapshot, error) {
	if err := l.gate.Refresh(ctx, func() error { return l.refresh(ctx) }); err != nil {
		return nil, err
	}
	return l.latest.Load(), nil
}

func (l *tableLog) AsOf(ctx context.Context, position int64) (tableformat.Snapshot, error) {
	s := l.latest.Load()
	for s.position > position {
		if len(s.Earlier) == 0 {
			const message = `could not serialize access: the metadata of "%s" no longer reaches the transaction's ` +
				`snapshot`
			return nil,
				sqlerr.New(sqlerr.SerializationFailure, message, s.folder).WithHint("Run the transaction again.")
		}
		path, err := s.locate(s.Earlier[len(s.Earlier)-1].Path)
		if err != nil {
			return nil, err
		}
		v, err := s.format.read(ctx, tableformat.Place{Files: s.files, Guard: s.guard}, path, tableformat.Travel{})
		if err != nil {
			return nil, err
		}
		s = stateOf(v)
		s.position, _ = strconv.ParseInt(s.Properties[positionKey+l.owner], 10, 64)
	}
	return l.complete(ctx, s)
}

// at returns the version with another of its snapshots.
func (v *version) at(at tableformat.Travel) (*version, error) {
	past := *v
	past.fields, past.snapshot = nil, nil
	return &past, past.choose(at)
}

func (l *tableLog) At(ctx context.Context, at tableformat.Travel) (tableformat.Snapshot, error) {
	s, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	past, err := s.at(at)
	if err != nil {
		return nil, err
	}
	return l.complete(ctx, &state{version: past, number: s.number})
}

func (l *tableLog) History(ctx context.Context) ([]tableformat.Commit, error) {
	s, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	return s.History(), nil
}

func (l *tableLog) Changes(ctx context.Context, from, to tableformat.Snapshot) ([]tableformat.Change, error) {
	first, last := own(from), own(to)
	if first.CurrentSchema != last.CurrentSchema {
		return []tableformat.Change{{Definition: json.RawMessage("{}")}}, nil
	}
	isFirst := func(s *snapshot) bool {
		return s == first.snapshot ||
			(s != nil && first.snapshot != nil && s.ManifestList == first.snapshot.ManifestList)
	}
	changes, files, err := last.changesBack(ctx, func(s *snapshot, _ []*tableformat.File) bool { return isFirst(s) })
	// The history may have been cut, or rolled back past the first version.
	if rest := difference(first.dataFiles, files); len(rest.Added)+len(rest.Removed) > 0 {
		changes = slices.Insert(changes, 0, rest)
	}
	return changes, err
}

func difference(before, after []*tableformat.File) tableformat.Change {
	return tableformat.Change{Added: tableformat.Without(after, before), Removed: tableformat.Without(before, after)}
}

// changesBack lists what each snapshot has changed, from the one after the last that isFarEnough picks.
// It returns too the files before those changes.
func (s *state) changesBack(
	ctx context.Context, isFarEnough func(*snapshot, []*tableformat.File) bool,
) (changes []tableformat.Change, files []*tableformat.File, err error) {
	past := *s.version
	files = s.dataFiles
	for past.snapshot != nil && !isFarEnough(past.snapshot, files) && len(changes) < maxEarlier {
		made := past.snapshot
		past.snapshot = nil
		if made.Parent != nil {
			past.snapshot = s.find(*made.Parent)
		}
		before, err := past.listFiles(ctx)
		if err != nil {
			return nil, nil, err
		}
		c := difference(before, files)
		c.Operation, c.Blind = made.Summary["operation"], made.Summary[blindKey] == "true"
		c.Rearranges = c.Operation == "replace" && past.snapshot != nil
		changes, files = append(changes, c), before
	}
	slices.Reverse(changes)
	return changes, files, nil
}

// rebase fits a write to what other engines have committed since it was checked.
func (s *state) rebase(ctx context.Context, c tableformat.Change) (tableformat.Change, error) {
	hasAll := func(_ *snapshot, files []*tableformat.File) bool {
		return len(tableformat.Without(c.Removed, files)) == 0
	}
	switch {
	case len(c.Removed) == 0 || hasAll(nil, s.dataFiles):
		return c, nil
	case c.Rearranges:
		return tableformat.Change{}, nil
	}
	since, _, err := s.changesBack(ctx, hasAll)
	return c.After(since, s.folder), err
}

func (l *tableLog) Publish(ctx context.Context, w *tableformat.Write) (s tableformat.Snapshot, err error) {
	err = l.gate.Do(ctx, func() error {
		for {
			if err := l.refresh(ctx); err != nil {
				return err
			}
			if base := l.latest.Load(); base.position >= w.Position {
				s = base
				return nil
			} else if base.position != w.Previous {
				return tableformat.ErrBehind
			}
			if next, err := l.commit(ctx, w); !errors.Is(err, tableformat.ErrBehind) {
				err = l.show(ctx, next, err)
				s = l.latest.Load()
				return err
			}
		}
	})
	return s, err
}

// commit tries once to add a write after the latest state. It needs the gate, and returns a state without its files.
func (l *tableLog) commit(ctx context.Context, w *tableformat.Write) (*state, error) {
	base := l.latest.Load()
	u, defined, err := base.newUpdate(w)
	if err != nil {
		return nil, err
	}
	if w.Position > 0 {
		u.properties[positionKey+l.owner] = fmt.Sprint(w.Position)
	}
	change, err := base.rebase(ctx, w.Change)
	if err == nil && len(change.Added)+len(change.Removed) > 0 {
		err = defined.addSnapshot(ctx, u, change)
	}
	var next *state
	if err == nil {
		next, err = l.swap(ctx, base, u)
	}
	if errors.Is(err, tableformat.ErrBehind) { // What is left of these does no harm.
		_ = object.RemoveAll(object.WithKeys(ctx, base.keys), base.files.Store, base.folder, u.written)
	}
	return next, err
}

func (l *tableLog) Preview(
	ctx context.Context, base tableformat.Snapshot, writes []*tableformat.Write,
) (tableformat.Snapshot, error) {
	s := own(base)
	for _, w := range writes {
		_, defined, err := s.newUpdate(w)
		if err != nil {
			return nil, err
		}
		c, err := s.rebase(ctx, w.Change)
		if err != nil {
			return nil, err
		}
		files := append(tableformat.Without(s.dataFiles, c.Removed), c.Added...)
		s = &state{version: defined, number: s.number + 1, outside: s.outside, position: w.Position, dataFiles: files}
	}
	return s, nil
}

func (*tableLog) Checkpoint(context.Context, tableformat.Snapshot) error {
	return errors.ErrUnsupported
}

// Garbage picks only data files. It goes by their names alone, so that no spelling of a path can hide a use.
func (*tableLog) Garbage(
	ctx context.Context, latest tableformat.Snapshot, files []object.Info, now time.Time, retention time.Duration,
) (garbage tableformat.Garbage, err error) {
	s, cutoff := own(latest), now.Add(-retention)
	if s.Properties["gc.enabled"] == "false" {
		return garbage, nil
	}
	needed, err := s.namesInUse(ctx, cutoff)
	for _, f := range files {
		name, _ := object.Inside(s.folder, f.Path)
		isData := strings.HasPrefix(name, "data/") && strings.HasSuffix(name, ".parquet") && !f.IsLink
		if isData && !needed[f.Name()] && f.Modified.Before(cutoff) && err == nil {
			garbage.Files, garbage.HasUncommitted = append(garbage.Files, f), true
		}
	}
	return garbage, err
}

// namesInUse covers each snapshot that a branch or a tag has, or that was replaced after a time.
func (v *version) namesInUse(ctx context.Context, since time.Time) (map[string]bool, error) {
	ids := []int64{*cmp.Or(v.Current, new(int64))}
	for _, ref := range v.Refs {
		ids = append(ids, ref.ID)
	}
	for _, s := range v.Snapshots {
		if s.Millis > since.UnixMilli() {
			ids = append(ids, s.ID, *cmp.Or(s.Parent, &s.ID))
		}
	}
	slices.Sort(ids)
	names, past := map[string]bool{}, *v
	for _, id := range slices.Compact(ids) {
		past.snapshot = v.find(id)
		list, err := past.manifestList(ctx)
		if err != nil {
			return nil, err
		}
		entries, err := past.allEntries(ctx, list, nil)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			names[path.Base(e.path)] = true
		}
	}
	return names, nil
}
