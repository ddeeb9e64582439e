package command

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
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

type copyRows struct {
	noParameters
	*ast.Copy
}

func (c copyRows) Run(ctx context.Context, env *Env) (string, error) {
	needed, run := storage.WriteFiles, c.export
	if c.In {
		needed, run = storage.ReadFiles, c.copyIn
	}
	if c.Path != "" {
		if err := env.Store.Names.RequireMember(ctx, needed); err != nil {
			return "", err
		}
	}
	rows, err := run(ctx, env)
	return counted(c.Command(), rows), err
}

func (c copyRows) export(ctx context.Context, env *Env) (int64, error) {
	statement := planner.Statement{Syntax: cmp.Or(c.Query, query.SelectFrom(c.Table, c.Columns...))}
	planned, running, err := env.Start(ctx, statement, query.Reading{})
	if err != nil {
		return 0, err
	}
	rows, err := c.copyOut(ctx, env, planned.Fields, running)
	running.Close(err)
	return rows, err
}

// format takes a file's suffix for the format, where the statement names none.
func (c copyRows) format(env *Env, fields []tabular.Field) (*copyformat.Format, error) {
	implied, options := copyformat.Text, c.Options
	switch suffix := strings.ToLower(path.Ext(c.Path)); {
	case !c.In && (suffix == ".gz" || suffix == ".zst"):
		return nil, sqlerr.Unsupported("COPY to a compressed file").WithHint("Write Parquet.")
	case storage.FormatOf(c.Path) == storage.Parquet:
		implied = copyformat.Parquet
	case storage.FormatOf(c.Path) == storage.JSON && options["format"] == nil:
		return nil, sqlerr.Unsupported("COPY in the format JSON").WithHint("read_json reads it.")
	case strings.Contains(strings.ToLower(path.Base(c.Path)), ".csv"):
		implied = copyformat.CSV
	}
	return copyformat.New(options, implied, fields, env.Locale)
}

func (c copyRows) copyOut(ctx context.Context, env *Env, fields []tabular.Field, running *driver.Result) (int64, error) {
	format, err := c.format(env, fields)
	switch {
	case err != nil:
		return 0, err
	case c.Path == "" && format.Name == copyformat.Parquet:
		return 0, sqlerr.Unsupported("COPY of Parquet to a client")
	case c.Path == "":
		out := env.Client.CopyOut(format.Name == copyformat.Binary, len(fields))
		rows, err := encode(ctx, running, format, fields, out)
		if err != nil {
			return 0, err
		}
		return rows, out.Close()
	}
	file, err := env.Warehouse.Export(ctx, c.Path)
	if err != nil {
		return 0, err
	}
	defer file.Abort()
	out := bufio.NewWriterSize(file, 256<<10)
	rows, err := encode(ctx, running, format, fields, out)
	if err = cmp.Or(err, out.Flush()); err != nil {
		return 0, err
	}
	env.Store.Names.ForgetFiles()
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
func (c copyRows) copyIn(ctx context.Context, env *Env) (int64, error) {
	target, err := env.insertTarget(ctx, c.Table, c.Columns)
	if err != nil {
		return 0, err
	}
	sink := target.Sink
	if sink.Fields, err = copiedFields(target, c.Columns); err != nil {
		return 0, err
	}
	writer := storage.NewTableWriter(env.Files.Store, sink)
	defer writer.Abort(ctx)
	var rows int64
	err = c.decode(ctx, env, sink.Fields, func(b *vector.Batch) error {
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
		return rows, target.Replace(ctx, "WRITE", files)
	}
	staged, err := target.Stage(ctx, sink.Fields, files)
	if err != nil {
		return 0, err
	}
	return env.insert(ctx, target, "WRITE", &ast.Insert{Columns: names(sink.Fields), Query: query.SelectFrom(ast.Name{})}, staged)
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

func (c copyRows) decode(ctx context.Context, env *Env, fields []tabular.Field, emit vector.Emit) error {
	format, err := c.format(env, fields)
	switch {
	case err != nil:
		return err
	case format.Name == copyformat.Parquet:
		return sqlerr.Unsupported("COPY from Parquet").WithHint("Use INSERT with read_parquet.")
	case c.Path == "":
		return format.Decode(env.Client.CopyIn(ctx, format.Name == copyformat.Binary, len(fields)), emit)
	}
	in, done, err := env.Warehouse.Import(ctx, c.Path, format.Name == copyformat.Binary)
	if err != nil {
		return err
	}
	err = format.Decode(in, emit)
	return cmp.Or(done(), err)
}
