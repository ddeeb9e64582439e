// Package listing finds files in the places that a server was given, and makes tables of those that have no log.
package listing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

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

// Lake is the files in some places. It is safe for concurrent use.
type Lake struct {
	Places
	// Private names the folders of the warehouse whose files no statement may read, since they hold secrets.
	Private []string
	files   *scan.Files
	store   object.Store
	formats []tableformat.Format
	// closed are the data folders that a store will not list for the server's own keys. They show no tables, but a
	// catalog may lend keys for its tables in them.
	closed []string
	// uneven holds the folders whose files have proved unlike their sample.
	uneven sync.Map
}

// NewLake checks that the data folders can be listed. formats are those of the tables that do have a log.
func NewLake(ctx context.Context, places Places, files *scan.Files, formats []tableformat.Format) (*Lake, error) {
	l := &Lake{Places: Places{Confined: places.Confined}, files: files, store: files.Store, formats: formats}
	for _, folder := range places.Data {
		path, err := object.Abs(folder) // workers have other working directories
		if err == nil {
			_, err = l.store.List(ctx, path)
		}
		if errors.Is(err, fs.ErrPermission) && !object.IsLocal(path) {
			slog.Warn("a data folder can serve only tables whose catalog lends keys", "cause", err)
			l.closed = append(l.closed, path)
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("data folder: %w", err)
		}
		if !slices.Contains(l.Data, path) {
			l.Data = append(l.Data, path)
		}
	}
	var err error
	l.Warehouse, err = object.Abs(places.Warehouse)
	if err != nil {
		return nil, fmt.Errorf("warehouse: %w", err)
	}
	return l, nil
}

func (l *Lake) roots() []string { return append(slices.Clip(l.Data), l.Warehouse) }

// Guard refuses a path that leads out of the data folders and the warehouse, if the lake is confined.
func (l *Lake) Guard(path string) error {
	holds := func(root string) bool { return object.ResolvesInto(l.store, root, path) }
	if !l.Confined || slices.ContainsFunc(l.roots(), holds) || slices.ContainsFunc(l.closed, holds) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" leads out of the data folders and the warehouse`, path)
}

// Format returns the table format of a name, or nil.
func (l *Lake) Format(name string) tableformat.Format { return tableformat.Named(l.formats, name) }

// HasRemoteData reports whether any data folder is in an object store.
func (l *Lake) HasRemoteData() bool {
	return slices.ContainsFunc(l.Data, func(folder string) bool { return !object.IsLocal(folder) })
}

// FormatAt returns the format of the table in a folder, or nil if the folder has no log. It asks about all at once.
func (l *Lake) FormatAt(ctx context.Context, folder string) (tableformat.Format, error) {
	has := make([]bool, len(l.formats))
	var group errgroup.Group
	for i, format := range l.formats {
		group.Go(func() (err error) {
			has[i], err = l.HasLog(ctx, folder, format)
			return err
		})
	}
	if err := group.Wait(); err != nil || !slices.Contains(has, true) {
		return nil, object.Failure("read", folder, err)
	}
	return l.formats[slices.Index(has, true)], nil
}

// HasLog reports whether a folder holds a table of one format.
func (l *Lake) HasLog(ctx context.Context, folder string, format tableformat.Format) (bool, error) {
	log := object.Join(folder, format.LogFolder())
	if format.IsLog("") { // The folder's name is proof enough.
		info, err := l.store.Stat(ctx, log)
		return info.IsFolder, unlessAbsent(err)
	}
	entries, err := l.store.List(ctx, log)
	return slices.ContainsFunc(entries, func(e object.Info) bool { return format.IsLog(e.Name()) }), unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if object.IsAbsent(err) {
		return nil
	}
	return err
}

// Discover returns the format of the table at a path, or if it has none its files. known is the path's entry in
// its folder's listing, or zero.
func (l *Lake) Discover(
	ctx context.Context, path string, known object.Info,
) (tableformat.Format, Files, error) {
	if err := l.Guard(path); err != nil {
		return nil, Files{}, err
	}
	if known.Version != "" && known.Size > 0 && !known.IsFolder {
		return nil, Files{all: []object.Info{known}}, nil
	}
	format, err := l.FormatAt(ctx, path)
	if format != nil || err != nil {
		return format, Files{}, err
	}
	if known.IsFolder && !object.IsLocal(path) {
		files, err := l.folderFiles(ctx, path)
		return nil, files, err
	}
	files, err := l.Find(ctx, []string{path})
	return nil, files, err
}

// logIn returns the format whose log a path is part of, or nil.
func (l *Lake) logIn(path string) tableformat.Format {
	for _, format := range l.formats {
		_, name, isIn := strings.Cut(path+"/", "/"+format.LogFolder()+"/")
		if isIn && format.IsLog(strings.TrimSuffix(name, "/")) {
			return format
		}
	}
	return nil
}
