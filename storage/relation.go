package storage

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
	"github.com/zarrowdb/zarrow/storage/internal/object"
)

// Name is a relation's name in a statement. Schema is empty if it names none.
type Name struct{ Schema, Name string }

func (n Name) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

// Kind is a kind of object.
type Kind = catalog.Kind

// The kinds. Source and System are relations that no statement can change.
const (
	Schema      = catalog.Schema
	Table       = catalog.Table
	View        = catalog.View
	Source Kind = "files"
	System Kind = "system"
)

// Relation is a table or view that has been found.
type Relation struct {
	Name
	Kind Kind
	// Location is the file or folder that holds its rows, if any.
	Location string

	entry  *catalog.Entry
	system *plan.Table
}

// Comment returns the comment on a column, or with an empty name on the relation.
func (r *Relation) Comment(column string) string {
	if r.entry == nil {
		return ""
	}
	return r.entry.Comments[column]
}

// HasColumnComments reports whether any column has a comment.
func (r *Relation) HasColumnComments() bool {
	return r.entry != nil && len(r.entry.Comments) > vector.Bit(r.Comment("") != "")
}

// Definition returns a view's query.
func (r *Relation) Definition() string {
	if r.entry == nil {
		return ""
	}
	return r.entry.SQL
}

// ID tells the relation from all others, and stays when it is renamed.
func (r *Relation) ID() string {
	if r.entry == nil {
		return r.String()
	}
	return r.entry.ID
}

// Reads returns the IDs of the relations that a view reads.
func (r *Relation) Reads() (ids []string) {
	for _, read := range cmp.Or(r.entry, new(catalog.Entry)).Reads {
		ids = append(ids, cmp.Or(read.ID, Name{read.In, read.Name}.String()))
	}
	return ids
}

// Size returns the rows and bytes of a relation's files. The rows of some formats are estimated.
func (t *Transaction) Size(ctx context.Context, r *Relation) (rows, bytes int64, err error) {
	if r.Location == "" {
		return 0, 0, nil
	}
	table, err := t.open(ctx, r)
	if err != nil {
		return 0, 0, err
	}
	splits, err := table.Splits(nil)
	for i, split := range splits {
		if i == 0 || split.Path != splits[i-1].Path {
			bytes += split.Size
		}
	}
	return table.Rows, bytes, err
}

func (t *Transaction) relation(e *catalog.Entry) *Relation {
	r := &Relation{Name: Name{e.Schema, e.Name}, Kind: e.Kind, entry: e}
	if e.Kind == Table {
		r.Location = t.folder(e)
	}
	return r
}

// Find returns nil if there is no such relation.
func (t *Transaction) Find(ctx context.Context, name Name) (*Relation, error) {
	schemas := []string{name.Schema}
	if name.Schema == "" {
		schemas = slices.Concat([]string{Temporary, "pg_catalog"}, t.session.SearchPath())
	}
	for _, schema := range schemas {
		if r, err := t.findIn(ctx, Name{schema, name.Name}); r != nil || err != nil {
			return r, err
		}
	}
	return nil, nil
}

// findIn prefers a table that was created to a file that has since taken its name.
func (t *Transaction) findIn(ctx context.Context, name Name) (*Relation, error) {
	if table, err := t.session.SystemTable(ctx, name.Schema, name.Name); table != nil || err != nil {
		return &Relation{Name: name, Kind: System, system: table}, err
	}
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	if e := (*t.state(name.Schema)).Find(name.Schema, name.Name); e != nil && e.Kind != Schema {
		return t.relation(e), nil
	}
	if name.Schema != catalog.Public {
		return nil, nil
	}
	path, err := t.catalog.findSource(ctx, name.Name)
	if path == "" {
		return nil, err
	}
	return &Relation{Name: name, Kind: Source, Location: path}, nil
}

// Get is Find for a relation that must exist.
func (t *Transaction) Get(ctx context.Context, name Name) (*Relation, error) {
	r, err := t.Find(ctx, name)
	if r == nil && err == nil {
		err = sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name)
	}
	return r, err
}

// List returns the schemas, as relations with no name, and all the tables and views in them.
func (t *Transaction) List(ctx context.Context) (all []*Relation, err error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	for _, e := range slices.Concat(t.durable.All(), t.temporary.All()) {
		if e.Kind != catalog.Dropped && e.Kind != catalog.Role {
			all = append(all, t.relation(e))
		}
	}
	sources, err := t.catalog.sources(ctx)
	seen := map[string]bool{}
	for _, s := range sources {
		if t.durable.Find(catalog.Public, s.name) == nil && !seen[s.name] {
			all, seen[s.name] = append(all, &Relation{Name: Name{catalog.Public, s.name}, Kind: Source, Location: s.path}), true
		}
	}
	return all, err
}

// Open returns a relation as a query reads it, if the session's role may.
func (t *Transaction) Open(ctx context.Context, r *Relation) (*plan.Table, error) {
	if err := t.requireWithin(r, Select); err != nil {
		return nil, err
	}
	return t.open(ctx, r)
}

func (t *Transaction) open(ctx context.Context, r *Relation) (table *plan.Table, err error) {
	switch r.Kind {
	case System:
		table = r.system
	case Source:
		table, err = t.sourceTable(ctx, r.Name.Name, r.Location)
	case View:
		table = t.view(ctx, r.entry)
	default:
		var d draft
		if d, err = t.draft(ctx, r.entry); err == nil {
			table, err = t.catalog.deltaTable(ctx, r.Name.Name, r.Location, d.fields(), d.files())
		}
	}
	if err != nil {
		return nil, err
	}
	table.Schema = r.Schema
	return table, nil
}

// Fields returns a relation's columns, and reads as little as it can.
func (t *Transaction) Fields(ctx context.Context, r *Relation) ([]plan.Field, error) {
	if r.Kind == Table {
		d, err := t.draft(ctx, r.entry)
		if err != nil {
			return nil, err
		}
		return d.fields(), nil
	}
	table, err := t.open(ctx, r)
	if err != nil {
		return nil, err
	}
	return table.Fields, nil
}

func (t *Transaction) view(ctx context.Context, e *catalog.Entry) *plan.Table {
	table := &plan.Table{Name: e.Name, View: &plan.View{SQL: e.SQL, Dialect: e.Dialect}}
	for _, c := range e.Columns {
		typ, _ := types.ParseType(c.Type) // a query takes the types that it finds
		table.Fields, table.View.Origins = append(table.Fields, plan.Field{Name: c.Name, Type: typ}), append(table.View.Origins, cmp.Or(c.Origin, c.Name))
	}
	owner := Access{t.durable}.Owner(t.relation(e))
	table.View.CheckFiles = func() error { return t.RequireMember(ctx, owner, ReadFiles) }
	table.View.Table = func(schema, name string) (*plan.Table, error) {
		i := slices.IndexFunc(e.Reads, func(r catalog.Read) bool { return r.Schema == schema && r.Name == name })
		if i < 0 {
			return nil, nil
		}
		return t.follow(ctx, e.Reads[i], owner)
	}
	return table
}

// follow opens what a view reads, with the columns that it had then, if the view's owner may.
func (t *Transaction) follow(ctx context.Context, read catalog.Read, owner string) (*plan.Table, error) {
	e := t.entry(read.ID)
	if e == nil || e.Kind == catalog.Dropped {
		r, err := t.Get(ctx, Name{read.In, read.Name})
		if err == nil && r.Kind != System {
			err = t.require(owner, r, Select)
		}
		if err != nil {
			return nil, err
		}
		return t.open(ctx, r)
	}
	table, err := t.open(ctx, t.relation(e))
	if err = cmp.Or(t.require(owner, t.relation(e), Select), err); err != nil {
		return nil, err
	}
	table.Fields = slices.Clone(table.Fields[:min(len(read.Columns), len(table.Fields))])
	for i, f := range table.Fields {
		table.Fields[i].Name, table.Fields[i].Source = read.Columns[i], f.Name
	}
	return table, nil
}

func (t *Transaction) foreignTable(ctx context.Context, name, folder string) (*plan.Table, error) {
	s, err := t.snapshot(ctx, folder)
	if err != nil {
		return nil, err
	}
	return t.catalog.deltaTable(ctx, name, folder, s.Fields, s.Files)
}

// deltaTable takes its statistics from a sample of the files. The rest are opened only by a scan that reaches them.
func (c *Catalog) deltaTable(ctx context.Context, name, folder string, fields []plan.Field, files []*delta.File) (*plan.Table, error) {
	const sampled = 64
	s := &fileSet{Table: &plan.Table{Name: name, Fields: fields, Stats: map[string]plan.FieldStats{}}, catalog: c}
	var sample []*member
	var allBytes, sampleBytes int64
	for i, f := range files {
		path, err := delta.Location(folder, f.Path)
		if err != nil {
			return nil, err
		}
		// An object is never replaced, but a file on disk could be, by a link.
		m := &member{Info: object.Info{Path: path, Size: f.Size}, format: Parquet, partition: f.Partition, unchecked: filepath.IsAbs(path)}
		if s.members, allBytes = append(s.members, m), allBytes+f.Size; i%(len(files)/sampled+1) == 0 || i == len(files)-1 {
			sample, sampleBytes = append(sample, m), sampleBytes+f.Size
		}
	}
	s.describe(ctx, sample)
	for _, m := range sample {
		if m.err == nil {
			s.addStatistics(m.description)
		}
	}
	s.Rows = int64(float64(s.Rows) * float64(allBytes) / float64(max(sampleBytes, 1)))
	return s.finish(ctx), nil
}
