// Package storage finds tables in data folders and reads their files.
package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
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
