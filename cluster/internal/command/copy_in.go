package command

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
	"github.com/zarrowdb/zarrow/storage"
)

// This file carries out COPY FROM.

// load is rows on their way into a table.
type load struct {
	target *storage.Target
	sink   tabular.Sink
	writer storage.Writer
	held   *memory.Reservation
	rows   int64
}

func (env *Env) newLoad(target *storage.Target, columns []string) (*load, error) {
	if columns == nil {
		columns = writtenColumns(target)
	}
	var fields []tabular.Field
	for _, name := range columns {
		index, err := tabular.FindField(target.Fields, target.Name, name)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(fields, target.Fields[index]):
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		fields = append(fields, target.Fields[index])
	}
	sink := target.StagingSink(fields)
	held := env.Reserve("a write to " + target.Name)
	writer := storage.NewTableWriter(env.Files.Store, sink, held.Limit())
	return &load{target: target, sink: sink, writer: writer, held: held}, nil
}

// abort removes the files, unless finish has handed them over. It must always be called.
func (l *load) abort(ctx context.Context) {
	l.writer.Abort(ctx)
	l.held.Release()
}

// writtenColumns lists those that the catalog does not generate.
func writtenColumns(target *storage.Target) []string {
	return slices.DeleteFunc(names(target.Fields), func(name string) bool {
		return slices.ContainsFunc(target.Generated, func(r tabular.Rule) bool { return r.Name == name && !r.IsSpark })
	})
}

func (l *load) add(ctx context.Context, b *vector.Batch) error {
	l.rows += int64(b.Len)
	return cmp.Or(context.Cause(ctx), l.writer.Write(ctx, b), l.held.Insist(l.writer.Footprint()))
}

// finish makes the files the table's. Where defaults, rules or the table's layout make them unfit, an INSERT reads them
// back.
func (l *load) finish(ctx context.Context, env *Env) error {
	files, err := l.writer.Close()
	if err != nil {
		return err
	}
	target := l.target
	isMissing := func(f tabular.Field) bool { return !slices.Contains(l.sink.Fields, f) }
	if len(target.Checks)+len(target.Generated) == 0 && !slices.ContainsFunc(target.Fields, isMissing) {
		return env.newInsert(target, "WRITE").finish(ctx, files)
	}
	target.Stage(files)
	staged, err := env.Store.Scan(ctx, l.sink, files)
	if err == nil {
		_, err = l.insert(ctx, env, staged)
	}
	return err
}

// insert adds rows that have the sink's fields.
func (l *load) insert(ctx context.Context, env *Env, rows *tabular.Table) (int64, error) {
	s := &ast.Insert{
		Columns: names(l.sink.Fields), Query: query.SelectFrom(ast.Name{}), Overriding: ast.OverridingSystem,
	}
	return env.newInsert(l.target, "WRITE").write(ctx, planner.Statement{Syntax: s, Rows: rows}, query.Reading{})
}

// take reads all the input. A small one is parsed and written here. A long text is only stored if there are workers
// on other machines to parse it, and its table is returned.
func (l *load) take(ctx context.Context, env *Env, format *copyformat.Format, in io.Reader) (*tabular.Table, error) {
	const worthTasks = 8 << 20
	if format.Name != copyformat.Binary && format.Reject == nil && env.Driver.RemoteWorkers().Count() > 0 {
		head, err := io.ReadAll(io.LimitReader(in, worthTasks))
		if err != nil {
			return nil, err
		}
		in = io.MultiReader(bytes.NewReader(head), in)
		if len(head) == worthTasks {
			return env.Warehouse.Spool(ctx, l.target, format, in)
		}
	}
	return nil, format.Decode(in, func(b *vector.Batch) error { return l.add(ctx, b) })
}

func (c copyRows) copyIn(ctx context.Context, env *Env) (int64, error) {
	target, err := env.insertTarget(ctx, c.Table, c.Columns)
	if err != nil {
		return 0, err
	}
	good, err := env.newLoad(target, c.Columns)
	if err != nil {
		return 0, err
	}
	defer good.abort(ctx)
	format, err := c.format(env, good.sink.Fields)
	if err != nil {
		return 0, err
	}
	bad, err := c.newRejects(ctx, env, target)
	if err != nil {
		return 0, err
	}
	if bad != nil {
		defer bad.abort(ctx)
		format.Reject = func(row copyformat.Rejected) error { return bad.add(ctx, row) }
	}
	var spooled *tabular.Table
	if err := c.read(ctx, env, format, len(good.sink.Fields), func(in io.Reader) (err error) {
		spooled, err = good.take(ctx, env, format, in)
		return err
	}); err != nil {
		return 0, sqlerr.In(err, "COPY %s", target.Name)
	}
	if spooled != nil {
		return good.insert(ctx, env, spooled)
	}
	if err := good.finish(ctx, env); err != nil || bad == nil {
		return good.rows, err
	}
	return good.rows, bad.finish(ctx, env)
}

// read passes the client's data or the file's to take.
func (c copyRows) read(
	ctx context.Context, env *Env, format *copyformat.Format, columns int, take func(io.Reader) error,
) error {
	isBinary := format.Name == copyformat.Binary
	switch {
	case format.Name == copyformat.Parquet || format.Name == copyformat.JSON:
		return sqlerr.Unsupported("COPY from the format %s", format.Name).WithHint(
			"Use INSERT with read_%s.", format.Name,
		)
	case isBinary && format.Reject != nil:
		return sqlerr.New(sqlerr.SyntaxError, "only ON_ERROR STOP is allowed in BINARY mode")
	case c.Path == "":
		return take(format.InUTF8(env.Client.CopyIn(ctx, isBinary, columns)))
	}
	in, done, err := env.Warehouse.Import(ctx, c.Path, isBinary)
	if err != nil {
		return err
	}
	err = take(format.InUTF8(in))
	return cmp.Or(done(), err)
}

// rejects takes the rows that cannot be read. Without a table it only counts them.
type rejects struct {
	*load
	file  string
	count int64
	batch *vector.Batch
}

var rejectColumns = []ast.ColumnDef{
	{Name: "file", Type: ast.TypeName{Name: "text"}}, {Name: "line", Type: ast.TypeName{Name: "int8"}},
	{Name: "column_name", Type: ast.TypeName{Name: "text"}}, {Name: "reason", Type: ast.TypeName{Name: "text"}},
	{Name: "content", Type: ast.TypeName{Name: "text"}},
}

// newRejects returns nil if a bad row is to fail the statement. It makes their table if that does not exist.
func (c copyRows) newRejects(ctx context.Context, env *Env, loaded *storage.Target) (*rejects, error) {
	policy, written := strings.ToLower(append(c.Options["on_error"], "")[0]), c.Options["reject_table"]
	switch {
	case written == nil && (policy == "" || policy == "stop"):
		return nil, nil
	case policy != "" && policy != "ignore":
		return nil,
			sqlerr.New(sqlerr.InvalidParameterValue, `ON_ERROR must be ignore, or stop if there is no REJECT_TABLE`)
	case written == nil:
		return new(rejects), nil
	}
	parts := append([]string{"", ""}, types.SplitNames(written[0])...)
	name := ast.Name{Schema: parts[len(parts)-2], Name: parts[len(parts)-1]}
	if found, _ := env.Store.Names.Find(ctx, storage.Name(name)); found == nil {
		if _, err := (createTable{&ast.CreateTable{Name: name, Columns: rejectColumns}}).Run(ctx, env); err != nil {
			return nil, err
		}
	}
	var columns []string
	var kinds []types.Type
	for _, def := range rejectColumns {
		t, _ := types.Named(def.Type.Name) // They are built in.
		columns, kinds = append(columns, def.Name), append(kinds, t)
	}
	target, err := env.insertTarget(ctx, name, columns)
	if err != nil {
		return nil, err
	}
	r := &rejects{file: c.Path, batch: vector.NewBatch(kinds)}
	r.load, err = env.newLoad(target, columns)
	hasType := func(f tabular.Field, t types.Type) bool { return f.Type == t }
	if err == nil && (target.Entry.ID == loaded.Entry.ID || !slices.EqualFunc(r.sink.Fields, kinds, hasType)) {
		err = sqlerr.New(sqlerr.DatatypeMismatch,
			`"%s" cannot take the rejected rows`, name.Name).WithHint("Name a table that does not exist yet.")
	}
	return r, err
}

func (r *rejects) add(ctx context.Context, row copyformat.Rejected) error {
	r.count++
	if r.load == nil {
		return nil
	}
	text := func(s string) types.Value {
		return types.Value{Str: strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", `\0`), Null: s == ""}
	}
	r.batch.Reset()
	for i, v := range []types.Value{
		text(r.file), types.IntValue(row.Line), text(row.Column), text(row.Reason), text(row.Content),
	} {
		r.batch.Cols[i].AppendValue(v)
	}
	r.batch.Len = 1
	return r.load.add(ctx, r.batch)
}

func (r *rejects) abort(ctx context.Context) {
	if r.load != nil {
		r.load.abort(ctx)
	}
}

func (r *rejects) finish(ctx context.Context, env *Env) error {
	if r.count > 0 {
		env.Client.Notice(sqlerr.New(
			"00000", "%s could not be read, and did not go into the table", plan.Plural(r.count, "row"),
		))
	}
	if r.load == nil {
		return nil
	}
	return r.load.finish(ctx, env)
}
