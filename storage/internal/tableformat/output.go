package tableformat

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// This file holds what the writers of all formats have in common.

// MaxFileBytes is the size at which a writer starts another file.
const MaxFileBytes = 256 << 20

// So many files of up to this size stay in memory, where their transaction can merge them with others.
const (
	maxUnstored      = 4
	maxUnstoredBytes = 64 << 10
)

// CheckRows refuses values that the declarations of a sink's columns forbid.
func CheckRows(sink *tabular.Sink, b *vector.Batch) error {
	for i, f := range sink.Fields {
		if err := checkColumn(sink.Name, f, b.Cols[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkColumn(table string, f tabular.Field, v *vector.Vector) error {
	nulls := 0
	if v.Valid != nil {
		nulls = v.Len - v.Valid.Count(v.Len)
	}
	switch {
	case f.NotNull && nulls > 0:
		const message = `null value in column "%s" of relation "%s" violates not-null constraint`
		return sqlerr.New(sqlerr.NotNullViolation, message, f.Name, table)
	case f.OnlyNull && nulls < v.Len:
		const message = `column "%s" of relation "%s" has the type void, and can hold only NULL`
		return sqlerr.New(sqlerr.DatatypeMismatch, message, f.Name, table)
	}
	for row := 0; f.NoNullElements && row < v.Len; row++ {
		for element := range types.Elements(f.Type.Element(), v.Peek(row)) {
			if element.Null {
				const message = `null element in column "%s" of relation "%s", whose arrays are declared to have none`
				return sqlerr.New(sqlerr.NotNullViolation, message, f.Name, table)
			}
		}
	}
	return nil
}

// Outputs is the files of one Writer.
type Outputs struct {
	Store object.Store
	Sink  tabular.Sink
	done  []*File
	open  map[*Output]bool
	// small counts the files that are being written, or are done, and may stay in memory.
	small int
}

// Output holds what is written to it, and starts its file only when that outgrows a limit.
type Output struct {
	File  *File
	start func() (*object.Output, error)
	limit int
	held  []byte
	out   *object.Output
}

// Start begins a file in a folder, which ends in a slash or is empty.
func (o *Outputs) Start(ctx context.Context, folder string) *Output {
	name := folder + FilePrefix(o.Sink) + uuid.NewString() + ".parquet"
	out := &Output{File: &File{URI: strings.ReplaceAll(name, "%", "%25")}}
	out.start = func() (*object.Output, error) {
		return NewOutput(object.WithKeys(ctx, o.Sink.Keys), o.Store, o.Sink.Folder, out.File)
	}
	if o.small < maxUnstored {
		out.limit = maxUnstoredBytes
		o.small++
	}
	if o.open == nil {
		o.open = map[*Output]bool{}
	}
	o.open[out] = true
	return out
}

func (o *Output) Write(data []byte) (n int, err error) {
	if o.out == nil && len(o.held)+len(data) <= o.limit {
		o.held = append(o.held, data...)
		return len(data), nil
	}
	if o.out == nil {
		o.out, err = o.start()
		if err != nil {
			return 0, err
		}
		if _, err := o.out.Write(o.held); err != nil {
			return 0, err
		}
	}
	return o.out.Write(data)
}

// End closes a file's writer, and counts the file as done.
func (o *Outputs) End(out *Output, w *fileformat.ParquetWriter) error {
	if err := w.Close(); err != nil {
		return err
	}
	if out.out == nil {
		out.File.Data = out.held
	} else if err := out.out.Commit(); err != nil {
		return err
	}
	out.File.Size, out.File.Rows, out.File.Modified = w.File.Size, w.File.Rows, time.Now().UnixMilli()
	o.done = append(o.done, out.File)
	delete(o.open, out)
	return nil
}

// Take hands over the files that are done.
func (o *Outputs) Take() (done []*File) {
	done, o.done = o.done, nil
	return done
}

// Abort removes the files that have not been taken.
func (o *Outputs) Abort(ctx context.Context) {
	for out := range o.open {
		if out.out != nil {
			out.out.Abort()
		}
	}
	Discard(object.WithKeys(ctx, o.Sink.Keys), o.Store, o.Sink.Folder, o.done)
}
