package listing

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
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// builder makes one table of files that have no log.
type builder struct{ *scan.FileSet }

// Table makes one table of files. Its columns are all of theirs, matched by name, and then those that folders such as
// year=2024 give, below root. Each file has the given format, or else the one that its name stands for.
func (l *Lake) Table(
	ctx context.Context, name, root string, files []object.Info, format fileformat.Format, options cell.Options,
) (*tabular.Table, error) {
	table := &tabular.Table{Name: name, Stats: map[string]tabular.FieldStats{}}
	s := builder{&scan.FileSet{Table: table, Files: l.files, Guard: l.Guard, Options: options}}
	for _, file := range files {
		m := &scan.File{Info: file, Unchecked: file.Version == ""}
		m.Format = cmp.Or(format, fileformat.Of(file.Path), fileformat.Parquet)
		if m.Unchecked || m.Size > 0 || m.Format == fileformat.Parquet || len(files) == 1 { // writers leave empty parts
			s.Members = append(s.Members, m)
		}
	}
	partitions := s.readPartitions(root)
	s.Describe(ctx, s.Members)
	readable := slices.DeleteFunc(slices.Clone(s.Members), func(m *scan.File) bool { return m.Err != nil })
	for _, m := range s.Members {
		// A bad file in a partition matters only to the queries that reach it.
		if m.Err != nil && (len(m.Partition) == 0 || len(readable) == 0) {
			return nil, m.Err
		}
	}
	s.settleTogether(readable)
	for _, m := range readable {
		s.addFields(m)
	}
	for _, m := range readable {
		s.keepDigits(m)
		s.addNotices(m)
	}
	for i, f := range s.Fields {
		s.Fields[i].Type, s.Fields[i].OnlyNull = cmp.Or(f.Type, types.Of(types.Text)), false
	}
	for _, m := range readable {
		s.AddStatistics(m.Description)
	}
	s.addPartitions(partitions)
	for column := range options.Types {
		if !slices.ContainsFunc(s.Fields, func(f tabular.Field) bool { return strings.ToLower(f.Name) == column }) {
			return nil,
				sqlerr.New(sqlerr.UndefinedColumn, `the option types names a column "%s", which does not exist`, column)
		}
	}
	return s.Finish(ctx), nil
}

// addNotices passes on what was left out of the first few files that had such lines.
func (s builder) addNotices(m *scan.File) {
	const most = 10
	if m.InferredSchema == nil || len(s.Notices) >= most {
		return
	}
	for _, notice := range m.InferredSchema.Notices {
		s.Notices = append(s.Notices, fmt.Sprintf(`in "%s", %s`, path.Base(m.Path), notice))
	}
}

var shortNumber = regexp.MustCompile(`^0\d$`)

// readPartitions gives each member the values in its path, and returns their columns.
func (s builder) readPartitions(root string) (fields []tabular.Field) {
	guesses := map[string]*cell.Guess{}
	for _, m := range s.Members {
		inner, _ := object.Inside(root, m.Path)
		for folder := range strings.SplitSeq(path.Dir(inner), "/") {
			name, value, ok := cutPartition(folder)
			if !ok {
				continue
			}
			if guesses[name] == nil {
				guesses[name], fields = new(cell.NewGuess()), append(fields, tabular.Field{Name: name, Partition: true})
			}
			if m.Partition == nil {
				m.Partition = map[string]*string{}
			}
			if value == nil {
				continue
			}
			m.Partition[name] = value
			if shortNumber.MatchString(*value) { // month=01
				guesses[name].Add((*value)[1:])
			} else {
				guesses[name].Add(*value)
			}
		}
	}
	for i, f := range fields {
		fields[i].Type = s.partitionType(f.Name, guesses[f.Name])
	}
	return fields
}

// cutPartition reads a folder's name such as year=2024. The value is nil for NULL.
func cutPartition(folder string) (name string, value *string, ok bool) {
	name, text, ok := strings.Cut(folder, "=")
	name, text = unescape(name), unescape(text)
	if text != tableformat.HiveNull {
		value = &text
	}
	return name, value, ok && name != ""
}

func unescape(text string) string {
	plain, _ := url.PathUnescape(text)
	return strings.ToValidUTF8(cmp.Or(plain, text), "\uFFFD")
}

// partitionType is text unless every value is another type's, written as SQL would, and no two spellings are one value.
func (s builder) partitionType(name string, guess *cell.Guess) types.Type {
	t, style := guess.Settle(".", cell.Options{})
	if t.Kind == types.Unknown || style != (cell.Style{}) {
		return types.Of(types.Text)
	}
	spellings := map[string]string{}
	for _, m := range s.Members {
		text := m.Partition[name]
		if text == nil {
			continue
		}
		value, err := scan.PartitionValue(t, text)
		key := string(types.AppendKey(nil, t, value))
		if other, seen := spellings[key]; err != nil || (seen && other != *text) {
			return types.Of(types.Text)
		}
		spellings[key] = *text
	}
	return t
}

// addPartitions adds the columns that the files do not have themselves.
func (s builder) addPartitions(fields []tabular.Field) {
	for _, f := range fields {
		isNew := !slices.ContainsFunc(s.Fields, func(own tabular.Field) bool {
			return strings.EqualFold(own.Name, f.Name)
		})
		if isNew {
			s.Fields = append(s.Fields, f)
		}
		for _, m := range s.Members {
			if _, has := m.Partition[f.Name]; isNew && !has && m.Partition != nil {
				m.Partition[f.Name] = nil
			} else if !isNew && m.Description != nil &&
				slices.ContainsFunc(m.Fields, func(own tabular.Field) bool {
					return strings.EqualFold(own.Name, f.Name)
				}) {
				delete(m.Partition, f.Name)
			}
		}
	}
}
