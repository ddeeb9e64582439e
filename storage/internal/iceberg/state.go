package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file shows a version as a list of files, which is how a transaction sees a table.

// state implements tableformat.Snapshot.
type state struct {
	*version
	// number rises with each metadata file. outside is that of the last one that another engine wrote.
	number, outside int64
	position        int64
	dataFiles       []*tableformat.File
}

func (s *state) Version() int64             { return s.number }
func (s *state) Position() int64            { return s.position }
func (s *state) LastOutsideRewrite() int64  { return s.outside }
func (s *state) Fields() []tabular.Field    { return s.fields }
func (s *state) Files() []*tableformat.File { return s.dataFiles }
func (*state) NeedsCheckpoint() bool        { return false }
func (*state) HasFeed() bool                { return false }

func (*state) DeleteRows(*tableformat.File, *roaring64.Bitmap) *tableformat.File { return nil }

func (s *state) CheckChange(*tableformat.Change) error { return s.CheckWritable() }

func (s *state) CheckWritable() error {
	const written = 2
	if s.number >= 0 && s.FormatVersion != written {
		return sqlerr.Unsupported("writing to an Iceberg table of format %d", s.FormatVersion)
	}
	for i, f := range s.layoutOf(new(tabular.Sink)).Fields {
		if s.fields[i].Unreadable != "" || !f.Type.isWritable(true) {
			return sqlerr.Unsupported(
				`writing to a table with the type that another engine gave its column "%s"`, f.Name,
			)
		}
	}
	return nil
}

// own undoes the interface. A log is only ever given its own snapshots.
func own(s tableformat.Snapshot) *state {
	concrete, _ := s.(*state)
	return concrete
}

// details is a file's Stats: all of its entry that a File has no place for.
type details struct {
	Spec      partitionSpec
	Partition [][]byte            `json:",omitempty"`
	Bounds    map[int32][2][]byte `json:",omitempty"`
	// These are as in an entry. A new file has none.
	Snapshot, Sequence, Added int64 `json:",omitempty"`
}

func (e *entry) describe(f *tableformat.File, spec partitionSpec) {
	d := details{spec, e.partition, map[int32][2][]byte{}, e.snapshot, e.sequence, e.added}
	for id, b := range e.bounds {
		d.Bounds[id] = [2][]byte{b.lower, b.upper}
	}
	text, _ := json.Marshal(d) // Every part of it has a form.
	f.Stats, f.Partition = string(text), map[string]*string{"": new(e.partitionKey())}
}

// entryFor undoes describe.
func entryFor(f *tableformat.File) (*entry, partitionSpec, error) {
	var d details
	err := json.Unmarshal([]byte(f.Stats), &d)
	e := &entry{
		path: f.Name(), format: "parquet", size: f.Size, rows: f.Rows, spec: d.Spec.ID, partition: d.Partition,
		snapshot: d.Snapshot, sequence: d.Sequence, added: d.Added, bounds: map[int32]bounds{},
	}
	for id, b := range d.Bounds {
		e.bounds[id] = bounds{b[0], b[1]}
	}
	return e, d.Spec, err
}

// name returns the path of an entry's file, relative to the table's folder if it lies in there.
func (v *version) name(e *entry) (string, error) {
	path, err := v.locate(e.path)
	if name, inside := object.Inside(v.folder, path); inside && v.folder != "" {
		path = name
	}
	return path, cmp.Or(e.checkReadable(), err)
}

// listFiles returns the data files of the version's snapshot, the oldest first.
func (v *version) listFiles(ctx context.Context) (files []*tableformat.File, err error) {
	list, err := v.manifestList(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := v.allEntries(ctx, list, nil)
	deletes := v.indexDeletes(entries)
	for _, e := range entries {
		if e.content == holdsData && err == nil {
			var f *tableformat.File
			f, err = v.fileOf(e, deletes)
			files = append(files, f)
		}
	}
	return files, err
}

func (v *version) fileOf(e *entry, deletes deleteIndex) (*tableformat.File, error) {
	f := e.file.Load()
	if f == nil {
		name, err := v.name(e)
		if err != nil {
			return nil, err
		}
		f = &tableformat.File{URI: strings.ReplaceAll(name, "%", "%25"), Size: e.size, Rows: e.rows}
		e.describe(f, partitionSpec{e.spec, v.spec(e.spec)})
		e.file.Store(f)
	}
	sources, err := v.deletesFor(e, deletes)
	if sources == nil {
		return f, err
	}
	f = new(*f)
	f.Deleted, _ = json.Marshal(sources) // Every part of it has a form.
	for _, source := range sources {
		f.Variant += fmt.Sprint("\x00", source.Path, source.Offset)
	}
	return f, nil
}

func (*Format) Resolve(folder string, fields []tabular.Field, f *tableformat.File) (*scan.File, error) {
	e, spec, err := entryFor(f)
	if err != nil {
		return nil, err
	}
	if !object.IsAbs(e.path) {
		e.path = object.Join(folder, e.path)
	}
	v := &version{metadata: metadata{Specs: []partitionSpec{spec}}, fields: fields}
	resolved := v.scanFile(e, e.path)
	resolved.Admits = func(wanted []tabular.PruningPredicate) bool { return v.admits(e, wanted) }
	resolved.Data, resolved.Unchecked = f.Data, resolved.Unchecked && f.Data == nil
	resolved.Counted = f.Deleted == nil
	if !resolved.Counted {
		err = json.Unmarshal(f.Deleted, &resolved.Deletes)
	}
	return resolved, err
}
