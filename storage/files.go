// Package storage finds tables, reads and writes their files, and commits changes to them.
package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// Files opens data files. It keeps their descriptions, and no rows, between queries. It is safe for concurrent use.
type Files struct {
	mu    sync.Mutex
	known map[descriptionKey]*description
}

type descriptionKey struct {
	path    string
	format  Format
	options string
}

// description is a Parquet file's footer, or the survey of any other.
type description struct {
	version string
	footer  *parquet.Footer
	survey  *cell.Survey

	fields []tabular.Field
	stats  map[string]tabular.FieldStats
	rows   int64
}

const maxDescriptions = 20_000

// NewFiles returns a Files that has read nothing.
func NewFiles() *Files { return &Files{known: map[descriptionKey]*description{}} }

// describe reads a file only if it has changed, and then only if guard allows it.
func (f *Files) describe(ctx context.Context, file object.Info, format Format, options cell.Options, guard func(string) error) (*description, error) {
	key := descriptionKey{path: file.Path, format: format}
	if format != Parquet {
		text, _ := json.Marshal(options) // every part of it has a form
		key.options = string(text)
	}
	f.mu.Lock()
	known := f.known[key]
	f.mu.Unlock()
	if known != nil && known.version == file.Version {
		return known, nil
	}
	if err := guard(file.Path); err != nil {
		return nil, err
	}
	d, err := readDescription(ctx, file, format, options)
	if err != nil {
		return nil, object.Failure("read", file.Path, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for other := range f.known { // evicts at random
		if len(f.known) < maxDescriptions {
			break
		}
		delete(f.known, other)
	}
	f.known[key] = d
	return d, nil
}

func readDescription(ctx context.Context, info object.Info, format Format, options cell.Options) (d *description, err error) {
	defer sqlerr.Recover(&err)
	file, err := object.At(info.Path).Open(ctx, info)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(file.Close(), err) }() // a file that changed explains any other error
	if d = (&description{version: info.Version}); format == Parquet {
		if d.footer, err = parquet.ReadFooter(file, info.Size); err == nil {
			d.fields, d.stats, d.rows = d.footer.Fields, d.footer.Stats, d.footer.Rows
		}
	} else if d.survey, err = textFormats[format].survey(ctx, file, info.Size, options); err == nil {
		d.fields, d.stats, d.rows = d.survey.Fields, d.survey.Stats, d.survey.Rows
	}
	return d, err
}

// field returns the file's column of that name, or nil.
func (d *description) field(name string) *tabular.Field {
	if i := slices.IndexFunc(d.fields, func(f tabular.Field) bool { return f.Name == name }); i >= 0 {
		return &d.fields[i]
	}
	return nil
}

// restate returns a bound in the terms of the file's statistics, if they can judge it. t is the type of its values.
func (d *description) restate(bound tabular.Bound, t types.Type, renamed map[string]string) (tabular.Bound, bool) {
	bound.Field = cmp.Or(renamed[bound.Field], bound.Field)
	own := d.field(bound.Field)
	if own == nil {
		return bound, false
	}
	return bound, (own.Type.Kind == t.Kind && own.Type.Scale == t.Scale) || (own.Type.Kind.IsInteger() && t.Kind.IsInteger())
}
