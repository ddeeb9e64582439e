package storage

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// looseTable makes one table of files that have no log. Its columns are all of theirs, matched by name, and then those that
// folders such as year=2024 give, below root. Each file has the given format, or else the one that its name stands for.
func (c *Catalog) looseTable(ctx context.Context, name, root string, files []object.Info, format Format, options cell.Options) (*tabular.Table, error) {
	s := &fileSet{Table: &tabular.Table{Name: name, Stats: map[string]tabular.FieldStats{}}, catalog: c, options: options}
	for _, file := range files {
		m := &member{Info: file, format: cmp.Or(format, FormatOf(file.Path), Parquet), unchecked: file.Version == ""}
		if m.unchecked || m.Size > 0 || m.format == Parquet || len(files) == 1 { // writers leave empty parts
			s.members = append(s.members, m)
		}
	}
	partitions := s.readPartitions(root)
	s.describe(ctx, s.members)
	readable := slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return m.err != nil })
	for _, m := range s.members {
		if m.err != nil && (len(m.partition) == 0 || len(readable) == 0) { // one in a partition matters only to the queries that reach it
			return nil, m.err
		}
	}
	for _, m := range readable {
		s.addFields(m)
	}
	for i, f := range s.Fields {
		s.Fields[i].Type = cmp.Or(f.Type, types.Of(types.Text))
	}
	for _, m := range readable {
		s.addStatistics(m.description)
	}
	s.addPartitions(partitions)
	for column := range options.Types {
		if !slices.ContainsFunc(s.Fields, func(f tabular.Field) bool { return strings.ToLower(f.Name) == column }) {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `the option types names a column "%s", which does not exist`, column)
		}
	}
	return s.finish(ctx), nil
}

func (s *fileSet) addFields(m *member) {
	for i, place := range s.match(m.description) {
		own := m.fields[i]
		if place < 0 {
			s.Fields = append(s.Fields, own)
			continue
		}
		known := &s.Fields[place]
		switch common, ok := widen(known.Type, own.Type); {
		case known.Unreadable != "" || own.Unreadable != "":
			known.Unreadable = cmp.Or(known.Unreadable, own.Unreadable)
		case ok:
			known.Type = common
		case m.format != Parquet:
			known.Type = types.Of(types.Text)
		default:
			known.Unreadable = fmt.Sprintf(`it is %s in "%s" but %s in an earlier file`, own.Type, m.Path, known.Type)
		}
	}
}

// widen is types.Common, except that only reals stay real.
func widen(a, b types.Type) (types.Type, bool) {
	common, ok := types.Common(a, b)
	if common.Kind == types.Float4 && a.Kind != b.Kind {
		common = types.Of(types.Float8)
	}
	return common, ok
}

var shortNumber = regexp.MustCompile(`^0\d$`)

// readPartitions gives each member the values in its path, and returns their columns.
func (s *fileSet) readPartitions(root string) (fields []tabular.Field) {
	guesses := map[string]*cell.Guess{}
	for _, m := range s.members {
		inner, _ := object.Inside(root, m.Path)
		for folder := range strings.SplitSeq(path.Dir(inner), "/") {
			name, value, ok := strings.Cut(folder, "=")
			if name, value = unescape(name), unescape(value); !ok || name == "" {
				continue
			}
			if guesses[name] == nil {
				guesses[name], fields = new(cell.NewGuess()), append(fields, tabular.Field{Name: name, Partition: true})
			}
			if m.partition == nil {
				m.partition = map[string]*string{}
			}
			if value == hiveNull || value == "" {
				continue
			}
			if m.partition[name] = &value; shortNumber.MatchString(value) { // month=01
				guesses[name].Add(value[1:])
			} else {
				guesses[name].Add(value)
			}
		}
	}
	for i, f := range fields {
		fields[i].Type = s.partitionType(f.Name, guesses[f.Name])
	}
	return fields
}

func unescape(text string) string {
	plain, _ := url.PathUnescape(text)
	return strings.ToValidUTF8(cmp.Or(plain, text), "\uFFFD")
}

// partitionType is text unless every value is another type's, written as SQL would.
func (s *fileSet) partitionType(name string, guess *cell.Guess) types.Type {
	t, style := guess.Settle(".", cell.Options{})
	if t.Kind == types.Unknown || style != (cell.Style{}) || slices.ContainsFunc(s.members, func(m *member) bool {
		_, err := partitionValue(t, m.partition[name])
		return err != nil
	}) {
		return types.Of(types.Text)
	}
	return t
}

// addPartitions adds the columns that the files do not have themselves.
func (s *fileSet) addPartitions(fields []tabular.Field) {
	for _, f := range fields {
		isNew := !slices.ContainsFunc(s.Fields, func(own tabular.Field) bool { return strings.EqualFold(own.Name, f.Name) })
		if isNew {
			s.Fields = append(s.Fields, f)
		}
		for _, m := range s.members {
			if _, has := m.partition[f.Name]; isNew && !has && m.partition != nil {
				m.partition[f.Name] = nil
			} else if !isNew && m.description != nil && slices.ContainsFunc(m.fields, func(own tabular.Field) bool { return strings.EqualFold(own.Name, f.Name) }) {
				delete(m.partition, f.Name)
			}
		}
	}
}
