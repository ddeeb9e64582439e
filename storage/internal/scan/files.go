// Package scan makes one table of many files. It prunes them, cuts them into splits, and reads a split with the
// values of its partition.
package scan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// Files opens data files. It keeps their descriptions, and no rows, between queries. It is safe for concurrent use.
type Files struct {
	Store object.Store

	mu    sync.Mutex
	known map[descriptionKey]versionedDescription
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

const maxDescriptions = 20_000

// NewFiles returns a Files that has read nothing.
func NewFiles(store object.Store) *Files {
	return &Files{Store: store, known: map[descriptionKey]versionedDescription{}}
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
	f.mu.Lock()
	known, ok := f.known[key]
	f.mu.Unlock()
	if ok && known.version == file.Version {
		return known.Description, nil
	}
	if err := guard(file.Path); err != nil {
		return nil, err
	}
	opened, err := f.Store.Open(ctx, file.Info)
	if err != nil {
		return nil, readFailure(file.Info, err)
	}
	d, err := file.Format.Describe(ctx, opened, file.Size, options)
	if err := cmp.Or(opened.Close(), err); err != nil { // a file that changed explains any other error
		return nil, readFailure(file.Info, err)
	}
	f.remember(key, versionedDescription{d, file.Version})
	return d, nil
}

func (f *Files) remember(key descriptionKey, d versionedDescription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for other := range f.known { // evicts at random
		if len(f.known) < maxDescriptions {
			break
		}
		delete(f.known, other)
	}
	f.known[key] = d
}

// readFailure names a file in an error. One that was seen and has gone since then counts as changed.
func readFailure(file object.Info, err error) error {
	if file.Version != "" && errors.Is(err, fs.ErrNotExist) {
		err = object.ErrChanged
	}
	return object.Failure("read", file.Path, err)
}
