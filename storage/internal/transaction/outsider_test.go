package transaction

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// outsider is another engine. It knows only a table's own log, and keeps its files where VACUUM does not look.
type outsider struct {
	store  object.Store
	folder string
	// format is nil for Delta.
	format tableformat.Format
}

func outsiderOf(m *Manager, e *catalog.Entry, store object.Store) outsider {
	o := outsider{store: store, folder: m.Location(e)}
	if e.Format != "" {
		o.format = tableformat.Named(newFormats(), e.Format)
	}
	return o
}

func (o outsider) tableFormat() tableformat.Format {
	return cmp.Or[tableformat.Format](o.format, delta.Format{})
}

func (o outsider) log() tableformat.Log {
	place := tableformat.Place{Files: scan.NewFiles(o.store, 1<<20), Folder: o.folder, Guard: object.AllowAll}
	if o.format != nil {
		place.Owner = "-" + uuid.NewString() // Each write is then its warehouse's first.
	}
	return o.tableFormat().Open(place)
}

func (o outsider) latest(ctx context.Context) (tableformat.Snapshot, error) {
	return o.log().Latest(ctx)
}

func (o outsider) read(ctx context.Context, s tableformat.Snapshot, files []*tableformat.File) ([]row, error) {
	set := scan.FileSet{
		Table: &tabular.Table{Fields: s.Fields()}, Files: scan.NewFiles(o.store, 1<<20), Guard: object.AllowAll,
	}
	table, err := tableformat.Scan(ctx, set, o.tableFormat(), o.folder, files)
	if err != nil {
		return nil, err
	}
	return readRows(ctx, set.Files, table)
}

// commit adds the version after s, in which some rows take the place of some files.
func (o outsider) commit(ctx context.Context, s tableformat.Snapshot, rows []row, removed []*tableformat.File) error {
	sink := tabular.Sink{Folder: o.folder, Fields: s.Fields(), Format: o.tableFormat().Name(), Batch: uuid.NewString()}
	s.Complete(&sink)
	files, err := writeFiles(ctx, o.store, sink, rows)
	if err != nil {
		return err
	}
	var actions []byte
	for _, f := range files {
		f.URI = "_outside/" + f.URI
		if err := tableformat.Put(ctx, o.store, o.folder, f); err != nil {
			return err
		}
		f.Data = nil
		const add = `{"add":{"path":%q,"partitionValues":%s,"size":%d,"dataChange":%t}}` + "\n"
		actions = fmt.Appendf(actions, add, f.URI, f.PartitionKey(), f.Size, removed == nil)
	}
	if o.format != nil { // Here the other engine is the writer of another warehouse.
		change := tableformat.Change{Operation: "WRITE", Added: files, Removed: removed, Rearranges: removed != nil}
		write := &tableformat.Write{Change: change, Position: 1, Time: time.Now()}
		if _, err := o.log().Publish(ctx, write); err != nil {
			return sqlerr.New(sqlerr.CompletionUnknown, "%v", err) // Publish can fail after its write has landed.
		}
		return nil
	}
	for _, f := range removed {
		actions = fmt.Appendf(actions, `{"remove":{"path":%q,"deletionTimestamp":1,"dataChange":false}}`+"\n", f.URI)
	}
	return object.Claim(ctx, o.store, o.commitPath(s.Version()+1), actions)
}

func (o outsider) commitPath(version int64) string {
	return fmt.Sprintf("%s/_delta_log/%020d.json", o.folder, version)
}

// clean writes a checkpoint, and removes the commits before it.
func (o outsider) clean(ctx context.Context, s tableformat.Snapshot) error {
	err := o.log().Checkpoint(ctx, s)
	for version := int64(0); err == nil && version < s.Version(); version++ {
		err = o.store.Remove(ctx, o.commitPath(version))
	}
	return err
}
