package transaction

import (
	"context"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file serves the statements that must know which rows they have changed.

// ActionColumn is the name, in a table's changes, of what was done to a row.
const ActionColumn = "\x01action"

// OldColumn returns the name there of the value that a field had, by its index.
func OldColumn(index int) string { return "\x01" + strconv.Itoa(index) }

// TrackChanges gives the sink its Changes.
func (g *Table) TrackChanges() {
	fields := append(slices.Clip(g.Fields), tabular.Field{Name: ActionColumn, Type: types.Of(types.Text)})
	old := g.Fields
	if g.OnlyChanged {
		old = append(slices.Clip(old), tabular.FileField, tabular.PositionField)
	}
	for i, f := range old {
		fields = append(fields, tabular.Field{Name: OldColumn(i), Type: f.Type})
	}
	for i := range fields {
		fields[i].NotNull = false
	}
	g.Changes = new(g.StagingSink(fields))
}

// maxDeletedRows is the most rows that one file's deletion vector may come to have. Past that it is written again.
const maxDeletedRows = 20_000

// CanDeleteRows reports whether so many rows of each of the marked files, by its path, can be marked as deleted.
func (g *Table) CanDeleteRows(matches map[string]int64) bool {
	isNew := tableformat.Keys(g.write.Added)
	return len(g.chosen) > 0 && !slices.ContainsFunc(g.chosen, func(f *tableformat.File) bool {
		resolved, err := g.resolve(f)
		if err != nil || (isNew[f.Key()] && f.Deleted == nil) || g.write.base.DeleteRows(f, roaring64.New()) == nil {
			return true
		}
		return f.Rows-resolved.Live+matches[resolved.Path] > min(maxDeletedRows, f.Rows/2)
	})
}

// DeleteRows returns the marked files as they are without the rows that some changes list.
// Those that have no such row are no longer marked.
func (g *Table) DeleteRows(ctx context.Context, changes []*tableformat.File) (kept []*tableformat.File, err error) {
	sink, files := *g.Changes, g.transaction.Files
	sink.Fields = sink.Fields[len(sink.Fields)-2:]
	rows, err := g.transaction.Scan(ctx, sink, changes)
	if err != nil {
		return nil, err
	}
	positions := map[string][]uint64{}
	err = files.EachBatch(ctx, rows, func(b *vector.Batch) error {
		for i := range b.Len {
			path := b.Cols[0].Value(i).Str // An inserted row has none.
			positions[path] = append(positions[path], uint64(b.Cols[1].Value(i).Int()))
		}
		return nil
	})
	chosen := g.chosen
	g.chosen = nil
	for i := 0; err == nil && i < len(chosen); i++ {
		resolved, _ := g.resolve(chosen[i]) // CanDeleteRows has met any error.
		if positions[resolved.Path] == nil {
			continue
		}
		var deleted *roaring64.Bitmap
		deleted, err = files.DeletedPositions(ctx, resolved)
		if err == nil {
			deleted.AddMany(positions[resolved.Path])
			g.chosen, kept = append(g.chosen, chosen[i]), append(kept, g.write.base.DeleteRows(chosen[i], deleted))
		}
	}
	return kept, err
}

// HasFeed reports whether each statement must list the rows that it changes, in files of a FeedSink.
func (g *Table) HasFeed() bool { return g.write.base.HasFeed() }

const feedFolder = "_change_data"

// FeedSink has the table's fields, and then the kind of each change.
func (g *Table) FeedSink() tabular.Sink {
	kind := tabular.Field{Name: "_change_type", Type: types.Of(types.Text)}
	return tabular.Sink{
		Name: g.Name, Format: g.Format, Batch: g.Batch,
		Folder: object.Join(g.Folder, feedFolder), Fields: append(slices.Clip(g.Fields), kind),
	}
}

// AddFeed takes files of the FeedSink for the next Replace.
func (g *Table) AddFeed(ctx context.Context, files []*tableformat.File) error {
	files, err := g.transaction.storeAll(ctx, g.FeedSink(), files)
	g.transaction.disown(&catalog.Entry{Location: g.FeedSink().Folder}, files)
	for _, f := range files {
		moved := *f
		moved.URI, moved.Stats = feedFolder+"/"+f.URI, ""
		g.feed = append(g.feed, &moved)
	}
	g.transaction.own(g.Sink, g.feed)
	return err
}
