package storage

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// This file turns relations into the tables that queries read.

// Open returns a relation as a query reads it, if the session's role may.
func (t *Transaction) Open(ctx context.Context, r *Relation) (*tabular.Table, error) {
	if err := t.requireWithin(r, Select); err != nil {
		return nil, err
	}
	return t.open(ctx, r)
}

func (t *Transaction) open(ctx context.Context, r *Relation) (table *tabular.Table, err error) {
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
func (t *Transaction) Fields(ctx context.Context, r *Relation) ([]tabular.Field, error) {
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

func (t *Transaction) view(ctx context.Context, e *catalog.Entry) *tabular.Table {
	table := &tabular.Table{Name: e.Name, View: &tabular.View{SQL: e.SQL, Dialect: e.Dialect}}
	for _, c := range e.Columns {
		typ, _ := types.ParseType(c.Type) // a query takes the types that it finds
		table.Fields, table.View.Origins = append(table.Fields, tabular.Field{Name: c.Name, Type: typ}), append(table.View.Origins, cmp.Or(c.Origin, c.Name))
	}
	owner := Access{t.durable}.Owner(t.relation(e))
	table.View.CheckFiles = func() error { return t.RequireMember(ctx, owner, ReadFiles) }
	table.View.Table = func(schema, name string) (*tabular.Table, error) {
		i := slices.IndexFunc(e.Reads, func(r catalog.Read) bool { return r.Schema == schema && r.Name == name })
		if i < 0 {
			return nil, nil
		}
		return t.follow(ctx, e.Reads[i], owner)
	}
	return table
}

// follow opens what a view reads, with the columns that it had then, if the view's owner may.
func (t *Transaction) follow(ctx context.Context, read catalog.Read, owner string) (*tabular.Table, error) {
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

func (t *Transaction) foreignTable(ctx context.Context, name, folder string) (*tabular.Table, error) {
	s, err := t.snapshot(ctx, folder)
	if err != nil {
		return nil, err
	}
	return t.catalog.deltaTable(ctx, name, folder, s.Fields, s.Files)
}

// deltaTable takes its statistics from a sample of the files. The rest are opened only by a scan that reaches them.
func (c *Catalog) deltaTable(ctx context.Context, name, folder string, fields []tabular.Field, files []*delta.File) (*tabular.Table, error) {
	const sampled = 64
	s := &fileSet{Table: &tabular.Table{Name: name, Fields: fields, Stats: map[string]tabular.FieldStats{}}, catalog: c}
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
