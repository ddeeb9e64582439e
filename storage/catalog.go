package storage

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Catalog is the tables in some data folders. It looks at the folders anew for each query.
type Catalog struct {
	folders  []string
	files    *Files
	confined bool
}

// NewCatalog checks that the folders can be listed. A confined catalog follows no link that leads out of them.
func NewCatalog(folders []string, files *Files, confined bool) (*Catalog, error) {
	c := &Catalog{files: files, confined: confined}
	for _, folder := range folders {
		if strings.Contains(folder, "://") {
			return nil, sqlerr.Unsupported("a data folder that is a URL, such as %s,", folder)
		}
		path, err := filepath.Abs(folder) // workers have other working directories
		if err == nil {
			_, err = os.ReadDir(path)
		}
		if err != nil {
			return nil, fmt.Errorf("data folder: %w", err)
		}
		if !slices.Contains(c.folders, path) {
			c.folders = append(c.folders, path)
		}
	}
	return c, nil
}

const parquetSuffix = ".parquet"

var otherFormats = []string{".csv", ".tsv", ".json", ".jsonl"}

// isHidden picks out what writers leave beside data: _SUCCESS, _temporary, .crc files.
func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

// Table returns the table of that name, or nil. A name that matches none exactly may match in another letter case.
func (c *Catalog) Table(name string) (*plan.Table, error) {
	sources, err := c.find(name)
	switch {
	case err != nil || sources == nil:
		return nil, err
	case len(sources) > 1:
		return nil, sqlerr.New(sqlerr.AmbiguousAlias, `table "%s" is ambiguous: it could be %s`, name, strings.Join(sources, " or "))
	}
	paths, err := c.dataFiles(sources[0])
	if err != nil {
		return nil, err
	}
	return c.files.table(name, paths)
}

// find compares names with what the folders list, so a name is never used as a path.
func (c *Catalog) find(name string) (exact []string, err error) {
	var folded []string
	for _, folder := range c.folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, fileError(folder, err)
		}
		for _, entry := range entries {
			stem := entry.Name()
			if suffix := strings.ToLower(filepath.Ext(stem)); suffix == parquetSuffix || slices.Contains(otherFormats, suffix) {
				stem = stem[:len(stem)-len(suffix)]
			} else if entry.Type().IsRegular() {
				continue
			}
			switch path := filepath.Join(folder, entry.Name()); {
			case isHidden(entry.Name()):
			case stem == name:
				exact = append(exact, path)
			case strings.EqualFold(stem, name):
				folded = append(folded, path)
			}
		}
	}
	if exact == nil {
		return folded, nil
	}
	return exact, nil
}

// dataFiles lists a table's files in name order: the source itself, or all that a folder holds.
func (c *Catalog) dataFiles(source string) (paths []string, err error) {
	if err := c.checkLink(source); err != nil {
		return nil, err
	}
	root := source
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		root += string(filepath.Separator) // so that a link to a folder is followed
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fileError(path, err)
		case entry.Name() == "_delta_log":
			return sqlerr.Unsupported(`reading a Delta table, such as "%s",`, source)
		case isHidden(entry.Name()) && entry.IsDir():
			return filepath.SkipDir
		case isHidden(entry.Name()) || entry.IsDir():
		case slices.Contains(otherFormats, strings.ToLower(filepath.Ext(path))):
			return sqlerr.Unsupported(`reading a file that is not Parquet, such as "%s",`, path)
		default:
			if paths = append(paths, path); entry.Type()&fs.ModeSymlink != 0 {
				return c.checkLink(path)
			}
		}
		return nil
	})
	if err == nil && paths == nil {
		err = sqlerr.New(sqlerr.UndefinedFile, `folder "%s" holds no data files`, source)
	}
	return paths, err
}

// checkLink refuses a path that leads out of the data folders, if the catalog is confined.
func (c *Catalog) checkLink(path string) error {
	if !c.confined {
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fileError(path, err)
	}
	for _, folder := range c.folders {
		root, _ := filepath.EvalSymlinks(folder) // one that has gone holds nothing
		if inner, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(inner) {
			return nil
		}
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" is a link that leads out of the data folders`, path)
}
