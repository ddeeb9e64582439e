package listing

import (
	"context"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// isHidden picks out what writers leave beside data: _SUCCESS, _temporary, .crc files.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || (strings.HasPrefix(name, "_") && !strings.Contains(name, "=")) ||
		strings.HasSuffix(name, "_$folder$")
}

// Source is a file or folder in a data folder.
type Source struct {
	Name string
	// Info is its entry in the listing.
	object.Info
	// minor marks a compressed or .ndjson file, which yields to any other source of its name.
	minor bool
}

// Sources lists what the data folders hold.
func (l *Lake) Sources(ctx context.Context) (all []Source, err error) {
	for _, folder := range l.Data {
		entries, err := l.store.List(ctx, folder)
		if err != nil {
			return nil, object.Failure("read", folder, err)
		}
		for _, entry := range entries {
			name := entry.Name()
			stem, format := fileformat.SplitName(name)
			if !isHidden(name) && (format != "" || entry.IsFolder || entry.IsLink) && entry.Path != l.Warehouse {
				suffix := strings.ToLower(name[len(stem):])
				all = append(all, Source{stem, entry, suffix == ".ndjson" || strings.Count(suffix, ".") > 1})
			}
		}
	}
	return all, nil
}

// FindSource compares a name with what the folders list, so a name is never used as a path.
// One that matches none exactly may match in another letter case.
func FindSource(all []Source, name string) (path string, err error) {
	var ranks [4][]string
	for _, s := range all {
		if rank := 2*vector.Bit(s.minor) + vector.Bit(s.Name != name); strings.EqualFold(s.Name, name) {
			ranks[rank] = append(ranks[rank], s.Path)
		}
	}
	for _, paths := range ranks {
		if len(paths) > 1 {
			return "", sqlerr.New(sqlerr.AmbiguousAlias,
				`table "%s" is ambiguous: it could be %s`, name, strings.Join(paths, " or "))
		} else if paths != nil {
			return paths[0], nil
		}
	}
	return "", nil
}
