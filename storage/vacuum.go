package storage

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
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// MaxRetention is the longest that removed files can be kept.
const MaxRetention = delta.MaxRetention

// Sweep removes the files that a table has not needed since cutoff.
func (c *Catalog) Sweep(ctx context.Context, target *Target, cutoff time.Time) error {
	if target.Schema == Temporary { // whose files go as soon as they are replaced
		return nil
	}
	return c.tableLog(target.Folder).Vacuum(ctx, cutoff)
}

var tableFolder = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// SweepWarehouse removes the tables that were dropped before cutoff, and those that were begun before it and never committed.
func (c *Catalog) SweepWarehouse(ctx context.Context, cutoff time.Time) error {
	state, err := c.log.Latest(ctx)
	if err != nil {
		return err
	}
	// No process knows another's temporary tables, so those are taken for abandoned only when they are very old.
	garbage, err := c.abandoned(ctx, temporaryFolder, state, time.Now().Add(-MaxRetention))
	if err != nil {
		return err
	}
	tables, err := c.abandoned(ctx, tablesFolder, state, cutoff)
	change := catalog.Change{}
	for _, e := range state.All() {
		if e.Kind == catalog.Dropped && !e.Dropped.After(cutoff) {
			change.Delete = append(change.Delete, e.ID)
		}
	}
	for id := range tables {
		if state.Get(id) == nil { // it may be a slow transaction's, which must learn of this before it commits
			change.Swept = cutoff
		}
	}
	if err == nil && (change.Delete != nil || !change.Swept.IsZero()) {
		if err = c.log.Commit(ctx, state, change, cutoff); err == nil {
			state, err = c.log.Latest(ctx)
		}
	}
	maps.Copy(garbage, tables)
	for id, files := range garbage {
		if err == nil && state.Get(id) == nil {
			err = object.RemoveAll(ctx, c.Warehouse, files)
		}
	}
	return err
}

// abandoned returns the files, by ID, of the tables in a folder that have not been in use since cutoff.
func (c *Catalog) abandoned(ctx context.Context, name string, state *catalog.State, cutoff time.Time) (map[string][]object.Info, error) {
	found, folder, store := map[string][]object.Info{}, object.Join(c.Warehouse, name), object.At(c.Warehouse)
	entries, err := store.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	for _, entry := range entries {
		id := tableFolder.FindString(entry.Path)
		e := state.Get(id)
		if err != nil || id == "" || !entry.IsFolder || (e != nil && (e.Kind != catalog.Dropped || e.Dropped.After(cutoff))) {
			continue
		}
		var files []object.Info
		if files, err = store.Walk(ctx, entry.Path); len(files) > 0 && !slices.ContainsFunc(files, func(f object.Info) bool { return f.Modified.After(cutoff) }) {
			found[id] = files
		}
	}
	return found, cmp.Or(c.guard(folder), object.Failure("read", folder, err))
}
