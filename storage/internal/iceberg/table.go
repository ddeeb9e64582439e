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
	set := &scan.FileSet{Table: table, Files: v.files, Guard: v.guard, Declared: true}
	set.Select = func(wanted []tabular.Bound) ([]*scan.File, error) { return s.files(ctx, list, wanted) }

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
	if set.Members, err = estimating.files(ctx, sample, nil); err != nil {
		return nil, err
	}
	set.Sample(ctx, rows)
	return set.Finish(ctx), nil
}

// files returns those of some manifests' data files that may hold a wanted row, the oldest first.
func (s *selection) files(ctx context.Context, list []manifestFile, wanted []tabular.Bound) (files []*scan.File, err error) {
	const concurrentReads = 32
	lists := make([][]*entry, len(list))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, m := range list {
		if m.content != holdsData || s.mayMatch(m.spec, m.partitions, wanted) {
			group.Go(func() (err error) {
				lists[len(list)-1-i], err = s.entries(ctx, m)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	entries := slices.Concat(lists...)
	deletes := s.indexDeletes(entries)
	for _, e := range entries {
		if e.content != holdsData || !s.admits(e, wanted) {
			continue
		}
		if s.known[e.path] == nil {
			if s.known[e.path], err = s.resolve(e, deletes); err != nil {
				return nil, err
			}
		}
		files = append(files, s.known[e.path])
	}
	return files, nil
}

func (s *selection) admits(e *entry, wanted []tabular.Bound) bool {
	if len(wanted) == 0 {
		return true
	}
	for _, b := range wanted {
		if column := s.column(b.Field); column != nil && !b.OrNull && !b.Admits(column.Type, e.rangeOf(*column)) {
			return false
		}
	}
	values := make([]bounds, len(e.partition))
	for i, value := range e.partition {
		values[i] = bounds{value, value}
	}
	return s.mayMatch(e.spec, values, wanted)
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
	f := &scan.File{Info: object.Info{Path: path, Size: e.size}, Format: fileformat.Parquet, Range: e.rangeOf, Live: e.rows}
	if f.Unchecked = object.IsLocal(path); !f.Unchecked {
		f.Version = object.Immutable(e.size, e.rows)
	}
	// A file that was there before its table may lack the columns that its folder gave it.
	for i, p := range s.spec(e.spec) {
		column, ok := s.columnOf(p.Source)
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
	for _, d := range deletes.of(e) {
		source, err := s.deletesOf(d, e)
		if err != nil {
			return nil, err
		}
		f.Deletes = append(f.Deletes, source)
	}
	f.Counted = f.Deletes == nil
	return f, nil
}
