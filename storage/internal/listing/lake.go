// Package listing finds files in the places that a server was given, and makes tables of those that have no log.
package listing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Places is where tables are.
type Places struct {
	Data      []string
	Warehouse string
	// Confined forbids reading or writing anywhere else.
	Confined bool
}

// Lake is the files in some places. It does not change, and is safe for concurrent use.
type Lake struct {
	Places
	files   *scan.Files
	store   object.Store
	formats []tableformat.Format
}

// NewLake checks that the data folders can be listed. formats are those of the tables that do have a log.
func NewLake(ctx context.Context, places Places, files *scan.Files, formats []tableformat.Format) (*Lake, error) {
	l := &Lake{Places: Places{Confined: places.Confined}, files: files, store: files.Store, formats: formats}
	for _, folder := range places.Data {
		path, err := object.Abs(folder) // workers have other working directories
		if err == nil {
			_, err = l.store.List(ctx, path)
		}
		if err != nil {
			return nil, fmt.Errorf("data folder: %w", err)
		}
		if !slices.Contains(l.Data, path) {
			l.Data = append(l.Data, path)
		}
	}
	var err error
	if l.Warehouse, err = object.Abs(places.Warehouse); err != nil {
		return nil, fmt.Errorf("warehouse: %w", err)
	}
	return l, nil
}

func (l *Lake) roots() []string { return append(slices.Clip(l.Data), l.Warehouse) }

// Guard refuses a path that leads out of the data folders and the warehouse, if the lake is confined.
func (l *Lake) Guard(path string) error {
	holds := func(root string) bool { return object.ResolvesInto(l.store, root, path) }
	if !l.Confined || slices.ContainsFunc(l.roots(), holds) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" leads out of the data folders and the warehouse`, path)
}

// Format returns the table format of a name, or nil.
func (l *Lake) Format(name string) tableformat.Format { return tableformat.Named(l.formats, name) }

// FormatAt returns the format of the table in a folder, or nil if the folder has no log.
func (l *Lake) FormatAt(ctx context.Context, folder string) (tableformat.Format, error) {
	for _, format := range l.formats {
		info, err := l.store.Stat(ctx, object.Join(folder, format.LogFolder()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, object.Failure("read", folder, err)
		}
		if info.IsFolder {
			return format, nil
		}
	}
	return nil, nil
}

// logIn returns the format whose log a path is part of, or nil.
func (l *Lake) logIn(path string) tableformat.Format {
	for _, format := range l.formats {
		if strings.Contains(path+"/", "/"+format.LogFolder()+"/") {
			return format
		}
	}
	return nil
}
