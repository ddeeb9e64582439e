package listing

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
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
		return nil, nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" names several files`, name).WithHint("Use INSERT with read_csv.")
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

// Export starts a file, which may not be in any of the reserved folders of the warehouse.
// A relative path is in the first data folder, if the lake is confined.
func (l *Lake) Export(ctx context.Context, name string, reserved []string) (*object.Output, error) {
	candidates, err := l.candidates(name)
	if err != nil {
		return nil, err
	}
	path := candidates[0]
	if err := l.Guard(path); err != nil {
		return nil, err
	}
	holds := func(folder string) bool { return object.ResolvesInto(l.store, object.Join(l.Warehouse, folder), path) }
	if slices.ContainsFunc(reserved, holds) || l.logIn(path) != nil {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" is among the files of the catalog or of a table`, path)
	}
	if info, _ := l.store.Stat(ctx, path); info.IsFolder || slices.Contains(l.roots(), path) {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is a folder`, path)
	}
	return object.NewOutput(ctx, l.store, path)
}
