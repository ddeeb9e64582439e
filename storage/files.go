// Package storage finds tables in data folders and reads their files.
package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// Files opens data files. It keeps their footers, and nothing else, between queries. It is safe for concurrent use.
type Files struct {
	mu      sync.Mutex
	footers map[string]footer
}

type footer struct {
	*parquet.Footer
	version string
}

const maxFooters = 10_000

// NewFiles returns a Files that has read nothing.
func NewFiles() *Files { return &Files{footers: map[string]footer{}} }

func version(info fs.FileInfo) string { return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano()) }

// open returns a file and the footer of its present contents.
func (f *Files) open(path string) (*os.File, footer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, footer{}, fileError(path, err)
	}
	found, err := f.footer(file)
	if err != nil {
		_ = file.Close()
		return nil, footer{}, fileError(path, err)
	}
	return file, found, nil
}

func (f *Files) footer(file *os.File) (footer, error) {
	info, err := file.Stat()
	if err != nil {
		return footer{}, err
	}
	f.mu.Lock()
	known := f.footers[file.Name()]
	f.mu.Unlock()
	if known.version == version(info) {
		return known, nil
	}
	parsed, err := parquet.ReadFooter(file, info.Size())
	if err != nil {
		return footer{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for path := range f.footers { // evicts at random
		if len(f.footers) < maxFooters {
			break
		}
		delete(f.footers, path)
	}
	f.footers[file.Name()] = footer{parsed, version(info)}
	return f.footers[file.Name()], nil
}

// fileError names the file in an error from reading it.
func fileError(path string, err error) error {
	code := sqlerr.DataCorrupted
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		code = known.Code
	} else if system, ok := errors.AsType[*fs.PathError](err); ok {
		if code, err = sqlerr.IOError, system.Err; errors.Is(err, fs.ErrNotExist) {
			code = sqlerr.UndefinedFile
		}
	}
	return sqlerr.New(code, `cannot read "%s": %v`, path, err)
}

// Reader reads one split a batch at a time, and decodes only the columns and rows that are asked for.
type Reader struct {
	split plan.Split
	file  *os.File
	group *parquet.Reader
}

// Open starts reading the given fields of a split. A field that the file lacks is NULL.
func (f *Files) Open(split plan.Split, fields []plan.Field) (*Reader, error) {
	file, found, err := f.open(split.Path)
	if err != nil {
		return nil, err
	}
	if found.version != split.Version {
		_ = file.Close()
		return nil, changed(split.Path)
	}
	return &Reader{split: split, file: file, group: found.Open(file, split.Group, fields)}, nil
}

func changed(path string) error {
	return sqlerr.New(sqlerr.SerializationFailure, `"%s" changed while the query was reading it`, path).WithHint("Run the query again.")
}

// Next moves to the next batch and returns its length, which is 0 at the end.
func (r *Reader) Next() int { return r.group.Next() }

// Column returns the given rows of the batch, in rising order, for field i. The vector is good until the next call for that field.
func (r *Reader) Column(i int, rows []int32) (*vector.Vector, error) {
	v, err := r.group.Column(i, rows)
	if err != nil {
		return nil, fileError(r.split.Path, err)
	}
	return v, nil
}

// Footprint returns about how many bytes the reader needs.
func (r *Reader) Footprint() int64 { return r.group.Footprint() }

// Close reports an error if the file was written to meanwhile, for then nothing that was read can be trusted.
func (r *Reader) Close() error {
	r.group.Close()
	info, err := r.file.Stat()
	if err = errors.Join(err, r.file.Close()); err != nil {
		return fileError(r.split.Path, err)
	}
	if version(info) != r.split.Version {
		return changed(r.split.Path)
	}
	return nil
}
