package transaction

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file removes the files that nothing needs. Age only picks the candidates. What makes it safe is a commit:
// VACUUM lists the files, commits a mark, and then spares whatever is in use as of that mark.
// A transaction that was open meanwhile, and could lose a file by it, finds the mark and fails.

// Vacuum removes the files that a table has not needed for some time.
func (m *Manager) Vacuum(ctx context.Context, e *catalog.Entry, retention time.Duration) error {
	folder, now := m.Location(e), m.Now()
	files, err := m.store.Walk(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return object.Failure("read", folder, err)
	}
	garbage, err := m.garbage(ctx, e, files, now, retention)
	if err != nil || len(garbage.Files) == 0 {
		return err
	}
	mark := &catalog.Commit{Vacuumed: []string{e.ID}}
	if garbage.HasUncommitted {
		mark.Swept = mark.Vacuumed
	}
	if err := m.commitMark(ctx, mark); err != nil {
		return err
	}
	confirmed, err := m.garbage(ctx, e, files, now, retention)
	if err != nil {
		return err
	}
	announced := map[string]bool{}
	for _, f := range garbage.Files {
		announced[f.Path] = true
	}
	isNew := func(f object.Info) bool { return !announced[f.Path] }
	return object.RemoveAll(ctx, m.store, folder, slices.DeleteFunc(confirmed.Files, isNew))
}

func (m *Manager) garbage(
	ctx context.Context, e *catalog.Entry, files []object.Info, now time.Time, retention time.Duration,
) (none tableformat.Garbage, _ error) {
	state, err := m.log.Latest(ctx)
	if err != nil || !state.Get(e.ID).Exists() {
		return none, err
	}
	if _, err := m.publishedVersionAt(ctx, e, state); err != nil {
		return none, err
	}
	// The newest version has all that the state has, and all that other engines have added.
	s, err := m.tableOf(e).Latest(ctx)
	if err != nil {
		return none, err
	}
	if s.Position() < state.Marks(e.ID).Written {
		return none, conflict(`overwrote a commit to table "%s"`, e.Name)
	}
	if err := cmp.Or(s.CheckWritable(), m.Guard(m.Location(e))); err != nil {
		return none, err
	}
	return m.tableOf(e).Garbage(ctx, s, files, now, retention)
}

func (m *Manager) commitMark(ctx context.Context, mark *catalog.Commit) error {
	prepare := func(head *catalog.State, _ []*catalog.Commit) (*catalog.Commit, error) {
		prepared := *mark
		prepared.Delete = slices.DeleteFunc(slices.Clone(mark.Delete), func(id string) bool {
			return head.Get(id).Exists() // It has been restored meanwhile.
		})
		return &prepared, nil
	}
	_, err := m.log.Commit(ctx, m.log.Known(), prepare)
	return err
}

// VacuumWarehouse removes the tables that were dropped some time ago, and those that were begun then and never
// committed.
func (m *Manager) VacuumWarehouse(ctx context.Context, retention time.Duration) error {
	state, err := m.log.Latest(ctx)
	if err != nil {
		return err
	}
	// No process knows another's temporary tables, so those are taken for abandoned only when they are very old.
	garbage, err := m.abandoned(ctx, TemporaryFolder, state, m.Now().Add(-tableformat.MaxRetention))
	if err != nil {
		return err
	}
	cutoff := m.Now().Add(-retention)
	tables, err := m.abandoned(ctx, TablesFolder, state, cutoff)
	if err != nil {
		return err
	}
	mark := new(catalog.Commit)
	for _, e := range state.All() {
		if e.Kind == catalog.Dropped && !e.Dropped.After(cutoff) {
			mark.Delete = append(mark.Delete, e.ID)
		}
	}
	for id, files := range tables {
		garbage[id] = files
		if state.Get(id) == nil {
			mark.Swept = []string{""}
		}
	}
	if len(mark.Delete)+len(mark.Swept) > 0 {
		if err := m.commitMark(ctx, mark); err != nil {
			return err
		}
	}
	state = m.log.Known()
	for _, id := range slices.Sorted(maps.Keys(garbage)) {
		if state.Get(id) == nil {
			err = cmp.Or(err, object.RemoveAll(ctx, m.store, m.Folder, garbage[id]))
		}
	}
	return cmp.Or(err, m.log.RemoveOldCheckpoints(ctx))
}

var tableFolder = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// abandoned returns the files, by ID, of the tables in a folder that have not been in use since cutoff.
func (m *Manager) abandoned(
	ctx context.Context, name string, state *catalog.State, cutoff time.Time,
) (map[string][]object.Info, error) {
	found, folder := map[string][]object.Info{}, object.Join(m.Folder, name)
	entries, err := m.store.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	isRecent := func(f object.Info) bool { return f.Modified.After(cutoff) }
	for _, entry := range entries {
		id := tableFolder.FindString(entry.Path)
		e := state.Get(id)
		if err != nil || id == "" || !entry.IsFolder || e.Exists() || (e != nil && e.Dropped.After(cutoff)) {
			continue
		}
		var files []object.Info
		files, err = m.store.Walk(ctx, entry.Path)
		if len(files) > 0 && !slices.ContainsFunc(files, isRecent) {
			found[id] = files
		}
	}
	return found, cmp.Or(m.Guard(folder), object.Failure("read", folder, err))
}
