package storage

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// Import opens the one file that a path names, as UTF-8 text unless raw is set.
func (c *Catalog) Import(ctx context.Context, name string, raw bool) (r io.Reader, done func() error, err error) {
	paths, err := c.expand(ctx, name)
	var files []object.Info
	if err == nil {
		files, err = c.collect(ctx, paths)
	}
	if err != nil {
		return nil, nil, err
	}
	info := files[0]
	if len(files) > 1 {
		return nil, nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" names several files`, name).WithHint("Use INSERT with read_csv.")
	}
	if err := c.guard(info.Path); err != nil {
		return nil, nil, err
	}
	file, err := object.At(info.Path).Open(ctx, info)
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

// Export is a file that a statement is writing. It appears only when committed, and then replaces any other.
type Export struct {
	path string
	out  object.Writer
}

// Export starts a file. A relative path is in the first data folder, if the catalog is confined.
func (c *Catalog) Export(ctx context.Context, name string) (*Export, error) {
	candidates, err := c.candidates(name)
	if err != nil {
		return nil, err
	}
	e := &Export{path: candidates[0]}
	if err := c.guard(e.path); err != nil {
		return nil, err
	}
	managed := func(folder string) bool { return resolvesInto(object.Join(c.Warehouse, folder), e.path) }
	if managed(catalog.Folder) || managed(tablesFolder) || managed(temporaryFolder) || slices.Contains(strings.Split(e.path, "/"), delta.LogFolder) {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" is among the files of the catalog or of a table`, e.path)
	}
	if info, _ := object.At(e.path).Stat(ctx, e.path); info.IsFolder || slices.Contains(c.roots(), e.path) {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is a folder`, e.path)
	}
	e.out, err = object.At(e.path).Create(ctx, e.path)
	return e, object.Failure("write", e.path, err)
}

func (e *Export) Write(data []byte) (int, error) {
	n, err := e.out.Write(data)
	return n, object.Failure("write", e.path, err)
}

// Commit makes the file appear.
func (e *Export) Commit() error { return object.Failure("write", e.path, e.out.Commit()) }

// Abort discards the file, unless it has been committed.
func (e *Export) Abort() { e.out.Abort() }
