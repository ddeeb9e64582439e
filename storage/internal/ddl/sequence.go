package ddl

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file defines sequences.

// NextValueOf returns the default of a column that a sequence fills. It has the ID, which no rename changes.
func NextValueOf(id string) string { return "zarrow.nextval('" + id + "')" }

// SequenceCall matches a call of nextval in a stored default. Its group is the sequence's ID.
var SequenceCall = regexp.MustCompile(`zarrow\.nextval\('([0-9a-f-]+)'\)`)

var namedCall = regexp.MustCompile(`(?:\bpg_catalog\.|^|[^.\w])nextval\('((?:[^']|'')*)'(?:::regclass)?\)`)

// BindSequences turns the calls of nextval in a default into those of NextValueOf.
func (d Editor) BindSequences(ctx context.Context, sql string) (bound string, err error) {
	bound = namedCall.ReplaceAllStringFunc(sql, func(call string) string {
		parts := append(
			[]string{"", ""}, types.SplitNames(strings.ReplaceAll(namedCall.FindStringSubmatch(call)[1], "''", "'"))...,
		)
		r, failure := d.names.Changeable(
			ctx, catalog.Sequence, catalog.Name{Schema: parts[len(parts)-2], Name: parts[len(parts)-1]}, "",
		)
		err = cmp.Or(err, failure)
		if failure != nil {
			return call
		}
		before, _, _ := strings.Cut(call, "nextval")
		return strings.TrimSuffix(before, "pg_catalog.") + NextValueOf(r.Entry.ID)
	})
	return bound, err
}

// CreateSequence makes one under a name that may be taken.
func (d Editor) CreateSequence(ctx context.Context, name catalog.Name, o ast.SequenceOptions) error {
	name, err := d.qualifyNewHere(ctx, name)
	if err != nil {
		return err
	}
	e, err := d.newEntry(ctx, catalog.Sequence, name)
	if err != nil {
		return err
	}
	return d.putSequence(ctx, e, o)
}

// AlterSequence changes what some options state.
func (d Editor) AlterSequence(ctx context.Context, name catalog.Name, o ast.SequenceOptions) error {
	r, err := d.owned(ctx, catalog.Sequence, name)
	if err != nil {
		return err
	}
	return d.putSequence(ctx, new(*r.Entry), o)
}

// Restart makes a sequence count from its start again.
func (d Editor) Restart(ctx context.Context, e *catalog.Entry) error {
	return d.putSequence(ctx, new(*e), ast.SequenceOptions{Restart: new(ast.OptionalNumber)})
}

// NewColumnSequence returns the entry of one for a serial or an identity column, which Own must then be given.
func (d Editor) NewColumnSequence(
	ctx context.Context, table catalog.Name, column tabular.Field, identity string, o ast.SequenceOptions,
) (*catalog.Entry, error) {
	e, err := d.newEntry(ctx, catalog.Sequence, catalog.Name{Schema: table.Schema})
	if err != nil {
		return nil, err
	}
	e.Name = d.freeName(ctx, e, table.Name+"_"+column.Name, "_seq")
	if o.Name.Name != "" {
		e.Name = d.freeName(ctx, e, o.Name.Name, "")
	}
	o.Type = &ast.TypeName{Name: column.Type.Short()}
	if err := d.putSequence(ctx, e, o); err != nil {
		return nil, err
	}
	e = new(*e)
	e.Series = new(*e.Series)
	e.Series.Identity = identity
	return e, nil
}

// Own makes a sequence part of a table, for one of its columns.
func (d Editor) Own(sequence, table *catalog.Entry, column int32) error {
	e, series := *sequence, *sequence.Series
	e.Of, e.Owner, e.Series, series.Column = table.ID, table.Owner, &series, column
	d.put(&e)
	return CheckLocal(table)
}

func (d Editor) putSequence(ctx context.Context, e *catalog.Entry, o ast.SequenceOptions) (err error) {
	e.Series, err = changedSeries(e.Series, o)
	if err != nil {
		return err
	}
	if o.OwnedBy == nil {
		d.put(e)
		return nil
	}
	if e.Series.Identity != "" {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change ownership of identity sequence")
	}
	e.Of, e.Series.Column = "", 0
	if o.OwnedBy.Column == "" {
		d.put(e)
		return nil
	}
	table, err := d.ownedHere(ctx, catalog.Table, catalog.Name(o.OwnedBy.Table))
	if err != nil {
		return err
	}
	if table.Schema != e.Schema {
		return sqlerr.New(sqlerr.NotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	identified, indexes, err := d.withColumns(ctx, table, o.OwnedBy.Column)
	if err != nil {
		return err
	}
	return d.Own(e, table.Entry, identified.Columns[indexes[0]].ID)
}

// changedSeries returns a definition with some options. The old one is nil for a new sequence.
func changedSeries(old *catalog.Series, o ast.SequenceOptions) (*catalog.Series, error) {
	s := *cmp.Or(old, &catalog.Series{Type: "int8", Increment: 1, Cache: 1})
	before, _ := types.Named(s.Type)
	t, err := types.Named(cmp.Or(o.Type, &ast.TypeName{Name: s.Type}).Name)
	if err != nil || !t.Kind.IsInteger() {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "sequence type must be smallint, integer, or bigint")
	}
	s.Type, s.Increment, s.Cache = t.Short(), *cmp.Or(o.Increment, &s.Increment), *cmp.Or(o.Cache, &s.Cache)
	s.Cycle = *cmp.Or(o.Cycle, &s.Cycle)

	least, most := types.IntRange(t.Kind)
	oldLeast, oldMost := types.IntRange(before.Kind)
	usualMin, usualMax := int64(1), most
	if s.Increment < 0 {
		usualMin, usualMax = least, -1
	}
	// A bound that was the end of the old type becomes the end of the new one.
	if o.Min != nil || old == nil || s.Min == oldLeast {
		s.Min = *cmp.Or(cmp.Or(o.Min, new(ast.OptionalNumber)).Value, &usualMin)
	}
	if o.Max != nil || old == nil || s.Max == oldMost {
		s.Max = *cmp.Or(cmp.Or(o.Max, new(ast.OptionalNumber)).Value, &usualMax)
	}
	if old == nil {
		s.Start = map[bool]int64{true: s.Min, false: s.Max}[s.Increment > 0]
	}
	s.Start = *cmp.Or(o.Start, &s.Start)
	if old == nil || o.Restart != nil {
		s.Counter, s.First = uuid.NewString(), *cmp.Or(cmp.Or(o.Restart, new(ast.OptionalNumber)).Value, &s.Start)
	}
	return &s, checkSeries(&s, least, most)
}

func checkSeries(s *catalog.Series, least, most int64) error {
	switch {
	case s.Increment == 0 || s.Cache < 1:
		return sqlerr.New(sqlerr.InvalidParameterValue, "INCREMENT must not be zero, and CACHE must be positive")
	case s.Min >= s.Max || s.Min < least || s.Max > most:
		const message = "MINVALUE (%d) must be less than MAXVALUE (%d), and both must fit the sequence's type"
		return sqlerr.New(sqlerr.InvalidParameterValue, message, s.Min, s.Max)
	case min(s.Start, s.First) < s.Min || max(s.Start, s.First) > s.Max:
		return sqlerr.New(sqlerr.InvalidParameterValue,
			"START and RESTART must lie from MINVALUE (%d) to MAXVALUE (%d)",
			s.Min,
			s.Max,
		)
	default:
		return nil
	}
}
