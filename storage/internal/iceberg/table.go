package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
)

// This file finds the data files that a scan must read, and the deletes that apply to each.

func (v *version) column(name string) *tabular.Field {
	if i := slices.IndexFunc(v.fields, func(f tabular.Field) bool { return f.Name == name }); i >= 0 {
		return &v.fields[i]
	}
	return nil
}

// columnOf finds a column by its id, also one that has been dropped since, under a name that no other has.
func (v *version) columnOf(id int32) (_ tabular.Field, ok bool) {
	if i := slices.IndexFunc(v.fields, func(f tabular.Field) bool { return f.Mapping.ID == id }); i >= 0 {
		return v.fields[i], true
	}
	for _, s := range slices.Backward(v.Schemas) {
		if i := slices.IndexFunc(s.Fields, func(f field) bool { return f.ID == id }); i >= 0 {
			dropped := s.Fields[i].column(v.names)
			dropped.Name = fmt.Sprint("dropped column ", id)
			dropped.Mapping.Name = dropped.Name
			return dropped, true
		}
	}
	return tabular.Field{}, false
}

// selection is one query's reading of a version. A file is resolved once, so that it keeps its description.
type selection struct {
	*version
	list  []manifestFile
	known map[string]*scan.File
}

func (v *version) Table(ctx context.Context, name string) (*tabular.Table, error) {
	list, err := v.manifestList(ctx)
	if err != nil {
		return nil, err
	}
	s := &selection{version: v, list: list, known: map[string]*scan.File{}}
	table := &tabular.Table{Name: name, Fields: slices.Clone(v.fields), Stats: map[string]tabular.FieldStats{}}
	set := &scan.FileSet{Table: table, Files: v.files, Guard: v.guard, Declared: true, Keys: v.keys}
	set.Select = func(wanted []tabular.PruningPredicate) ([]*scan.File, error) { return s.files(ctx, list, wanted) }

	// A few manifests serve for estimates. Those that a scan prunes are never read.
	const sampled = 4
	rows, sample := int64(-1), list
	if v.snapshot != nil && len(list) > sampled {
		if total, err := strconv.ParseInt(v.snapshot.Summary["total-records"], 10, 64); err == nil {
			rows, sample = total, slices.Concat(list[:sampled/2], list[len(list)-sampled/2:])
		}
	}
	estimating := &selection{version: v, known: map[string]*scan.File{}}
	if len(sample) == len(list) {
		estimating = s
	}
	set.Members, err = estimating.files(ctx, sample, nil)
	if err != nil {
		return nil, err
	}
	set.Sample(ctx, rows)
	return set.Finish(ctx), nil
}

// files returns the data files in some manifests that may hold a wanted row, the oldest first.
func (s *selection) files(
	ctx context.Context, list []manifestFile, wanted []tabular.PruningPredicate,
) (files []*scan.File, err error) {
	entries, err := s.allEntries(ctx, list, wanted)
	if err != nil {
		return nil, err
	}
	deletes := s.indexDeletes(entries)
	for _, e := range entries {
		if e.content != holdsData || !s.admits(e, wanted) {
			continue
		}
		if s.known[e.path] == nil {
			s.known[e.path], err = s.resolve(e, deletes)
			if err != nil {
				return nil, err
			}
		}
		files = append(files, s.known[e.path])
	}
	return files, nil
}

// allEntries reads the entries of those manifests that may bear on a wanted row.
func (v *version) allEntries(
	ctx context.Context, list []manifestFile, wanted []tabular.PruningPredicate,
) ([]*entry, error) {
	const concurrentReads = 32
	lists := make([][]*entry, len(list))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, m := range list {
		if m.content != holdsData || v.mayMatch(m.spec, m.partitions, wanted) {
			group.Go(func() (err error) {
				lists[len(list)-1-i], err = v.entries(ctx, m)
				return err
			})
		}
	}
	err := group.Wait()
	return slices.Concat(lists...), err
}

func (v *version) admits(e *entry, wanted []tabular.PruningPredicate) bool {
	if len(wanted) == 0 {
		return true
	}
	for _, b := range wanted {
		if column := v.column(b.Field); column != nil && !b.OrNull && !b.Admits(column.Type, e.rangeOf(*column)) {
			return false
		}
	}
	values := make([]bounds, len(e.partition))
	for i, value := range e.partition {
		values[i] = bounds{value, value}
	}
	return v.mayMatch(e.spec, values, wanted)
}

func (e *entry) rangeOf(f tabular.Field) tabular.Range {
	return decodeRange(f.Type, e.bounds[f.Mapping.ID].lower, e.bounds[f.Mapping.ID].upper)
}

func (e *entry) checkReadable() error {
	switch {
	case e.isEncrypted:
		return sqlerr.Unsupported("an encrypted Iceberg table")
	case e.format != "parquet" && !e.isVector():
		return sqlerr.Unsupported(`an Iceberg file in the format %s, such as "%s",`, strings.ToUpper(e.format), e.path)
	default:
		return nil
	}
}

func (e *entry) isVector() bool { return e.content == holdsPositionDeletes && e.format == "puffin" }

func (s *selection) resolve(e *entry, deletes deleteIndex) (*scan.File, error) {
	path, err := s.locate(e.path)
	if err := cmp.Or(e.checkReadable(), err); err != nil {
		return nil, err
	}
	f := s.scanFile(e, path)
	f.Deletes, err = s.deletesFor(e, deletes)
	f.Counted = f.Deletes == nil
	return f, err
}

func (v *version) scanFile(e *entry, path string) *scan.File {
	f := &scan.File{
		Info: object.Info{Path: path, Size: e.size}, Format: fileformat.Parquet, Range: e.rangeOf, Live: e.rows,
	}
	f.Unchecked = object.IsLocal(path)
	if !f.Unchecked {
		f.Version = object.Immutable(e.size, e.rows)
	}
	// A file that was there before its table may lack the columns that its folder gave it.
	for i, p := range v.spec(e.spec) {
		column, ok := v.columnOf(p.Source)
		if !ok || p.Transform != "identity" || i >= len(e.partition) {
			continue
		}
		if text, ok := identityText(column.Type, e.partition[i]); ok {
			if f.Partition == nil {
				f.Partition = map[string]*string{}
			}
			f.Partition[column.Name] = text
		}
	}
	return f
}

func (v *version) deletesFor(e *entry, deletes deleteIndex) (sources []scan.Deletes, err error) {
	for _, d := range deletes.of(e) {
		source, err := v.deletesOf(d, e)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}
