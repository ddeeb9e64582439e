package command

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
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

// source returns the query whose rows are copied. Like PostgreSQL, it leaves out a table's generated columns.
func (c copyRows) source(ctx context.Context, env *Env) *ast.Select {
	columns := c.Columns
	if c.Query == nil && columns == nil {
		target, err := env.Store.Names.Target(ctx, storage.Name(c.Table), "")
		if err == nil && target.Generated != nil {
			columns = writtenColumns(target)
		}
	}
	return cmp.Or(c.Query, query.SelectFrom(c.Table, columns...))
}

func (c copyRows) export(ctx context.Context, env *Env) (int64, error) {
	statement := planner.Statement{Syntax: c.source(ctx, env)}
	if c.Options["partition_by"] != nil || c.Options["per_task_output"] != nil {
		return c.exportFolder(ctx, env, statement)
	}
	planned, running, err := env.Start(ctx, statement, query.Reading{})
	if err != nil {
		return 0, err
	}
	rows, err := c.copyOut(ctx, env, planned.Fields, running)
	running.Close()
	return rows, err
}

// exportFolder has the tasks write the files. The folder must be empty, since old files would pass for rows of the
// export.
func (c copyRows) exportFolder(ctx context.Context, env *Env, statement planner.Statement) (int64, error) {
	if c.Path == "" {
		return 0, sqlerr.Unsupported("COPY of several files to a client")
	}
	fields, err := env.Fields(ctx, statement)
	for i, f := range fields {
		fields[i] = storable(f)
	}
	for _, column := range c.Options["partition_by"] {
		index, failure := tabular.FindField(fields, "COPY", column)
		err = cmp.Or(err, failure)
		if err == nil {
			fields[index].Partition = true
		}
	}
	layout := storage.ExportLayout{
		Options: maps.Clone(c.Options), Implied: copyformat.Parquet, Settings: map[string]string{},
	}
	delete(layout.Options, "partition_by")
	delete(layout.Options, "per_task_output")
	format := layout.Options["format"]
	if format != nil && strings.EqualFold(format[0], copyformat.CSV) && layout.Options["header"] == nil {
		layout.Options["header"] = []string{"true"} // Whoever reads the folder has nothing else to tell its columns by.
	}
	types.LocaleOf(func(name string) string {
		layout.Settings[name], _ = env.Setting(name) // Every session has those.
		return layout.Settings[name]
	})
	_, refusal := copyformat.New(layout.Options, layout.Implied, fields, env.Locale)
	folder, failure := env.Warehouse.ExportFolder(ctx, c.Path)
	err = cmp.Or(err, refusal, storage.CheckFields(fields), failure)
	if err != nil {
		return 0, err
	}
	sink := storage.ExportSink(folder, fields, layout)
	source, _ := statement.Syntax.(*ast.Select)
	files, rows, err := env.produce(ctx, &sink, planner.Statement{Syntax: &ast.Insert{Query: source}}, query.Reading{})
	env.Warehouse.Sweep(ctx, sink, files)
	env.Store.Names.ForgetFiles()
	return rows, err
}

// format takes a file's suffixes for the format and the compression, where the statement names none.
func (c copyRows) format(env *Env, fields []tabular.Field) (*copyformat.Format, error) {
	implied, options := copyformat.Text, map[string][]string{}
	maps.Copy(options, c.Options)
	switch {
	case storage.FormatOf(c.Path) == storage.Parquet:
		implied = copyformat.Parquet
	case storage.FormatOf(c.Path) == storage.JSON:
		implied = copyformat.JSON
	case strings.Contains(strings.ToLower(path.Base(c.Path)), ".csv"):
		implied = copyformat.CSV
	}
	codec := map[string]string{".gz": "gzip", ".zst": "zstd"}[strings.ToLower(path.Ext(c.Path))]
	if codec != "" && options["compression"] == nil {
		options["compression"] = []string{codec}
	}
	if c.In {
		delete(options, "on_error")
		delete(options, "reject_table")
	}
	if _, isStated := options["encoding"]; !isStated && c.Path == "" {
		name, _ := env.Setting("client_encoding") // It always has a value.
		options["encoding"] = []string{name}
	}
	return copyformat.New(options, implied, fields, env.Locale)
}

func (c copyRows) copyOut(
	ctx context.Context, env *Env, fields []tabular.Field, running *driver.Result,
) (int64, error) {
	format, err := c.format(env, fields)
	switch {
	case err != nil:
		return 0, err
	case c.Path == "" && (format.Name == copyformat.Parquet || format.Compression != ""):
		return 0, sqlerr.Unsupported("COPY of Parquet or of compressed data to a client")
	case c.Path == "":
		out := env.Client.CopyOut(format.Name == copyformat.Binary, len(fields))
		rows, err := env.encode(ctx, running, format, fields, out)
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
	rows, err := env.encode(ctx, running, format, fields, out)
	err = cmp.Or(err, out.Flush())
	if err != nil {
		return 0, err
	}
	env.Store.Names.ForgetFiles()
	return rows, file.Commit()
}

func (env *Env) encode(
	ctx context.Context, running *driver.Result, format *copyformat.Format, fields []tabular.Field, out io.Writer,
) (rows int64, err error) {
	held := env.Reserve("COPY's output")
	defer held.Release()
	encoder, err := storage.NewEncoder(out, format, fields, held.Limit())
	if err == nil {
		err = running.Each(ctx, func(b *vector.Batch) error {
			rows += int64(b.Len)
			if err := held.Insist(encoder.Footprint()); err != nil {
				return err
			}
			return encoder.Write(b)
		})
	}
	if err != nil {
		return 0, err
	}
	return rows, encoder.Close()
}
