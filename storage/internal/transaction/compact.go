package transaction

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file keeps small writes from leaving a heap of files. A transaction holds its smallest files in memory and
// merges them before it stores any, and the small files that commits leave are merged once there are enough.

// maxUnstored is how many files of one table a transaction holds in memory before it merges them.
const maxUnstored = 32

func unstored(files []*tableformat.File) []*tableformat.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *tableformat.File) bool { return f.Data == nil })
}

// mergeUnstored returns a list of files in which those that were in memory have been merged.
func (t *Transaction) mergeUnstored(
	ctx context.Context, sink tabular.Sink, files []*tableformat.File,
) ([]*tableformat.File, error) {
	small := unstored(files)
	merged, err := t.merge(ctx, sink, slices.Concat(byPartition(small)...))
	t.own(sink, merged)
	return append(tableformat.Without(files, small), merged...), err
}

// storeAll returns a list of files of which none is only in memory.
func (t *Transaction) storeAll(
	ctx context.Context, sink tabular.Sink, files []*tableformat.File,
) (_ []*tableformat.File, err error) {
	if small := unstored(files); len(small) > 1 && len(small) > len(byPartition(small)) {
		files, err = t.mergeUnstored(ctx, sink, files)
		if err != nil {
			return nil, err
		}
	}
	stored := slices.Clone(files)
	for i, f := range files {
		if f.Data != nil {
			stored[i] = new(*f)
			stored[i].Data = nil
			t.own(sink, stored[i:i+1])
		}
	}
	return stored, each(unstored(files), func(f *tableformat.File) error {
		return tableformat.Put(object.WithKeys(ctx, sink.Keys), t.store, sink.Folder, f)
	})
}

// merge writes the rows of some small files again, in this goroutine. Those of a partition must come together.
func (m *Manager) merge(
	ctx context.Context, sink tabular.Sink, files []*tableformat.File,
) ([]*tableformat.File, error) {
	rows, err := m.Scan(ctx, sink, files)
	if err != nil {
		return nil, err
	}
	writer := tableformat.Named(m.Formats, sink.Format).NewWriter(m.store, sink)
	defer writer.Abort(ctx)
	if err := m.Files.EachBatch(ctx, rows, func(b *vector.Batch) error { return writer.Write(ctx, b) }); err != nil {
		return nil, err
	}
	return writer.Close()
}

// byPartition keeps the order of the files within each partition.
func byPartition(files []*tableformat.File) (groups [][]*tableformat.File) {
	indexes := map[string]int{}
	for _, f := range files {
		key := f.PartitionKey()
		if _, known := indexes[key]; !known {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], f)
	}
	return groups
}

// smallFiles lists by partition those that would gain from being merged.
func smallFiles(files []*tableformat.File) [][]*tableformat.File {
	const smallBytes, smallRows = 16 << 20, 100_000
	isLarge := func(f *tableformat.File) bool { return f.Size >= smallBytes || f.Rows >= smallRows }
	return byPartition(slices.DeleteFunc(slices.Clone(files), isLarge))
}

// Limits on compaction that no one has asked for.
const (
	// A partition is compacted once it has this many small files.
	crowdedFiles = 32
	// One commit rewrites about this much at most.
	maxCompactedBytes = 128 << 20
)

// crowded chooses the files to compact. It leaves one that outweighs all smaller ones together,
// so that a row is rewritten a number of times that grows only as the logarithm of the table's size.
func crowded(files []*tableformat.File) (chosen []*tableformat.File) {
	room := int64(maxCompactedBytes)
	for _, small := range smallFiles(files) {
		if len(small) < crowdedFiles {
			continue
		}
		bySize := slices.SortedFunc(slices.Values(small), func(a, b *tableformat.File) int {
			return cmp.Compare(a.Size, b.Size)
		})
		var count int
		var total, taken int64
		for i, f := range bySize {
			if total+f.Size > room {
				break
			}
			if f.Size <= total {
				count, taken = i+1, total+f.Size
			}
			total += f.Size
		}
		chosen, room = append(chosen, tableformat.Without(small, bySize[count:])...), room-taken
	}
	return chosen
}

// compactSoon starts a compaction if a version that has just been published needs one.
func (m *Manager) compactSoon(ctx context.Context, e *catalog.Entry, s tableformat.Snapshot, added int) {
	const stride = crowdedFiles / 4 // looking costs time for each of the table's files
	t := m.tableOf(e)
	if added < stride && s.Version()-t.inspected.Load() < stride {
		return
	}
	t.inspected.Store(s.Version())
	if len(crowded(s.Files())) == 0 || t.compacting.Swap(true) {
		return
	}
	m.background.Go(func() {
		defer t.compacting.Store(false)
		err := m.compact(context.WithoutCancel(ctx), e.ID)
		if err != nil && !IsConflict(err) { // after a conflict a later commit tries again
			slog.Warn("cannot compact small files", "table", m.Location(e), "cause", err)
		}
	})
}

func (m *Manager) compact(ctx context.Context, id string) (err error) {
	defer sqlerr.Recover(&err)
	t := m.NewTransaction()
	defer t.Close(ctx)
	for {
		c, err := t.Catalog(ctx)
		if err != nil || !c.Get(id).Exists() {
			return err
		}
		table, err := t.Table(ctx, c.Get(id))
		if err != nil {
			return err
		}
		table.chosen = crowded(table.write.files())
		if len(table.chosen) == 0 {
			return nil
		}
		before := len(table.chosen)
		merged, err := m.merge(ctx, table.Sink, table.chosen)
		if err != nil {
			return err
		}
		if err := table.Replace(ctx, Compaction, merged); err != nil || len(merged) >= before {
			return err
		}
		if err := t.Commit(ctx, Isolation{}); err != nil {
			return err
		}
	}
}
