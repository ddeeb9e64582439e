package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file defines enums and functions, and finds the objects that are no relations.

// Object finds a type, a function or a server. A function's name is as in ast.Name.
func (d Editor) Object(ctx context.Context, kind catalog.Kind, name catalog.Name) (*catalog.Relation, error) {
	c, err := d.names.Transaction.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	written, stated, hasTypes := strings.Cut(name.String(), "\x00")
	found := c.Starting("", catalog.LabelOf(kind, name.Schema))
	if kind != catalog.Server {
		found, err = d.names.Objects(ctx, kind, written, nil)
	} else {
		written = name.Schema
	}
	if hasTypes && err == nil {
		var wanted tabular.Routine
		for parameter := range strings.FieldsFuncSeq(stated, func(r rune) bool { return r == 0 }) {
			wanted.Params = append(wanted.Params, tabular.Parameter{Type: parameter})
		}
		_, err = d.spellTypes(ctx, wanted.Params)
		found = slices.DeleteFunc(found, func(e *catalog.Entry) bool {
			return e.Routine.Signature() != wanted.Signature()
		})
		written += "(" + wanted.Signature() + ")"
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0 && kind == catalog.Function:
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", written)
	case len(found) == 0:
		return nil, sqlerr.New(sqlerr.UndefinedObject, `%s "%s" does not exist`, kind, written)
	case len(found) > 1 && kind == catalog.Function && !hasTypes:
		return nil, sqlerr.New(sqlerr.AmbiguousFunction,
			`function name "%s" is not unique`, written).WithHint("State its parameters' types.")
	default:
		return d.names.RelationOf(found[0]), nil
	}
}

// TypeNamed finds a type that is built in, or else an enum.
func (d Editor) TypeNamed(ctx context.Context, name string, modifiers ...int) (types.Type, error) {
	t, unknown := types.Named(name, modifiers...)
	if unknown == nil {
		return t, nil
	}
	element, isArray := strings.CutSuffix(name, "[]")
	found, err := d.names.Objects(ctx, catalog.Enum, element, nil)
	if found == nil || modifiers != nil {
		return t, cmp.Or(err, unknown)
	}
	t = found[0].EnumType()
	if isArray {
		t = t.Array()
	}
	return t, nil
}

// spellTypes gives the types of some parameters their one spelling, and returns the IDs of the enums among them.
func (d Editor) spellTypes(ctx context.Context, parameters []tabular.Parameter) (enums []string, err error) {
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	for i, p := range parameters {
		t, err := d.TypeNamed(ctx, p.Type)
		if err != nil {
			return nil, err
		}
		if t.Kind.Element() == types.Record || t.Alias == types.Void {
			return nil, sqlerr.Unsupported("a function with the type %s", t)
		}
		parameters[i].Type = t.Element().Short()
		if enum := c.Get(t.EnumID()); enum != nil {
			parameters[i].Type, enums = enum.Schema+"."+enum.Name, append(enums, enum.ID)
		}
		if t.Kind.IsArray() {
			parameters[i].Type += "[]"
		}
	}
	return enums, nil
}

// newObject returns the entry of a new type or function.
func (d Editor) newObject(ctx context.Context, kind catalog.Kind, name catalog.Name) (*catalog.Entry, error) {
	name, err := d.qualify(ctx, name)
	if err == nil &&
		(strings.Contains(name.Schema+name.Name, ".") || name.Schema == catalog.Temporary ||
			d.IsRemote(ctx, name.Schema)) {
		err = sqlerr.Unsupported("a %s that is temporary, is in another catalog or has a dot in its name", kind)
	}
	if err != nil {
		return nil, err
	}
	return d.newEntry(ctx, kind, name)
}

// CreateEnum makes a type.
func (d Editor) CreateEnum(ctx context.Context, name catalog.Name, labels []string) error {
	e, err := d.newObject(ctx, catalog.Enum, name)
	if err != nil {
		return err
	}
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	if _, unknown := types.Named(e.Name); unknown == nil || c.Find(e.Schema, e.Label()) != nil {
		return sqlerr.New(sqlerr.DuplicateObject, `type "%s" already exists`, e.Name)
	}
	return d.putLabels(*e, labels)
}

func (d Editor) putLabels(e catalog.Entry, labels []string) error {
	const longest = 63
	seen := map[string]bool{}
	for _, label := range labels {
		if seen[label] {
			return sqlerr.New(sqlerr.DuplicateObject, `enum label "%s" already exists`, label)
		}
		seen[label] = true
		if len(label) > longest || len(labels) > types.MaxLabels {
			return sqlerr.New(sqlerr.ProgramLimitExceeded,
				"an enum can have %d labels, of at most %d bytes",
				types.MaxLabels,
				longest,
			)
		}
	}
	e.Labels = labels
	d.put(&e)
	return nil
}

// AddLabel adds one to an enum: last, or if there is a neighbor before or after that.
func (d Editor) AddLabel(ctx context.Context, name catalog.Name, label string, neighbor *string, after bool) error {
	r, err := d.owned(ctx, catalog.Enum, name)
	if err != nil {
		return err
	}
	labels := r.Entry.Labels
	at := len(labels)
	if neighbor != nil {
		at = slices.Index(labels, *neighbor)
		if at < 0 {
			return sqlerr.New(sqlerr.InvalidParameterValue, `"%s" is not an existing enum label`, *neighbor)
		}
		at += vector.Bit(after)
	}
	return d.putLabels(*r.Entry, slices.Insert(slices.Clone(labels), at, label))
}

// CreateFunction returns the new entry. A function that gives the rows of a table gets that table's columns.
func (d Editor) CreateFunction(
	ctx context.Context, name catalog.Name, r tabular.Routine, replace bool,
) (*catalog.Entry, error) {
	e, err := d.newObject(ctx, catalog.Function, name)
	if err != nil {
		return nil, err
	}
	r.Params, r.Results = slices.Clone(r.Params), d.resultColumns(ctx, r)
	if !r.IsSet && len(r.Results) > 1 {
		return nil,
			sqlerr.Unsupported("a function that gives one row of several columns").WithHint("Use RETURNS TABLE.")
	}
	for _, parameters := range [][]tabular.Parameter{r.Params, r.Results} {
		enums, err := d.spellTypes(ctx, parameters)
		e.Uses = append(e.Uses, enums...)
		if err != nil {
			return nil, err
		}
	}
	e.Routine = &r
	c, _ := d.names.Transaction.Catalog(ctx) // The transaction has begun.
	if old := c.Find(e.Schema, e.Label()); old != nil {
		switch err := d.names.Require(ctx, d.names.RelationOf(old), authz.Ownership); {
		case !replace:
			return nil,
				sqlerr.New(sqlerr.DuplicateFunction, `function "%s" already exists with same argument types`, e.Name)
		case err != nil:
			return nil, err
		case !slices.Equal(old.Routine.Results, r.Results) || old.Routine.IsSet != r.IsSet:
			return nil, sqlerr.New(sqlerr.InvalidFunctionDefinition, "cannot change return type of existing function")
		}
		e.ID, e.Owner, e.Comment = old.ID, old.Owner, old.Comment
	}
	d.put(e)
	return e, nil
}

func (d Editor) resultColumns(ctx context.Context, r tabular.Routine) (results []tabular.Parameter) {
	parts := append([]string{""}, strings.Split(r.Results[0].Type, ".")...)
	table, _ := d.names.Find(ctx, catalog.Name{Schema: parts[len(parts)-2], Name: parts[len(parts)-1]})
	if _, unknown := d.TypeNamed(ctx, r.Results[0].Type); unknown == nil || table == nil || len(r.Results) > 1 {
		return slices.Clone(r.Results)
	}
	fields, _ := d.names.Fields(ctx, table)
	for _, f := range fields {
		name := f.Type.Element().Short()
		if f.Type.Enum != "" {
			name = strings.Trim(f.Type.Element().String(), `"`)
		}
		results = append(results, tabular.Parameter{
			Name: f.Name, Type: name + "[]"[:2*vector.Bit(f.Type.Kind.IsArray())],
		})
	}
	if results == nil {
		return slices.Clone(r.Results)
	}
	return results
}
