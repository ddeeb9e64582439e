package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// This file plans splits from a table's log alone, and reads them. A LIMIT or a runtime filter can then spare a file
// even the reading of its footer.

// onlyCounted serves a scan that wants no stored column.
func onlyCounted(m *File) *detail {
	if !m.Counted {
		return nil
	}
	return &detail{Format: m.Format, Partition: m.Partition, Declared: true, Counted: true}
}

// unopened returns nil for a file that the scan is likely to read, or that is too large for one task.
func (s *FileSet) unopened(m *File, skips tabular.Skips) *detail {
	const onDisk, inStore = 1 << 17, 1 << 20 // A footer on disk costs little, beside sharing the file's rows.
	mostRows := int64(inStore)
	if object.IsLocal(m.Path) {
		mostRows = onDisk
	}
	if m.Live <= 0 || m.Live > mostRows || m.Data != nil || (!skips.HasLimit && skips.Filtered == nil) {
		return nil
	}
	d, maySkip := s.detailOf(m), skips.HasLimit
	d.Unopened, d.Renamed, d.Ranges = true, m.Renamed, map[string][2]int64{}
	for _, f := range skips.Filtered {
		if _, isPartition := m.Partition[f.Stored()]; isPartition {
			maySkip = true
		} else if r := s.narrowRange(m, f.Stored()); r.Known {
			d.Ranges[f.Stored()], maySkip = [2]int64{r.Min.Int(), r.Max.Int()}, true
		}
	}
	if !maySkip {
		return nil
	}
	return &d
}

// narrowRange returns the log's range of a column of words in a file, unless that is most of the table's.
func (s *FileSet) narrowRange(m *File, name string) tabular.Range {
	i := slices.IndexFunc(s.Fields, func(f tabular.Field) bool { return f.Name == name })
	if i < 0 || m.Range == nil || !s.Fields[i].Type.IsWord() {
		return tabular.Range{}
	}
	width := func(r tabular.Range) uint64 { return uint64(r.Max.Int() - r.Min.Int()) }
	own, all := m.Range(s.Fields[i]), s.Stats[name].Range
	if all.Known && width(own) >= width(all)-width(all)/4 {
		return tabular.Range{}
	}
	return own
}

func (s *FileSet) splitFromLog(ctx context.Context, m *File, d detail) (tabular.Split, error) {
	if d.Counted {
		return tabular.Split{Rows: m.Live, Detail: d.encode()}, nil
	}
	s.check(ctx, m)
	if m.Err != nil && m.Version == "" { // Any other error is from sampling it, and matters only if a task opens it.
		return tabular.Split{}, m.Err
	}
	split := tabular.Split{Path: m.Path, Version: m.Version, Size: m.Size, Rows: m.Live, Detail: d.encode()}
	// A worker opens whatever it is given, so this is the last place to refuse a path that the log names.
	return split, cmp.Or(s.Guard(m.Path), s.guardDeletes(m))
}

// excludes reports whether a split's partition or ranges show that it has no row within the predicates.
func (d detail) excludes(fields []tabular.Field, predicates []tabular.PruningPredicate) bool {
	for _, b := range predicates {
		i := slices.IndexFunc(fields, func(f tabular.Field) bool { return f.Stored() == b.Field })
		if i < 0 {
			continue
		}
		ends, isKnown := d.Ranges[b.Field]
		r := tabular.Range{Known: isKnown && !b.OrNull, Min: types.IntValue(ends[0]), Max: types.IntValue(ends[1])}
		if !b.Admits(fields[i].Type, r) || !partitionAdmits(d.Partition, fields[i].Type, b) {
			return true
		}
	}
	return false
}

// respelled adds to some renamed columns those that the file has only in another case, as FileSet.Match finds them.
func respelled(file *fileformat.Description, fields []tabular.Field, renamed map[string]string) map[string]string {
	all := map[string]string{}
	for _, f := range fields {
		column, _, _ := strings.Cut(f.Stored(), tabular.PathSeparator)
		similar := func(own tabular.Field) bool { return strings.EqualFold(own.Name, column) }
		if file.Field(column) == nil && count(file.Fields, similar) == 1 {
			all[column] = file.Fields[slices.IndexFunc(file.Fields, similar)].Name
		}
	}
	maps.Copy(all, renamed)
	return all
}

// wholeFile reads in turn each row group that the predicates admit.
type wholeFile struct {
	footer     *parquet.Footer
	file       object.File
	names      []string
	predicates []tabular.PruningPredicate
	// group is nil at the end. It starts at the file's row first, and next is the one after it.
	group          *parquet.Reader
	next           int
	first, nextRow int64
}

func (w *wholeFile) openNext() (err error) {
	w.Close()
	for ; w.group == nil && err == nil && w.next < len(w.footer.Groups); w.next++ {
		w.first, w.nextRow = w.nextRow, w.nextRow+w.footer.Groups[w.next].Rows
		if w.nextRow > w.first && w.footer.Admits(w.next, w.predicates...) {
			w.group, err = w.footer.Open(w.file, w.next, w.names, w.predicates)
		}
	}
	return err
}

func (w *wholeFile) Next() (n int, err error) {
	for w.group != nil && n == 0 && err == nil {
		n, err = w.group.Next()
		if n == 0 && err == nil {
			err = w.openNext()
		}
	}
	return n, err
}

func (w *wholeFile) Column(i int, rows []int32) (*vector.Vector, error) {
	return w.group.Column(i, rows)
}

func (w *wholeFile) position() int64 { return w.first + w.group.Position() }

func (w *wholeFile) Footprint() int64 {
	if w.group == nil {
		return 0
	}
	return w.group.Footprint()
}

func (w *wholeFile) Close() {
	if w.group != nil {
		w.group.Close()
		w.group = nil
	}
}
