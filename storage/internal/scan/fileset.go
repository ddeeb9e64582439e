package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// File is one file of a table, in the form that every table format gives.
type File struct {
	object.Info
	Format fileformat.Format
	// Partition holds the values, in SQL's text form, of the columns that are the same in all its rows. nil is NULL.
	Partition map[string]*string
	// Renamed gives the file's name for each of the table's columns that it knows by another.
	Renamed map[string]string
	// Data holds a small file that its transaction has not yet stored.
	Data []byte
	// Admits, if set, reports whether the table's own statistics let the file hold a row within some predicates.
	Admits func([]tabular.PruningPredicate) bool
	// Deletes lists what takes rows out of it.
	Deletes []Deletes
	// Counted is set if the table's log says that Live of its rows are left.
	Counted bool
	Live    int64
	// Range, if set, encloses a field's values by the table's own statistics.
	Range func(tabular.Field) tabular.Range
	// Unchecked is set if the file's size and version are not yet known.
	Unchecked bool
	// Once it has been described, a file has either a description or the cause.
	*fileformat.Description
	Err error
}

// Absent stands in Renamed for a column that the file lacks, although it has another of that name.
const Absent = "\x00absent"

// FileSet is a table's files, as one query sees them.
type FileSet struct {
	*tabular.Table
	Files   *Files
	Guard   object.Guard
	Members []*File
	Options cell.Options
	// Declared is set if the columns' types come from a log, which the files may contradict.
	Declared bool
	// Keys are as in a tabular.Sink.
	Keys string
	// Select, if set, lists the files that may hold rows within some predicates. Members is then only a sample.
	Select func(predicates []tabular.PruningPredicate) ([]*File, error)
}

// filesAtOnce is how many files on disk are looked at together.
const filesAtOnce = 8

// Describe reads the footer, or infers the schema, of each file that has no description yet.
func (s *FileSet) Describe(ctx context.Context, members []*File) {
	const inStore, most = 128, 2048
	concurrency := filesAtOnce
	if len(members) > 1 && !object.IsLocal(members[0].Path) && members[0].Format == fileformat.Parquet {
		concurrency = min(inStore*max(s.Files.footerReaders(members[0]), 1), most)
	}
	ctx = object.WithKeys(ctx, s.Keys)
	inParallel(len(members), concurrency, func(i int) { s.describe(ctx, members[i]) })
}

// inParallel calls do with each number below n, in at most so many goroutines.
func inParallel(n, concurrency int, do func(int)) {
	if n == 1 {
		do(0)
		return
	}
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(concurrency, n) {
		group.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				do(i - 1)
			}
		})
	}
	group.Wait()
}

// check finds a file's size and version, if they are not yet known.
func (s *FileSet) check(ctx context.Context, m *File) {
	if !m.Unchecked {
		return
	}
	info, err := s.Files.Store.Stat(ctx, m.Path)
	m.Unchecked, m.Size, m.Version = false, info.Size, info.Version
	if err != nil {
		m.Err = cmp.Or(s.Guard(m.Path), object.Failure("read", m.Path, err))
	}
}

func (s *FileSet) describe(ctx context.Context, m *File) {
	s.check(ctx, m)
	if m.Err != nil || m.Description != nil {
		return
	}
	m.Description, m.Err = s.Files.describe(ctx, m, s.Options, s.Guard)
	if m.Err == nil && m.Footer != nil {
		m.Description = m.Mapped(s.Fields)
	}
}

// Match returns the table's field for each of a file's, or -1: the one of that name, or else the only one that differs
// just in case.
func (s *FileSet) Match(file *fileformat.Description) []int {
	indexes := make([]int, len(file.Fields))
	for i, own := range file.Fields {
		if i < len(s.Fields) && s.Fields[i].Name == own.Name {
			indexes[i] = i
			continue
		}
		similar := func(f tabular.Field) bool { return strings.EqualFold(f.Name, own.Name) }
		indexes[i] = slices.IndexFunc(s.Fields, func(f tabular.Field) bool { return f.Name == own.Name })
		if indexes[i] < 0 &&
			count(s.Fields, similar) == 1 && count(file.Fields, similar) == 1 {
			indexes[i] = slices.IndexFunc(s.Fields, similar)
		}
	}
	return indexes
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		n += vector.Bit(test(item))
	}
	return n
}

// Finish makes the table ready to be scanned.
func (s *FileSet) Finish(ctx context.Context) *tabular.Table {
	for _, f := range s.Fields {
		distinct := map[string]bool{}
		for i := 0; f.Partition && i < len(s.Members); i++ {
			distinct[*cmp.Or(s.Members[i].Partition[f.Name], new(""))] = true
			s.Stats[f.Name] = tabular.FieldStats{Distinct: float64(len(distinct))}
		}
	}
	s.Splits = func(predicates []tabular.PruningPredicate) ([]tabular.Split, error) {
		return s.splits(ctx, predicates, func(*File) *detail { return nil })
	}
	if s.Declared {
		s.CountedSplits = func(predicates []tabular.PruningPredicate) ([]tabular.Split, error) {
			return s.splits(ctx, predicates, onlyCounted)
		}
		s.UnopenedSplits = func(predicates []tabular.PruningPredicate, skips tabular.Skips) ([]tabular.Split, error) {
			return s.splits(ctx, predicates, func(m *File) *detail { return s.unopened(m, skips) })
		}
	}
	byPath := sync.OnceValue(func() map[string]*File {
		all := map[string]*File{}
		for _, m := range s.Members {
			all[m.Path] = m
		}
		return all
	})
	s.RangeOf = s.ranges(byPath)
	s.Divide = func(split tabular.Split, n int64) []tabular.Split { return divide(split, n, byPath()[split.Path]) }
	return s.Table
}

func (s *FileSet) ranges(byPath func() map[string]*File) func(tabular.Split, string) tabular.Range {
	return func(split tabular.Split, field string) tabular.Range {
		m := byPath()[split.Path]
		// A range must have a row in it, which deletes could have taken.
		if m == nil || m.Description == nil || m.Deletes != nil {
			return tabular.Range{}
		}
		if _, isPartition := m.Partition[field]; isPartition || m.Footer == nil || m.Renamed != nil {
			return tabular.Range{}
		}
		if _, ok := m.Restate(tabular.PruningPredicate{Field: field}, typeOf(s.Fields, field), nil); !ok {
			return tabular.Range{}
		}
		return m.Footer.Range(split.Group, field)
	}
}

func typeOf(fields []tabular.Field, name string) types.Type {
	if i := slices.IndexFunc(fields, func(f tabular.Field) bool { return f.Name == name }); i >= 0 {
		return fields[i].Type
	}
	if strings.Contains(name, tabular.PathSeparator) { // Its reader judges a field within a struct.
		return types.Type{}
	}
	return tabular.FileField.Type
}

// MayMatch reports whether the partition and the table's statistics let a file hold a row within all the predicates.
func (m *File) MayMatch(fields []tabular.Field, predicates []tabular.PruningPredicate) bool {
	for _, b := range predicates {
		if len(m.Partition) > 0 && !partitionAdmits(m.Partition, typeOf(fields, b.Field), b) {
			return false
		}
	}
	return len(predicates) == 0 || m.Admits == nil || m.Admits(predicates)
}

// partitionAdmits is true too if the predicate's field, whose type is t, is not among the partition's.
func partitionAdmits(partition map[string]*string, t types.Type, b tabular.PruningPredicate) bool {
	text, isPartition := partition[b.Field]
	if !isPartition {
		return true
	}
	value, err := PartitionValue(t, text)
	if value.Null && err == nil {
		return b.OrNull
	}
	return err != nil || b.Admits(t, tabular.Range{Known: true, Min: value, Max: value})
}

// wanted returns the files that may hold rows within some predicates.
func (s *FileSet) wanted(predicates []tabular.PruningPredicate) (files []*File, err error) {
	files = slices.Clone(s.Members)
	if s.Select != nil {
		files, err = s.Select(predicates)
	}
	return slices.DeleteFunc(files, func(m *File) bool { return !m.MayMatch(s.Fields, predicates) }), err
}

// splits opens no file for which fromLog gives a detail.
func (s *FileSet) splits(
	ctx context.Context, predicates []tabular.PruningPredicate, fromLog func(*File) *detail,
) (splits []tabular.Split, err error) {
	wanted, err := s.wanted(predicates)
	if err != nil {
		return nil, err
	}
	details := make([]*detail, len(wanted))
	var needed, unopened []*File
	for i, m := range wanted {
		details[i] = fromLog(m)
		if details[i] == nil && m.Description == nil {
			needed = append(needed, m)
		} else if details[i] != nil && details[i].Unopened {
			unopened = append(unopened, m)
		}
	}
	s.Describe(ctx, needed)
	refusals := make([]error, len(unopened))
	inParallel(len(unopened), filesAtOnce, func(i int) { refusals[i] = s.vet(ctx, unopened[i]) })
	if err := cmp.Or(refusals...); err != nil {
		return nil, err
	}
	splits = make([]tabular.Split, 0, len(wanted))
	for i, m := range wanted {
		if details[i] != nil {
			splits = appendFromLog(splits, m, *details[i])
			continue
		}
		if err := cmp.Or(m.Err, s.guardDeletes(m)); err != nil {
			return nil, err
		}
		d := s.newDetail(m)
		for i, index := range s.Match(m.Description) {
			if index >= 0 && s.Fields[index].Name != m.Fields[i].Name {
				d.Renamed[s.Fields[index].Name] = m.Fields[i].Name
			}
		}
		maps.Copy(d.Renamed, m.Renamed)
		if m.Footer != nil {
			splits = s.appendGroups(splits, m, d, predicates)
			continue
		}
		for i, part := range m.InferredSchema.Parts {
			d.Layout, d.Part = &m.InferredSchema.Layout, &part
			splits = append(splits, tabular.Split{
				Path: m.Path, Version: m.Version, Size: m.Size, Group: i, Rows: part.Rows, Detail: d.encode(),
			})
		}
	}
	return splits, nil
}

func (s *FileSet) newDetail(m *File) detail {
	return detail{
		Format: m.Format, Partition: m.Partition, Renamed: map[string]string{},
		Declared: s.Declared, Data: m.Data, Deletes: m.Deletes, Keys: s.Keys, Microseconds: s.Options.Microseconds,
	}
}

func (s *FileSet) appendGroups(
	splits []tabular.Split, m *File, d detail, predicates []tabular.PruningPredicate,
) []tabular.Split {
	var usable []tabular.PruningPredicate
	for _, predicate := range predicates {
		_, isPartition := m.Partition[predicate.Field]
		if restated, ok := m.Restate(predicate, typeOf(s.Fields, predicate.Field), d.Renamed); ok && !isPartition {
			usable = append(usable, restated)
		}
	}
	encoded := d.encode()
	for i, group := range m.Footer.Groups {
		if group.Rows > 0 && m.Footer.Admits(i, usable...) {
			splits = append(splits, tabular.Split{
				Path: m.Path, Version: m.Version, Size: m.Size, Group: i, Rows: group.Rows, Detail: encoded,
			})
		}
	}
	return splits
}

// mostPartsWithoutIndex bounds the parts of a remote row group that has no index of its pages, since each part must
// fetch the pages before its own.
const mostPartsWithoutIndex = 4

// divide takes the split's file if that is known.
func divide(split tabular.Split, n int64, file *File) []tabular.Split {
	d, err := detailOf(split)
	if err != nil || d.Format != fileformat.Parquet || d.Counted || d.Unopened {
		return []tabular.Split{split}
	}
	if split.IsRemote() && (file == nil || file.Description == nil || !file.Footer.HasPageIndex(split.Group)) {
		n = min(n, mostPartsWithoutIndex)
	}
	parts := slices.Repeat([]tabular.Split{split}, int(n))
	for i := range n {
		d.From, d.To = split.Rows*i/n, split.Rows*(i+1)/n
		parts[i].Rows, parts[i].Detail = d.To-d.From, d.encode()
	}
	return parts
}
