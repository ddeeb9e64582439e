package ddl

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file records indexes and constraints. Checking a table's rows against them takes queries, and is the caller's.

// freeName returns a name that no object which could be mistaken for an entry has. It has a number if it needs one.
func (d Editor) freeName(ctx context.Context, e *catalog.Entry, stem, suffix string) string {
	const longest = 63
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	named := *e
	for number := 0; ; number++ {
		end := suffix + strings.TrimPrefix(strconv.Itoa(number), "0")
		named.Name = strings.ToValidUTF8(stem[:min(len(stem), longest-len(end))], "") + end
		if c.Find(e.Schema, named.Label()) == nil {
			return named.Name
		}
	}
}

var nameSuffixes = map[catalog.RuleType]string{
	catalog.PrimaryKey: "_pkey", catalog.Unique: "_key", catalog.UniqueIndex: "_idx", catalog.PlainIndex: "_idx",
	catalog.ForeignKey: "_fkey", catalog.Check: "_check", catalog.Generation: "_generated",
}

func columnIDs(fields []tabular.Field, table string, names []string) (ids []int32, err error) {
	for _, name := range names {
		i, err := tabular.FindField(fields, table, name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, fields[i].ID)
	}
	return ids, nil
}

// AddConstraint records one for a table. If it has no name, that is made from some words.
// uses holds the IDs of the functions and types in its expressions.
func (d Editor) AddConstraint(
	ctx context.Context, table *transaction.Table, c ast.Constraint, words []string, uses map[string]bool,
) (*catalog.Entry, error) {
	if err := CheckLocal(table.Entry); err != nil {
		return nil, err
	}
	rule, err := newRule(table, c)
	if err != nil {
		return nil, err
	}
	e := &catalog.Entry{
		ID: uuid.NewString(), Kind: catalog.Constraint, Schema: table.Entry.Schema, Name: c.Name, Of: table.Entry.ID,
		Rule: rule, Uses: slices.Sorted(maps.Keys(uses)), Path: d.names.SearchPath,
	}
	if rule.IsUnique() || rule.Type == catalog.PlainIndex {
		e.Kind = catalog.Index
	}
	if e.Name == "" {
		e.Name = d.freeName(
			ctx, e, strings.Join(append([]string{table.Entry.Name}, words...), "_"), nameSuffixes[rule.Type],
		)
	}
	if err := d.checkName(ctx, table.Entry, e); err != nil {
		return nil, err
	}
	if rule.Type == catalog.ForeignKey {
		if err := d.refer(ctx, table, e, c); err != nil {
			return nil, err
		}
	}
	d.put(e)
	if rule.Type != catalog.PlainIndex {
		table.Entry = d.revise(ctx, table.Entry)
	}
	return e, nil
}

// revise makes the transactions that are writing to a table fail, since they do not know of a new constraint.
func (d Editor) revise(ctx context.Context, table *catalog.Entry) *catalog.Entry {
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	revised := *c.Get(table.ID)
	revised.Revision++
	d.put(&revised)
	return &revised
}

func newRule(table *transaction.Table, c ast.Constraint) (_ *catalog.Rule, err error) {
	rule := &catalog.Rule{
		Type: catalog.RuleType(c.Type), SQL: c.SQL, NullsEqual: c.NullsEqual, Method: c.Method, MatchFull: c.MatchFull,
		OnDelete: c.OnDelete, OnUpdate: c.OnUpdate, Deferrable: c.Deferrable, Deferred: c.Deferred,
		NotValid: c.NotValid,
	}
	for _, k := range c.Keys {
		key := catalog.Key{SQL: k.SQL, Options: k.Options}
		if k.SQL == "" {
			i, err := tabular.FindField(table.Fields, table.Name, k.Column)
			if err != nil {
				return nil, err
			}
			key.Column = table.Fields[i].ID
		}
		if slices.Contains(rule.Keys, key) && (rule.Type == catalog.PrimaryKey || rule.Type == catalog.Unique) {
			return nil,
				sqlerr.New(sqlerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, k.Column, rule.Type)
		}
		rule.Keys = append(rule.Keys, key)
	}
	if !slices.Contains([]string{"", "btree", "hash", "gin", "gist", "spgist", "brin"}, c.Method) {
		return nil, sqlerr.New(sqlerr.UndefinedObject, `access method "%s" does not exist`, c.Method)
	}
	rule.Included, err = columnIDs(table.Fields, table.Name, c.Included)
	return rule, err
}

func (d Editor) checkName(ctx context.Context, table, e *catalog.Entry) error {
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	taken, _ := d.names.Find(ctx, catalog.Name{Schema: e.Schema, Name: e.Name})
	if taken != nil && e.Kind == catalog.Index {
		return sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, e.Name)
	}
	for _, other := range c.Parts(table) {
		switch {
		case other.Rule == nil || other.ID == e.ID:
		case other.Name == e.Name:
			return sqlerr.New(sqlerr.DuplicateObject,
				`constraint "%s" for relation "%s" already exists`, e.Name, table.Name)
		case other.Rule.Type == catalog.PrimaryKey && e.Rule.Type == catalog.PrimaryKey:
			return sqlerr.New(sqlerr.InvalidTableDefinition,
				`multiple primary keys for table "%s" are not allowed`, table.Name)
		}
	}
	return nil
}

// refer finds the key that a new foreign key refers to.
func (d Editor) refer(ctx context.Context, table *transaction.Table, e *catalog.Entry, c ast.Constraint) error {
	parent, err := d.names.Changeable(ctx, catalog.Table, catalog.Name(c.References), authz.References)
	if err != nil {
		return err
	}
	if (parent.Schema == catalog.Temporary) != (e.Schema == catalog.Temporary) {
		return sqlerr.New(sqlerr.InvalidTableDefinition,
			"a foreign key cannot join a temporary table and a permanent one")
	}
	fields, err := d.names.Fields(ctx, parent)
	if err == nil {
		e.Rule.Referenced, err = columnIDs(fields, parent.Name.Name, c.Referenced)
	}
	if err != nil {
		return err
	}
	all, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	keys, wanted := all.Parts(parent.Entry), slices.Sorted(slices.Values(e.Rule.Referenced))
	i := slices.IndexFunc(keys, func(key *catalog.Entry) bool {
		r := key.Rule
		return r != nil && r.IsUnique() && r.SQL == "" && !r.Deferrable &&
			((wanted == nil && r.Type == catalog.PrimaryKey) ||
				slices.Equal(slices.Sorted(slices.Values(r.Columns())), wanted))
	})
	if i < 0 {
		return sqlerr.New(sqlerr.InvalidForeignKey,
			`there is no unique constraint matching given keys for referenced table "%s"`,
			parent.Name.Name,
		)
	}
	e.Uses = []string{keys[i].ID}
	if wanted == nil {
		e.Rule.Referenced = keys[i].Rule.Columns()
	}
	if len(e.Rule.Referenced) != len(e.Rule.Keys) {
		return sqlerr.New(sqlerr.InvalidForeignKey,
			"number of referencing and referenced columns for foreign key disagree")
	}
	for i, id := range e.Rule.Referenced {
		own := table.Fields[tabular.FieldIndex(table.Fields, e.Rule.Keys[i].Column)]
		other := fields[tabular.FieldIndex(fields, id)]
		if _, isComparable := types.Common(own.Type, other.Type); !isComparable {
			const message = `foreign key constraint "%s" cannot be implemented: its columns have the types %s and %s`
			return sqlerr.New(sqlerr.DatatypeMismatch, message, e.Name, own.Type, other.Type)
		}
		if err := d.names.RequireColumn(ctx, parent, authz.References, id); err != nil {
			return err
		}
	}
	d.revise(ctx, parent.Entry)
	return nil
}

// FindConstraint returns a table's constraint that has a name.
func (d Editor) FindConstraint(ctx context.Context, table *catalog.Entry, name string) (*catalog.Entry, error) {
	c, err := d.names.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range c.Parts(table) {
		if part.Name == name && part.Noun() == string(catalog.Constraint) && part.Rule.Type != catalog.Generation {
			return part, nil
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, table.Name)
}

// RenameConstraint gives a table's constraint another name.
func (d Editor) RenameConstraint(ctx context.Context, table, e *catalog.Entry, name string) error {
	renamed := *e
	renamed.Name = name
	err := d.checkName(ctx, table, &renamed)
	if err == nil {
		d.put(&renamed)
	}
	return err
}

// ChangeRule stores what change makes of a copy of an entry's rule.
func (d Editor) ChangeRule(e *catalog.Entry, change func(*catalog.Rule)) {
	changed, rule := *e, *e.Rule
	changed.Rule, rule.Keys = &rule, slices.Clone(rule.Keys)
	change(&rule)
	if !reflect.DeepEqual(&rule, e.Rule) {
		d.put(&changed)
	}
}
