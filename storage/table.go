package storage

import (
	"fmt"
	"os"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
)

type dataFile struct {
	footer
	path string
}

// table describes the files as one table, whose columns are all of theirs, matched by name.
func (f *Files) table(name string, paths []string) (*plan.Table, error) {
	table := &plan.Table{Name: name, Stats: map[string]plan.FieldStats{}}
	files := make([]dataFile, len(paths))
	for i, path := range paths {
		found, err := f.current(path)
		if err != nil {
			return nil, err
		}
		files[i] = dataFile{found, path}
		addFile(table, files[i])
	}
	table.Splits = func(bounds []plan.Bound) []plan.Split { return splits(files, bounds) }
	return table, nil
}

// current returns a file's footer, without opening the file if it has not changed.
func (f *Files) current(path string) (footer, error) {
	f.mu.Lock()
	known := f.footers[path]
	f.mu.Unlock()
	if info, err := os.Stat(path); err == nil && known.version == version(info) {
		return known, nil
	}
	file, found, err := f.open(path)
	if err != nil {
		return footer{}, err
	}
	return found, file.Close()
}

func addFile(table *plan.Table, file dataFile) {
	for _, field := range file.Fields {
		i := slices.IndexFunc(table.Fields, func(f plan.Field) bool { return f.Name == field.Name })
		switch {
		case i < 0:
			table.Fields, table.Stats[field.Name] = append(table.Fields, field), file.Stats[field.Name]
		case field.Unreadable != "":
			table.Fields[i] = field
		case table.Fields[i].Unreadable != "":
		case field.Type != table.Fields[i].Type:
			table.Fields[i].Unreadable = fmt.Sprintf(`it is %s in "%s" but %s in an earlier file`, field.Type, file.path, table.Fields[i].Type)
		default:
			table.Stats[field.Name] = table.Stats[field.Name].Merge(field.Type, table.Rows, file.Stats[field.Name], file.Rows)
		}
	}
	table.Rows += file.Rows
}

func (f footer) admitsAll(group int, bounds []plan.Bound) bool {
	return !slices.ContainsFunc(bounds, func(b plan.Bound) bool { return !f.Admits(group, b) })
}

func splits(files []dataFile, bounds []plan.Bound) []plan.Split {
	var all []plan.Split
	for _, file := range files {
		for i, group := range file.Groups {
			if group.Rows > 0 && file.admitsAll(i, bounds) {
				all = append(all, plan.Split{Path: file.path, Version: file.version, Group: i, Rows: group.Rows})
			}
		}
	}
	return all
}
