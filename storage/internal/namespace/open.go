package namespace

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file turns relations into the tables that queries read.

// Open returns a relation as a query reads it, if the statement's role may.
// A system table has only its name, here and wherever a view reads one.
func (r *Resolver) Open(ctx context.Context, relation *catalog.Relation) (*tabular.Table, error) {
	if err := r.RequireUsage(ctx, relation); err != nil {
		return nil, err
	}
	return opener{Resolver: r}.openAs(ctx, "", relation)
}

// Inspect opens a view whoever may read it, and tells use of each column of a table that binding its query names.
func (r *Resolver) Inspect(
	ctx context.Context, view *catalog.Entry, use func(table string, column int32),
) *tabular.Table {
	return opener{r, use}.view(ctx, r.RelationOf(view))
}

// Restrict makes a query of some of a relation's rows fail if it names a column that the statement's role may not read.
func (r *Resolver) Restrict(ctx context.Context, relation *catalog.Relation, rows *tabular.Table) {
	opener{Resolver: r}.restrict(ctx, "", relation, rows)
}

// opener checks no privileges if it has inspect.
type opener struct {
	*Resolver
	inspect func(table string, column int32)
}

// openAs opens a relation for the role with an ID, or with none for the statement's.
func (o opener) openAs(ctx context.Context, role string, relation *catalog.Relation) (*tabular.Table, error) {
	if relation.Kind != catalog.System && o.inspect == nil {
		if err := o.Transaction.Require(ctx, selecting(role, relation, authz.AnyColumn)); err != nil {
			return nil, err
		}
	}
	table, err := o.open(ctx, relation)
	if err == nil && relation.Entry != nil {
		o.restrict(ctx, role, relation, table)
	}
	return table, err
}

func selecting(role string, relation *catalog.Relation, column int32) authz.Requirement {
	return authz.Requirement{Role: role, Object: *relation, Privilege: authz.Select, Column: column}
}

func (o opener) restrict(ctx context.Context, role string, relation *catalog.Relation, table *tabular.Table) {
	fields := table.Fields
	if o.inspect != nil {
		table.Use = func(i int) error {
			o.inspect(relation.Entry.ID, fields[i].ID)
			return nil
		}
	} else if o.Transaction.Require(ctx, selecting(role, relation, authz.WholeObject)) != nil {
		table.Use = func(i int) error { return o.Transaction.Require(ctx, selecting(role, relation, fields[i].ID)) }
	}
}

func (o opener) open(ctx context.Context, relation *catalog.Relation) (table *tabular.Table, err error) {
	switch relation.Kind {
	case catalog.System:
		table = &tabular.Table{Name: relation.Name.Name}
	case catalog.Source:
		table, err = o.openSource(ctx, relation, tableformat.Travel{})
	case catalog.View:
		table = o.view(ctx, relation)
	case catalog.Sequence:
		table = o.sequence(relation.Entry)
	case catalog.Table:
		table, err = o.rows(ctx, relation)
	default:
		err = sqlerr.New(sqlerr.WrongObjectType, `"%s" is an index, and has no rows`, relation.Name.Name)
	}
	if err != nil {
		return nil, err
	}
	table.Schema = relation.Schema
	return table, nil
}

func (o opener) rows(ctx context.Context, relation *catalog.Relation) (*tabular.Table, error) {
	e, err := o.entryOf(ctx, relation)
	if err != nil {
		return nil, err
	}
	if e.IsRemote() {
		return o.Transaction.RemoteRows(ctx, e)
	}
	own, err := o.Transaction.Table(ctx, e)
	if err != nil {
		return nil, err
	}
	table, err := own.Rows(ctx)
	if e.Unpopulated && err == nil {
		table.CountedSplits, table.UnopenedSplits = nil, nil
		table.Splits = func([]tabular.PruningPredicate) ([]tabular.Split, error) {
			return nil,
				sqlerr.New(sqlerr.NotInPrerequisiteState, `materialized view "%s" has not been populated`, e.Name).
					WithHint("Use the REFRESH MATERIALIZED VIEW command.")
		}
	}
	return table, err
}

// sequence returns the one row that shows a sequence's state.
func (o opener) sequence(e *catalog.Entry) *tabular.Table {
	counter, number := o.Transaction.Counter(e), types.Of(types.Int8)
	row := map[string]types.Value{
		"last_value": types.IntValue(counter.Last), "is_called": types.BoolValue(counter.IsCalled),
	}
	load := func(fields []tabular.Field, _ []tabular.PruningPredicate) ([][]types.Value, error) {
		values := make([]types.Value, len(fields))
		for i, f := range fields {
			values[i] = row[f.Name]
		}
		return [][]types.Value{values}, nil
	}
	return &tabular.Table{Name: e.Name, Rows: 1, Load: load, Fields: []tabular.Field{
		{Name: "last_value", Type: number},
		{Name: "log_cnt", Type: number},
		{Name: "is_called", Type: types.Of(types.Bool)},
	}}
}

// Definition returns a materialized view's query as a view, which reads with its owner's privileges.
func (r *Resolver) Definition(ctx context.Context, e *catalog.Entry) *tabular.Table {
	return opener{Resolver: r}.view(ctx, r.RelationOf(e))
}

func (o opener) view(ctx context.Context, view *catalog.Relation) *tabular.Table {
	e, hidesRows := view.Entry, false
	definition := &tabular.View{
		SQL:       e.SQL,
		Dialect:   e.Dialect,
		Path:      append([]string{}, e.Path...),
		HidesRows: func() bool { return hidesRows },
	}
	for _, c := range e.Columns {
		definition.Origins = append(definition.Origins, cmp.Or(c.Origin, c.Name))
	}
	definition.CheckFiles = func() error {
		owner, err := o.ownerOf(ctx, view)
		if err != nil || o.inspect != nil {
			return err
		}
		hidesRows = hidesRows || o.RequireMember(ctx, authz.ReadFiles) != nil
		return o.Transaction.Require(ctx, authz.Requirement{Role: owner, MemberOf: authz.ReadFiles})
	}
	definition.Table = func(schema, name string) (*tabular.Table, error) {
		i := slices.IndexFunc(e.Reads, func(r catalog.Read) bool { return r.Schema == schema && r.Name == name })
		if i < 0 {
			return nil, nil
		}
		relation, err := o.follow(ctx, e.Reads[i])
		if err != nil {
			return nil, err
		}
		owner, err := o.ownerOf(ctx, view)
		if err != nil {
			return nil, err
		}
		hidesRows = hidesRows || o.RequireUsage(ctx, relation) != nil || o.Require(ctx, relation, authz.Select) != nil
		table, err := o.openAs(ctx, owner, relation)
		if err == nil && relation.ID() == e.Reads[i].ID {
			asOfCreation(table, e.Name, e.Reads[i])
		}
		return table, err
	}
	return &tabular.Table{Schema: e.Schema, Name: e.Name, Fields: e.ViewFields(), View: definition}
}

// ownerOf returns the ID of the role with whose privileges a view reads.
func (o opener) ownerOf(ctx context.Context, view *catalog.Relation) (string, error) {
	access, err := o.Transaction.Access(ctx)
	if err != nil {
		return "", err
	}
	if !access.Has(view) { // it has been dropped since the snapshot, and must not pass for the administrator's
		return cmp.Or(view.Entry.Owner, authz.Administrator), nil
	}
	return access.OwnerID(view), nil
}

// follow finds what a view reads.
func (o opener) follow(ctx context.Context, read catalog.Read) (*catalog.Relation, error) {
	if read.ID == "" {
		return o.Get(ctx, catalog.Name{Schema: read.In, Name: read.Name})
	}
	c, err := o.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if !c.Get(read.ID).Exists() { // only a temporary view outlives what it reads, if another session drops that
		return nil,
			sqlerr.New(sqlerr.UndefinedTable, `relation "%s", which the view reads, has been dropped`, read.Name)
	}
	return o.RelationOf(c.Get(read.ID)), nil
}

// asOfCreation gives a table the columns that a view knew, in their order and under their names of that time.
// One that has been dropped keeps its place, since the view's query may count columns, but cannot be used.
func asOfCreation(table *tabular.Table, view string, read catalog.Read) {
	present, use := table.Fields, table.Use
	indexes := make([]int, len(read.ColumnIDs))
	table.Fields = make([]tabular.Field, len(indexes))
	for i, id := range read.ColumnIDs {
		indexes[i] = slices.IndexFunc(present, func(f tabular.Field) bool { return f.ID == id })
		field := tabular.Field{Type: types.Of(types.Text), Source: scan.Absent}
		if indexes[i] >= 0 {
			field = present[indexes[i]]
			field.Source = field.Name
		}
		field.Name = read.Columns[i]
		table.Fields[i] = field
	}
	table.Use = func(i int) error {
		switch {
		case indexes[i] < 0:
			return sqlerr.New(sqlerr.UndefinedColumn,
				`view "%s" reads a column "%s" that no longer exists`, view, read.Columns[i])
		case use != nil:
			return use(indexes[i])
		default:
			return nil
		}
	}
}

// Fields returns a relation's columns, and reads as little as it can.
func (r *Resolver) Fields(ctx context.Context, relation *catalog.Relation) ([]tabular.Field, error) {
	if relation.Kind == catalog.Table {
		table, err := r.table(ctx, relation)
		if err != nil {
			return nil, err
		}
		return table.Fields, nil
	}
	table, err := opener{Resolver: r}.open(ctx, relation)
	if err != nil {
		return nil, err
	}
	return table.Fields, nil
}

// Size returns the rows and bytes of a relation's files. The rows of some formats are estimated.
func (r *Resolver) Size(ctx context.Context, relation *catalog.Relation) (rows, bytes int64, err error) {
	if relation.Location == "" && !relation.Entry.IsRemote() {
		return 0, 0, nil
	}
	var splits []tabular.Split
	err = r.Resampling(func() error {
		table, err := opener{Resolver: r}.open(ctx, relation)
		if err == nil {
			rows = table.Rows
			splits, err = table.Splits(nil)
		}
		return err
	})
	for i, split := range splits {
		if i == 0 || split.Path != splits[i-1].Path {
			bytes += split.Size
		}
	}
	return rows, bytes, err
}
