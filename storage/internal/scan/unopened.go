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
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// This file plans splits from a table's log alone. A LIMIT or a runtime filter can then spare a file even the reading
// of its footer.

// onlyCounted serves a scan that wants no stored column.
func onlyCounted(m *File) *detail {
	if !m.Counted {
		return nil
	}
	return &detail{Format: m.Format, Partition: m.Partition, Declared: true, Counted: true}
}

// partRows returns the most rows in a split that is planned from the log. On disk that is a usual row group, so that
// tasks end together. In a store it is more, since each split costs requests.
func partRows(path string) int64 {
	const onDisk, inStore = 1 << 17, 1 << 20
	if object.IsLocal(path) {
		return onDisk
	}
	return inStore
}

// unopened returns nil for a file that the scan is likely to read, or that is large and whose row groups are known.
func (s *FileSet) unopened(m *File, skips tabular.Skips) *detail {
	isBetterCut := m.Live > partRows(m.Path) && m.Description != nil
	if m.Live <= 0 || isBetterCut || m.Data != nil || (!skips.HasLimit && skips.Filtered == nil) {
		return nil
	}
	d, maySkip := s.newDetail(m), skips.HasLimit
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

// vet does for a file that stays unopened the checks that reading its footer would have done.
func (s *FileSet) vet(ctx context.Context, m *File) error {
	s.check(ctx, m)
	if m.Err != nil && m.Version == "" { // Any other error is from sampling it, and matters only if a task opens it.
		return m.Err
	}
	// A worker opens whatever it is given, so this is the last place to refuse a path that the log names.
	return cmp.Or(s.Guard(m.Path), s.guardDeletes(m))
}

// appendFromLog cuts a file by the log's count of its rows. The last split has no end, so a count that leaves out
// deleted rows, or is wrong, loses none.
func appendFromLog(splits []tabular.Split, m *File, d detail) []tabular.Split {
	const mostParts = 1024
	if d.Counted {
		return append(splits, tabular.Split{Rows: m.Live, Detail: d.encode()})
	}
	parts := min((m.Live-1)/partRows(m.Path)+1, mostParts)
	rows := m.Live / parts
	for i := range parts {
		split := tabular.Split{Path: m.Path, Version: m.Version, Size: m.Size, Rows: rows}
		d.From, d.To = i*rows, (i+1)*rows
		if i == parts-1 {
			d.To, split.Rows = 0, m.Live-d.From
		}
		split.Detail = d.encode()
		splits = append(splits, split)
	}
	return splits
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
