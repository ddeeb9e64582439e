package listing

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Import opens the one file that a path names, as UTF-8 text unless raw is set.
func (l *Lake) Import(ctx context.Context, name string, raw bool) (r io.Reader, done func() error, err error) {
	paths, err := l.Expand(ctx, name)
	var files []object.Info
	if err == nil {
		files, err = l.Collect(ctx, paths)
	}
	if err != nil {
		return nil, nil, err
	}
	info := files[0]
	if len(files) > 1 {
		return nil, nil,
			sqlerr.New(sqlerr.WrongObjectType, `"%s" names several files`, name).WithHint("Use INSERT with read_csv.")
	}
	if err := l.Guard(info.Path); err != nil {
		return nil, nil, err
	}
	file, err := l.store.Open(ctx, info)
	if err != nil {
		return nil, nil, object.Failure("read", info.Path, err)
	}
	closeFile := func() error { return object.Failure("read", info.Path, file.Close()) }
	if raw {
		return bufio.NewReaderSize(io.NewSectionReader(file, 0, info.Size), 8<<20), closeFile, nil
	}
	stream, err := cell.Open(file, info.Size, "")
	if err != nil {
		return nil, nil, cmp.Or(closeFile(), object.Failure("read", info.Path, err))
	}
	return stream, func() error { stream.Close(); return closeFile() }, nil
}

// Destination returns the path at which a statement may write. That is not in any of the reserved folders of the
// warehouse. A relative name is in the first data folder, if the lake is confined.
func (l *Lake) Destination(name string, reserved []string) (string, error) {
	candidates, err := l.candidates(name)
	if err != nil {
		return "", err
	}
	path := candidates[0]
	if err := l.Guard(path); err != nil {
		return "", err
	}
	holds := func(folder string) bool { return object.ResolvesInto(l.store, object.Join(l.Warehouse, folder), path) }
	if slices.ContainsFunc(reserved, holds) || l.logIn(path) != nil {
		return "",
			sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" is among the files of the catalog or of a table`, path)
	}
	if slices.ContainsFunc(l.roots(), func(root string) bool { return object.ResolvesInto(l.store, path, root) }) {
		return "", sqlerr.New(sqlerr.WrongObjectType, `"%s" is a folder that holds other tables`, path)
	}
	return path, nil
}

// RequireEmpty refuses a path at which there is a file, or a folder that holds any, or that lies within a table.
// VACUUM would take the files of the one for the garbage of the other.
func (l *Lake) RequireEmpty(ctx context.Context, path string) error {
	info, err := l.store.Stat(ctx, path)
	var files []object.Info
	if err == nil && info.IsFolder {
		files, err = l.store.Walk(ctx, path)
	}
	if len(files) > 0 || (err == nil && !info.IsFolder) {
		return sqlerr.New(sqlerr.DuplicateFile, `"%s" is not an empty folder`, path)
	}
	for root, outer := l.RootOf(path), path; unlessAbsent(err) == nil && root != "" && outer != root; {
		outer = outer[:strings.LastIndexByte(outer, '/')]
		var format tableformat.Format
		format, err = l.FormatAt(ctx, outer)
		if format != nil {
			return sqlerr.New(sqlerr.WrongObjectType, `"%s" lies within %s table`, path, Indefinite(format))
		}
	}
	return object.Failure("read", path, unlessAbsent(err))
}

// Export starts a file at a Destination.
func (l *Lake) Export(ctx context.Context, name string, reserved []string) (*object.Output, error) {
	path, err := l.Destination(name, reserved)
	if err != nil {
		return nil, err
	}
	if info, _ := l.store.Stat(ctx, path); info.IsFolder {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is a folder`, path)
	}
	return object.NewOutput(ctx, l.store, path)
}
