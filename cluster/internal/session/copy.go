package session

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/copyformat"
	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

func (w writing) copy(ctx context.Context, s *ast.Copy) (int64, error) {
	if s.Path != "" {
		needed := storage.WriteFiles
		if s.In {
			needed = storage.ReadFiles
		}
		if err := w.store.RequireMember(ctx, w.Role(), needed); err != nil {
			return 0, err
		}
	}
	if s.In {
		return w.copyIn(ctx, s)
	}
	planned, running, err := w.start(ctx, w.sql, planner.Statement{Syntax: cmp.Or(s.Query, selectFrom(s.Table, s.Columns...))}, w.params)
	if err != nil {
		return 0, err
	}
	rows, err := w.copyOut(ctx, s, planned.Fields, running)
	running.Close(err)
	return rows, err
}

// format takes a file's suffix for the format, where the statement names none.
func (w writing) format(s *ast.Copy, fields []tabular.Field) (*copyformat.Format, error) {
	implied, options := copyformat.Text, s.Options
	switch suffix := strings.ToLower(path.Ext(s.Path)); {
	case !s.In && (suffix == ".gz" || suffix == ".zst"):
		return nil, sqlerr.Unsupported("COPY to a compressed file").WithHint("Write Parquet.")
	case storage.FormatOf(s.Path) == storage.Parquet:
		implied = copyformat.Parquet
	case storage.FormatOf(s.Path) == storage.JSON && options["format"] == nil:
		return nil, sqlerr.Unsupported("COPY in the format JSON").WithHint("read_json reads it.")
	case strings.Contains(strings.ToLower(path.Base(s.Path)), ".csv"):
		implied = copyformat.CSV
	}
	return copyformat.New(options, implied, fields, w.Zone())
}

func (w writing) copyOut(ctx context.Context, s *ast.Copy, fields []tabular.Field, running *driver.Result) (int64, error) {
	format, err := w.format(s, fields)
	switch {
	case err != nil:
		return 0, err
	case s.Path == "" && format.Name == copyformat.Parquet:
		return 0, sqlerr.Unsupported("COPY of Parquet to a client")
	case s.Path == "":
		out := w.client.CopyOut(format.Name == copyformat.Binary, len(fields))
		rows, err := encode(ctx, running, format, fields, out)
		if err != nil {
			return 0, err
		}
		return rows, out.Close()
	}
	file, err := w.engine.Catalog.Export(ctx, s.Path)
	if err != nil {
		return 0, err
	}
	defer file.Abort()
	out := bufio.NewWriterSize(file, 256<<10)
	rows, err := encode(ctx, running, format, fields, out)
	if err = cmp.Or(err, out.Flush()); err != nil {
		return 0, err
	}
	return rows, file.Commit()
}

func encode(ctx context.Context, running *driver.Result, format *copyformat.Format, fields []tabular.Field, out io.Writer) (rows int64, err error) {
	var encoder interface {
		Write(*vector.Batch) error
		Close() error
	}
	if format.Name == copyformat.Parquet {
		encoder, err = storage.NewParquetWriter(out, fields)
	} else {
		encoder, err = format.NewEncoder(out)
	}
	if err == nil {
		err = running.Each(ctx, func(b *vector.Batch) error {
			rows += int64(b.Len)
			return encoder.Write(b)
		})
	}
	if err != nil {
		return 0, err
	}
	return rows, encoder.Close()
}

// copyIn writes the rows to files as they come. Where defaults or partitions make those unfit for the table, an INSERT reads them back.
func (w writing) copyIn(ctx context.Context, s *ast.Copy) (int64, error) {
	target, err := w.store.Target(ctx, storage.Name(s.Table), storage.Insert)
	if err != nil {
		return 0, err
	}
	sink := target.Sink
	if sink.Fields, err = copiedFields(target, s.Columns); err != nil {
		return 0, err
	}
	writer := storage.NewTableWriter(sink)
	defer writer.Abort(ctx)
	var rows int64
	err = w.decode(ctx, s, sink.Fields, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return cmp.Or(context.Cause(ctx), writer.Write(ctx, b))
	})
	if err != nil {
		return 0, sqlerr.In(err, "COPY %s", target.Name)
	}
	files, err := writer.Close()
	if err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(target.Fields, func(f tabular.Field) bool { return !slices.Contains(sink.Fields, f) }) {
		return rows, target.Replace("WRITE", files)
	}
	staged, err := target.Stage(ctx, sink.Fields, files)
	if err != nil {
		return 0, err
	}
	return w.rewrite(ctx, target, "WRITE", &ast.Insert{Columns: names(sink.Fields), Query: selectFrom(ast.Name{})}, staged)
}

func copiedFields(target *storage.Target, columns []string) (fields []tabular.Field, err error) {
	if columns == nil {
		columns = names(target.Fields)
	}
	for _, name := range columns {
		place, err := tabular.FindField(target.Fields, target.Name, name)
		if err != nil {
			return nil, err
		}
		f := target.Fields[place]
		if f.Partition = false; slices.Contains(fields, f) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (w writing) decode(ctx context.Context, s *ast.Copy, fields []tabular.Field, emit vector.Emit) error {
	format, err := w.format(s, fields)
	switch {
	case err != nil:
		return err
	case format.Name == copyformat.Parquet:
		return sqlerr.Unsupported("COPY from Parquet").WithHint("Use INSERT with read_parquet.")
	case s.Path == "":
		return format.Decode(w.client.CopyIn(ctx, format.Name == copyformat.Binary, len(fields)), emit)
	}
	in, done, err := w.engine.Catalog.Import(ctx, s.Path, format.Name == copyformat.Binary)
	if err != nil {
		return err
	}
	err = format.Decode(in, emit)
	return cmp.Or(done(), err)
}
