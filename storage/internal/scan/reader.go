package scan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// detail is a split's Detail, in JSON. It is empty for a plain Parquet file.
type detail struct {
	Format fileformat.Format `json:",omitempty"`
	// Partition holds the values, as text, of the columns that are the same in all the file's rows. nil is NULL.
	Partition map[string]*string `json:",omitempty"`
	// Renamed gives the file's name for each column that it spells otherwise.
	Renamed map[string]string `json:",omitempty"`
	Layout  *cell.Layout      `json:",omitempty"`
	Part    *cell.Part        `json:",omitempty"`
	Copy    *CopyText         `json:",omitempty"`
	// These are as in FileSet and File.
	Declared bool      `json:",omitempty"`
	Data     []byte    `json:",omitempty"`
	Deletes  []Deletes `json:",omitempty"`
	Keys     string    `json:",omitempty"`
	// Microseconds is as in cell.Options.
	Microseconds bool `json:",omitempty"`
	// Counted marks a split that has no file, and whose rows have only partition columns.
	Counted bool `json:",omitempty"`
	// Unopened marks a split of a file of which the planner has seen only what the log says.
	Unopened bool `json:",omitempty"`
	// Ranges holds the least and greatest values that the log gives for some fields that are words.
	Ranges map[string][2]int64 `json:",omitempty"`
	// From and To, if it is set, enclose the rows of a row group, or an unopened file, that several splits share.
	From, To int64 `json:",omitempty"`
}

func detailOf(split tabular.Split) (detail, error) {
	d := detail{Format: fileformat.Parquet}
	if split.Detail == "" {
		return d, nil
	}
	err := json.Unmarshal([]byte(split.Detail), &d)
	return d, err
}

func (d detail) encode() string {
	isPlain := !d.Declared && !d.Microseconds && len(d.Partition)+len(d.Renamed) == 0 && d.To == 0
	if d.Format == fileformat.Parquet && isPlain {
		return ""
	}
	text, _ := json.Marshal(d) // every part of it has a form
	return string(text)
}

// Reader reads one split a batch at a time, and decodes only the columns and rows that are asked for.
type Reader struct {
	// Sharable is set if the split is a part of a small row group, whose pages are best decompressed once for all.
	Sharable *parquet.Reader

	path    string
	file    object.File
	part    fileformat.Reader
	columns []readColumn
	// deletion is nil unless some of the file's rows have been deleted.
	deletion *deletion
	// position gives the number within a Parquet file of the batch's first row.
	position func() int64
}

// smallGroupRows is the most rows that a row group on disk may have for its parts to share their decompressed pages.
const smallGroupRows = 1 << 17

// readColumn is either constant, or the column at index among those read from the file.
type readColumn struct {
	constant *vector.Vector
	index    int
	// isPosition marks the one that holds the rows' numbers.
	isPosition bool
	// isLine marks the one that holds their lines in a text file.
	isLine bool
	fileformat.Conversion
	view vector.Vector
}

// Open starts reading the given fields of a split. A field that the file lacks is NULL.
// Rows outside the predicates may be left out.
func (f *Files) Open(
	ctx context.Context, split tabular.Split, fields []tabular.Field, predicates []tabular.PruningPredicate,
) (*Reader, error) {
	d, err := detailOf(split)
	if err != nil {
		return nil, err
	}
	ctx = object.WithKeys(ctx, d.Keys)
	info := object.Info{Path: split.Path, Size: split.Size, Version: split.Version}
	r := &Reader{path: split.Path, columns: make([]readColumn, len(fields))}
	if d.excludes(fields, predicates) {
		r.file, r.part = object.InMemory(nil), new(counter)
		return r, nil
	}
	if d.Counted {
		r.file, r.part = object.InMemory(nil), &counter{left: split.Rows}
		_, err = r.choose(d, fields, func(string) bool { return false })
		return r, err
	}
	if d.Deletes != nil {
		r.deletion, fields, err = f.newDeletion(ctx, d.Deletes, fields)
		if err != nil {
			return nil, err
		}
		r.columns = make([]readColumn, len(fields))
	}
	if d.Data != nil {
		r.file = object.InMemory(d.Data)
	} else {
		r.file, err = f.Store.Open(ctx, info)
		if err != nil {
			return nil, readFailure(info, err)
		}
	}
	switch {
	case d.Copy != nil:
		err = r.openCopyText(d, fields)
	case d.Format == fileformat.Parquet:
		// Workers need no guard, since they open only the versions of files that a coordinator has checked.
		file := &File{Info: info, Format: d.Format, Data: d.Data}
		if d.Unopened && d.From+d.To > 0 {
			f.describeOnce(ctx, file)
		}
		described, failure := f.describe(ctx, file, cell.Options{}, object.AllowAll)
		if failure != nil {
			return nil, cmp.Or(readFailure(info, r.file.Close()), failure)
		}
		r.file = f.Cache.WithDecoded(ctx, r.file, info)
		err = r.openParquet(described.Mapped(fields), split.Group, d, fields, predicates)
	default:
		err = r.openText(info, d, fields)
	}
	if err != nil {
		return nil, readFailure(info, cmp.Or(r.file.Close(), err))
	}
	return r, nil
}

// PartitionValue reads one of a File's partition values.
func PartitionValue(t types.Type, text *string) (types.Value, error) {
	if text == nil {
		return types.Null, nil
	}
	return types.Parse(t, *text)
}

// choose fills in the constant columns, and returns the others under the file's names.
func (r *Reader) choose(
	d detail, fields []tabular.Field, has func(name string) bool,
) (read []tabular.Field, err error) {
	for i, f := range fields {
		name, value := fileformat.Rename(f.Stored(), d.Renamed), types.Null
		switch text, isPartition := d.Partition[f.Stored()]; {
		case f.Source == tabular.FileField.Source:
			value = types.TextValue(r.path)
		case f.Source == tabular.PositionField.Source:
			r.columns[i].isPosition = true
		case f.Source == tabular.LineField.Source:
			r.columns[i].isLine = true
		case isPartition:
			value, err = PartitionValue(f.Type, text)
			if err != nil {
				return nil, err
			}
		case has(name):
			r.columns[i].index, read = len(read), append(read, tabular.Field{Name: name, Type: f.Type})
			continue
		case f.Mapping != nil && f.Mapping.Name == f.Stored():
			value, err = PartitionValue(f.Type, f.Mapping.Default)
			if err != nil {
				return nil, err
			}
		}
		r.columns[i].constant = new(vector.Vector)
		r.columns[i].constant.Repeat(f.Type, value, vector.BatchSize)
	}
	return read, nil
}

func (r *Reader) openText(info object.Info, d detail, fields []tabular.Field) error {
	read, err := r.choose(d, fields, func(name string) bool { return slices.Contains(d.Layout.Names, name) })
	if err == nil && !d.Layout.Whole && d.Part.To-d.Part.From <= cell.ReadAhead {
		err = r.file.Prefetch([]object.Span{{From: d.Part.From, To: d.Part.To}})
	}
	if err == nil {
		r.part, err = d.Format.OpenText(r.file, info.Size, *d.Layout, *d.Part, read)
	}
	return err
}

func (r *Reader) openParquet(
	file *fileformat.Description, group int, d detail, fields []tabular.Field, predicates []tabular.PruningPredicate,
) error {
	if d.Unopened {
		d.Renamed = respelled(file, fields, d.Renamed)
	}
	read, err := r.choose(d, fields, func(name string) bool {
		own := file.Field(name)
		return own != nil && (!own.OnlyNull || own.Type.Kind.IsArray() || own.Type.Shape != "")
	})
	if err != nil {
		return err
	}
	var names []string
	var usable []tabular.PruningPredicate
	convert := fileformat.NewConversion
	if d.Declared {
		convert = fileformat.NewDeclaredConversion
	}
	for i, f := range fields {
		c := &r.columns[i]
		if c.constant != nil {
			continue
		}
		own := file.Field(read[c.index].Name)
		var ok bool
		c.Conversion, ok = convert(own.Type, f.Type)
		if !ok || own.Unreadable != "" {
			const message = `its column "%s" is of type %s, and cannot be read as %s`
			return sqlerr.New(sqlerr.DatatypeMismatch, message, own.Name, own.Type, f.Type)
		}
		names = append(names, own.Name)
		for _, predicate := range predicates {
			if restated, ok := file.Restate(predicate, f.Type, d.Renamed); ok && predicate.Field == f.Stored() {
				usable = append(usable, restated)
			}
		}
	}
	footer := file.Footer
	if d.Microseconds || d.Declared { // A table's own type asks for them.
		footer = footer.InMicroseconds()
	}
	rows := &rowRange{footer: footer, file: r.file, names: names, predicates: usable}
	r.part, r.position = rows, rows.position
	if d.Unopened {
		rows.from = snap(footer, d.From, partRows(r.path))
		rows.to = snap(footer, cmp.Or(d.To, footer.Rows), partRows(r.path))
		return rows.openNext()
	}
	own := footer.Groups[group]
	rows.from, rows.to = own.First+d.From, own.First+cmp.Or(d.To, own.Rows)
	err = rows.openNext()
	if d.To > 0 && object.IsLocal(r.path) && own.Rows <= smallGroupRows {
		r.Sharable = rows.group
	}
	return err
}

// Arrival returns nil if the split's data is at hand, and otherwise a wait for it.
func (r *Reader) Arrival() (wait func()) { return r.file.Arrival() }

// Next moves to the next batch and returns its length, which is 0 at the end.
func (r *Reader) Next() (int, error) {
	for {
		n, err := r.part.Next()
		if inText, ok := errors.AsType[copyError](err); ok {
			return 0, inText.error
		}
		if err != nil || n == 0 || r.deletion == nil {
			return n, object.Failure("read", r.path, err)
		}
		n, err = r.deletion.findLive(uint64(r.position()), n, r.column)
		if err != nil || n > 0 {
			return n, err
		}
	}
}

// Column returns the given rows of the batch, in rising order, for field i. The vector is good until the next call for
// that field.
func (r *Reader) Column(i int, rows []int32) (*vector.Vector, error) {
	if r.deletion != nil {
		rows = r.deletion.stored(rows)
	}
	return r.column(i, rows)
}

// column is Column by the rows' numbers before deletes.
func (r *Reader) column(i int, rows []int32) (*vector.Vector, error) {
	c := &r.columns[i]
	if c.isPosition {
		first, numbers := r.position(), vector.Make[int64](&c.view, tabular.PositionField.Type, len(rows))
		for at, row := range rows {
			numbers[at] = first + int64(row)
		}
		return &c.view, nil
	}
	if text, isText := r.part.(lineReader); c.isLine && isText {
		lines := vector.Make[int64](&c.view, tabular.LineField.Type, len(rows))
		for at, row := range rows {
			lines[at] = text.Line(row)
		}
		return &c.view, nil
	}
	if c.constant != nil {
		c.view.Slice(c.constant, 0, len(rows))
		return &c.view, nil
	}
	v, err := r.part.Column(c.index, rows)
	if err == nil {
		v, err = c.Apply(v)
	}
	if err != nil {
		return nil, object.Failure("read", r.path, err)
	}
	return v, nil
}

// lineReader is a reader of text, which knows the line of each row of its batch.
type lineReader interface{ Line(row int32) int64 }

// Footprint returns about how many bytes the reader needs.
func (r *Reader) Footprint() int64 { return r.part.Footprint() + r.deletion.footprint() }

// Close reports an error if the file was written to meanwhile, for then nothing that was read can be trusted.
func (r *Reader) Close() error {
	r.part.Close()
	return object.Failure("read", r.path, r.file.Close())
}

// counter gives so many rows of no columns.
type counter struct{ left int64 }

func (c *counter) Next() (int, error) {
	n := min(c.left, vector.BatchSize)
	c.left -= n
	return int(n), nil
}

func (*counter) Column(int, []int32) (*vector.Vector, error) { return nil, errors.ErrUnsupported }
func (*counter) Footprint() int64                            { return 0 }
func (*counter) Close()                                      {}
