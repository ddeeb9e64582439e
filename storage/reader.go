package storage

import (
	"errors"
	"os"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// Reader reads one split a batch at a time, and decodes only the columns and rows that are asked for.
type Reader struct {
	split  plan.Split
	file   *os.File
	footer footer
	group  *parquet.Reader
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
	return &Reader{split: split, file: file, footer: found, group: found.Open(file, split.Group, fields)}, nil
}

func changed(path string) error {
	return sqlerr.New(sqlerr.SerializationFailure, `"%s" changed while the query was reading it`, path).WithHint("Run the query again.")
}

// Admits reports whether, by its statistics, the split may hold a row within all the bounds.
func (r *Reader) Admits(bounds []plan.Bound) bool { return r.footer.admitsAll(r.split.Group, bounds) }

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
