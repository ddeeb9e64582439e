package storage

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// member is one file of a table.
type member struct {
	object.Info
	format    Format
	partition map[string]*string
	// unchecked is set if the file's size and version are not yet known.
	unchecked bool
	// Once it has been described, a member has either a description or the cause.
	*description
	err error
}

// fileSet is a table's files, as one query sees them.
type fileSet struct {
	*tabular.Table
	catalog *Catalog
	members []*member
	options cell.Options
}

func (s *fileSet) describe(ctx context.Context, members []*member) {
	const concurrency = 8
	var group errgroup.Group
	group.SetLimit(concurrency)
	for part := range slices.Chunk(members, max(len(members)/concurrency/4, 1)) {
		if len(members) == 1 {
			s.describeEach(ctx, part)
		} else {
			group.Go(func() error { s.describeEach(ctx, part); return nil })
		}
	}
	_ = group.Wait() // the members have the errors
}

func (s *fileSet) describeEach(ctx context.Context, members []*member) {
	for _, m := range members {
		if m.unchecked {
			info, err := object.At(m.Path).Stat(ctx, m.Path)
			if m.unchecked, m.Size, m.Version = false, info.Size, info.Version; err != nil {
				m.err = cmp.Or(s.catalog.guard(m.Path), object.Failure("read", m.Path, err))
			}
		}
		if m.err == nil && m.description == nil {
			m.description, m.err = s.catalog.files.describe(ctx, m.Info, m.format, s.options, s.catalog.guard)
		}
	}
}

// match returns the table's field for each of a file's, or -1: the one of that name, or else the only one that differs just in case.
func (s *fileSet) match(file *description) []int {
	places := make([]int, len(file.fields))
	for i, own := range file.fields {
		if i < len(s.Fields) && s.Fields[i].Name == own.Name {
			places[i] = i
			continue
		}
		similar := func(f tabular.Field) bool { return strings.EqualFold(f.Name, own.Name) }
		if places[i] = slices.IndexFunc(s.Fields, func(f tabular.Field) bool { return f.Name == own.Name }); places[i] < 0 &&
			count(s.Fields, similar) == 1 && count(file.fields, similar) == 1 {
			places[i] = slices.IndexFunc(s.Fields, similar)
		}
	}
	return places
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		n += vector.Bit(test(item))
	}
	return n
}

// addStatistics counts a file's rows in the table's.
func (s *fileSet) addStatistics(file *description) {
	for i, place := range s.match(file) {
		if place < 0 {
			continue
		}
		field, stats := s.Fields[place], file.stats[file.fields[i].Name]
		if _, ok := file.restate(tabular.Bound{Field: file.fields[i].Name}, field.Type, nil); !ok {
			stats.Range = tabular.Range{}
		}
		s.Stats[field.Name] = s.Stats[field.Name].Merge(field.Type, s.Rows, stats, file.rows)
	}
	s.Rows += file.rows
}

// finish makes the table ready to be scanned.
func (s *fileSet) finish(ctx context.Context) *tabular.Table {
	for _, f := range s.Fields {
		distinct := map[string]bool{}
		for i := 0; f.Partition && i < len(s.members); i++ {
			distinct[*cmp.Or(s.members[i].partition[f.Name], new(""))] = true
			s.Stats[f.Name] = tabular.FieldStats{Distinct: float64(len(distinct))}
		}
	}
	s.Splits = func(bounds []tabular.Bound) ([]tabular.Split, error) { return s.splits(ctx, bounds) }
	s.RangeOf, s.Divide = s.ranges(), divide
	return s.Table
}

func (s *fileSet) ranges() func(tabular.Split, string) tabular.Range {
	byPath := sync.OnceValue(func() map[string]*member {
		all := map[string]*member{}
		for _, m := range s.members {
			all[m.Path] = m
		}
		return all
	})
	return func(split tabular.Split, field string) tabular.Range {
		m := byPath()[split.Path]
		if _, isPartition := m.partition[field]; isPartition || m.footer == nil {
			return tabular.Range{}
		}
		if _, ok := m.restate(tabular.Bound{Field: field}, s.typeOf(field), nil); !ok {
			return tabular.Range{}
		}
		return m.footer.Range(split.Group, field)
	}
}

func (s *fileSet) typeOf(name string) types.Type {
	if i := slices.IndexFunc(s.Fields, func(f tabular.Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i].Type
	}
	return tabular.FileField.Type
}

// excludes reports whether the member's partition is outside a bound.
func (s *fileSet) excludes(m *member, bounds []tabular.Bound) bool {
	return slices.ContainsFunc(bounds, func(b tabular.Bound) bool {
		text, isPartition := m.partition[b.Field]
		if !isPartition {
			return false
		}
		t := s.typeOf(b.Field)
		value, err := partitionValue(t, text)
		return err == nil && (value.Null || !b.Admits(t, tabular.Range{Known: true, Min: value, Max: value}))
	})
}

func (s *fileSet) splits(ctx context.Context, bounds []tabular.Bound) (splits []tabular.Split, err error) {
	wanted := slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return s.excludes(m, bounds) })
	if slices.ContainsFunc(wanted, func(m *member) bool { return m.description == nil }) {
		s.describe(ctx, wanted)
	}
	for _, m := range wanted {
		if m.err != nil {
			return nil, m.err
		}
		d := detail{Format: m.format, Partition: m.partition, Renamed: map[string]string{}}
		for i, place := range s.match(m.description) {
			if place >= 0 && s.Fields[place].Name != m.fields[i].Name {
				d.Renamed[s.Fields[place].Name] = m.fields[i].Name
			}
		}
		if m.footer != nil {
			splits = s.appendGroups(splits, m, d, bounds)
			continue
		}
		for i, part := range m.survey.Parts {
			d.Layout, d.Part = &m.survey.Layout, &part
			splits = append(splits, tabular.Split{Path: m.Path, Version: m.Version, Size: m.Size, Group: i, Rows: part.Rows, Detail: d.encode()})
		}
	}
	return splits, nil
}

func (s *fileSet) appendGroups(splits []tabular.Split, m *member, d detail, bounds []tabular.Bound) []tabular.Split {
	var usable []tabular.Bound
	for _, bound := range bounds {
		_, isPartition := m.partition[bound.Field]
		if restated, ok := m.restate(bound, s.typeOf(bound.Field), d.Renamed); ok && !isPartition {
			usable = append(usable, restated)
		}
	}
	encoded := d.encode()
	for i, group := range m.footer.Groups {
		if group.Rows > 0 && m.footer.Admits(i, usable...) {
			splits = append(splits, tabular.Split{Path: m.Path, Version: m.Version, Size: m.Size, Group: i, Rows: group.Rows, Detail: encoded})
		}
	}
	return splits
}

// divide leaves whole what is remote, since each part would fetch the pages before its own.
func divide(split tabular.Split, n int64) []tabular.Split {
	d, err := detailOf(split)
	if err != nil || d.Format != Parquet || !filepath.IsAbs(split.Path) {
		return []tabular.Split{split}
	}
	parts := slices.Repeat([]tabular.Split{split}, int(n))
	for i := range n {
		d.From, d.To = split.Rows*i/n, split.Rows*(i+1)/n
		parts[i].Rows, parts[i].Detail = d.To-d.From, d.encode()
	}
	return parts
}
