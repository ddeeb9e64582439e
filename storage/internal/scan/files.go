// Package scan makes one table of many files. It prunes them, cuts them into splits, and reads a split with the
// values of its partition.
package scan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"golang.org/x/sync/singleflight"

	"github.com/zarrowdb/zarrow/internal/cache"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// Files opens data files. It keeps their descriptions between queries. It is safe for concurrent use.
type Files struct {
	Store object.Store
	// Cache, if set, is that of the store.
	Cache *object.Cache
	// Workers, if set, read the footers of remote files. Set it before any is described.
	Workers FooterReaders
	deletes *cache.Cache[string, *deleted]

	known   *cache.Cache[descriptionKey, versionedDescription]
	reading singleflight.Group
}

type descriptionKey struct {
	path    string
	format  fileformat.Format
	options string
}

type versionedDescription struct {
	*fileformat.Description
	version string
}

// NewFiles returns a Files that has read nothing, and keeps descriptions of at most so many bytes.
func NewFiles(store object.Store, bytes int64) *Files {
	const deletesShare = 4
	return &Files{
		Store: store, known: cache.New[descriptionKey, versionedDescription](bytes),
		deletes: cache.New[string, *deleted](bytes / deletesShare),
	}
}

// describe reads a file only if it has changed, and then only if guard allows it.
func (f *Files) describe(
	ctx context.Context, file *File, options cell.Options, guard object.Guard,
) (*fileformat.Description, error) {
	if file.Data != nil {
		return file.Format.Describe(ctx, object.InMemory(file.Data), file.Size, options)
	}
	key := descriptionKey{path: file.Path, format: file.Format}
	if file.Format != fileformat.Parquet {
		text, _ := json.Marshal(options) // every part of it has a form
		key.options = string(text)
	}
	known, ok := f.known.Get(key)
	if ok && known.version == file.Version {
		return known.Description, nil
	}
	if err := guard(file.Path); err != nil {
		return nil, err
	}
	if d := f.describeThroughWorker(ctx, file); d != nil {
		f.remember(key, file.Version, d)
		return d, nil
	}
	opened, err := f.Store.Open(ctx, file.Info)
	if err != nil {
		return nil, readFailure(file.Info, err)
	}
	d, err := file.Format.Describe(ctx, opened, file.Size, options)
	if err := cmp.Or(opened.Close(), err); err != nil { // a file that changed explains any other error
		return nil, readFailure(file.Info, err)
	}
	f.remember(key, file.Version, d)
	return d, nil
}

// describeOnce has the splits of one file wait for a single reading of its footer. If that fails, perhaps because its
// query has ended, each finds out for itself.
func (f *Files) describeOnce(ctx context.Context, file *File) {
	done := f.reading.DoChan(file.Path, func() (any, error) {
		return f.describe(ctx, file, cell.Options{}, object.AllowAll)
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (f *Files) remember(key descriptionKey, version string, d *fileformat.Description) {
	f.known.Put(key, versionedDescription{d, version}, d.Footprint()+int64(len(key.path)+len(key.options)))
}

// readFailure names a file in an error. One that was seen and has gone since then counts as changed.
func readFailure(file object.Info, err error) error {
	if file.Version != "" && errors.Is(err, fs.ErrNotExist) {
		err = object.ErrChanged
	}
	return object.Failure("read", file.Path, err)
}
