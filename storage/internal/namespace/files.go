package namespace

import (
	"context"
	"path"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file opens files that are no part of the warehouse. A transaction goes on seeing those that it saw first,
// and fails with 40001 if one of them has changed or gone when it reads that.

// found is what stood at some paths: a table with a log, or plain files.
type found struct {
	paths  []string
	format tableformat.Format
	files  []object.Info
}

func (r *Resolver) openSource(ctx context.Context, source *catalog.Relation) (*tabular.Table, error) {
	path := source.Location
	pinned, err := transaction.Pin(ctx, r.Transaction, path, func() (f found, err error) {
		if err := r.Lake.Guard(path); err != nil {
			return f, err
		}
		f.format, err = r.Lake.FormatAt(ctx, path)
		if f.format == nil && err == nil {
			f.files, err = r.Lake.Collect(ctx, []string{path})
		}
		return f, err
	})
	switch {
	case err != nil:
		return nil, err
	case pinned.format != nil:
		return r.Transaction.OpenOutside(ctx, pinned.format, source.Name.Name, path)
	default:
		return r.Lake.Table(ctx, source.Name.Name, path, pinned.files, "", cell.Options{})
	}
}

// ReadFiles makes a table of what some paths or patterns name. format names a file format or a table format.
func (r *Resolver) ReadFiles(
	ctx context.Context, format string, patterns []string, given map[string]string,
) (*tabular.Table, error) {
	options, err := fileformat.ReadOptions(fileformat.Format(format), given)
	if err != nil {
		return nil, err
	}
	key := strings.Join(append([]string{format}, patterns...), "\x00")
	pinned, err := transaction.Pin(ctx, r.Transaction, key, func() (found, error) { return r.find(ctx, format, patterns) })
	switch name := path.Base(patterns[0]); {
	case err != nil:
		return nil, err
	case pinned.format != nil:
		return r.Transaction.OpenOutside(ctx, pinned.format, name, pinned.paths[0])
	default:
		return r.Lake.Table(ctx, name, r.Lake.RootOf(pinned.paths[0]), pinned.files, fileformat.Format(format), options)
	}
}

func (r *Resolver) find(ctx context.Context, format string, patterns []string) (f found, err error) {
	for _, pattern := range patterns {
		more, err := r.Lake.Expand(ctx, pattern)
		if err != nil {
			return f, err
		}
		f.paths = append(f.paths, more...)
	}
	if f.format = r.Lake.Format(format); f.format == nil {
		f.files, err = r.Lake.Collect(ctx, f.paths)
		return f, err
	}
	if len(f.paths) > 1 {
		return f, sqlerr.New(sqlerr.InvalidParameterValue, "read_%s reads one table, and %d folders match", format, len(f.paths))
	}
	actual, err := r.Lake.FormatAt(ctx, f.paths[0])
	if err == nil && actual != f.format {
		const message = `"%s" is not a %s table: it has no folder %s`
		err = sqlerr.New(sqlerr.WrongObjectType, message, f.paths[0], f.format.Title(), f.format.LogFolder())
	}
	return f, err
}

// ForgetFiles lets the transaction see a file that it has itself just written.
func (r *Resolver) ForgetFiles() { transaction.Unpin[found](r.Transaction) }
