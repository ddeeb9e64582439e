package storage

import (
	"context"
	"path"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// isHidden picks out what writers leave beside data: _SUCCESS, _temporary, .crc files.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || (strings.HasPrefix(name, "_") && !strings.Contains(name, "=")) || strings.HasSuffix(name, "_$folder$")
}

// source is a file or folder in a data folder.
type source struct {
	name, path string
	// minor marks a compressed or .ndjson file, which yields to any other source of its name.
	minor bool
}

func (c *Catalog) sources(ctx context.Context) (all []source, err error) {
	for _, folder := range c.Data {
		entries, err := object.At(folder).List(ctx, folder)
		if err != nil {
			return nil, object.Failure("read", folder, err)
		}
		for _, entry := range entries {
			name := entry.Name()
			if stem, format := splitName(name); !isHidden(name) && (format != "" || entry.IsFolder || entry.IsLink) && entry.Path != c.Warehouse {
				suffix := strings.ToLower(name[len(stem):])
				all = append(all, source{stem, entry.Path, suffix == ".ndjson" || strings.Count(suffix, ".") > 1})
			}
		}
	}
	return all, nil
}

// findSource compares a name with what the folders list, so a name is never used as a path.
// One that matches none exactly may match in another letter case.
func (c *Catalog) findSource(ctx context.Context, name string) (path string, err error) {
	all, err := c.sources(ctx)
	var ranks [4][]string
	for _, s := range all {
		if rank := 2*vector.Bit(s.minor) + vector.Bit(s.name != name); strings.EqualFold(s.name, name) {
			ranks[rank] = append(ranks[rank], s.path)
		}
	}
	for _, paths := range ranks {
		if len(paths) > 1 {
			return "", sqlerr.New(sqlerr.AmbiguousAlias, `table "%s" is ambiguous: it could be %s`, name, strings.Join(paths, " or "))
		} else if paths != nil {
			return paths[0], nil
		}
	}
	return "", err
}

func (c *Catalog) isDelta(ctx context.Context, folder string) bool {
	info, err := object.At(folder).Stat(ctx, object.Join(folder, delta.LogFolder))
	return err == nil && info.IsFolder
}

// sourceTable reads a file or folder of a data folder.
func (t *Transaction) sourceTable(ctx context.Context, name, path string) (*tabular.Table, error) {
	if t.catalog.isDelta(ctx, path) {
		return t.foreignTable(ctx, name, path)
	}
	files, err := t.catalog.collect(ctx, []string{path})
	if err != nil {
		return nil, err
	}
	return t.catalog.looseTable(ctx, name, path, files, "", cell.Options{})
}

// ReadFiles makes a table of the files that some paths or patterns name.
func (t *Transaction) ReadFiles(ctx context.Context, format Format, patterns []string, given map[string]string) (*tabular.Table, error) {
	options, err := readOptions(format, given)
	var paths []string
	for i := 0; err == nil && i < len(patterns); i++ {
		var more []string
		more, err = t.catalog.expand(ctx, patterns[i])
		paths = append(paths, more...)
	}
	switch name := path.Base(patterns[0]); {
	case err != nil:
		return nil, err
	case format != Delta:
		files, err := t.catalog.collect(ctx, paths)
		if err != nil {
			return nil, err
		}
		return t.catalog.looseTable(ctx, name, t.catalog.rootOf(paths[0]), files, format, options)
	case len(paths) > 1:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "read_delta reads one table, and %d folders match", len(paths))
	case !t.catalog.isDelta(ctx, paths[0]):
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a Delta table: it has no folder %s`, paths[0], delta.LogFolder)
	default:
		return t.foreignTable(ctx, name, paths[0])
	}
}
