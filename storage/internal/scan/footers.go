package scan

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// This file has workers read the footers that a coordinator needs for planning. A cluster then asks its store for as
// many at once as all its workers can, and each worker has the footers, and the small files, that it will scan.

// Excerpt is some bytes of a file.
type Excerpt struct {
	Offset int64
	Data   []byte
}

// FooterReaders are the workers in other processes.
type FooterReaders interface {
	// Count returns how many there are now.
	Count() int
	// ReadFooter has one of them call Files.ReadFooter.
	ReadFooter(ctx context.Context, file object.Info) ([]Excerpt, error)
}

// footerReaders returns how many workers could read a file's footer.
func (f *Files) footerReaders(file *File) int {
	if f.Workers == nil || file.Format != fileformat.Parquet || object.IsLocal(file.Path) {
		return 0
	}
	return f.Workers.Count()
}

// ReadFooter returns all that describing a Parquet file reads of it. It keeps the description for this worker's scans.
func (f *Files) ReadFooter(ctx context.Context, info object.Info) ([]Excerpt, error) {
	opened, err := f.Store.Open(ctx, info)
	if err != nil {
		return nil, err
	}
	recorded := &recordingFile{File: opened}
	d, err := fileformat.Parquet.Describe(ctx, recorded, info.Size, cell.Options{})
	if err := cmp.Or(opened.Close(), err); err != nil {
		return nil, err
	}
	f.remember(descriptionKey{path: info.Path, format: fileformat.Parquet}, info.Version, d)
	return recorded.excerpts, nil
}

// describeThroughWorker returns nil if no worker has given the footer. Reading it here then either succeeds or tells
// the cause.
func (f *Files) describeThroughWorker(ctx context.Context, file *File) *fileformat.Description {
	if f.footerReaders(file) == 0 {
		return nil
	}
	excerpts, err := f.Workers.ReadFooter(ctx, file.Info)
	if err != nil {
		return nil
	}
	d, _ := file.Format.Describe(ctx, excerptFile{object.InMemory(nil), excerpts}, file.Size, cell.Options{})
	return d
}

// recordingFile notes what is read from a file.
type recordingFile struct {
	object.File
	excerpts []Excerpt
}

func (r *recordingFile) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := r.File.ReadAt(dst, offset)
	r.excerpts = append(r.excerpts, Excerpt{offset, bytes.Clone(dst[:n])})
	return n, err
}

// excerptFile answers the same reads again.
type excerptFile struct {
	object.File
	excerpts []Excerpt
}

func (e excerptFile) ReadAt(dst []byte, offset int64) (int, error) {
	for _, excerpt := range e.excerpts {
		if excerpt.Offset == offset && len(excerpt.Data) == len(dst) {
			return copy(dst, excerpt.Data), nil
		}
	}
	return 0, io.ErrUnexpectedEOF
}
