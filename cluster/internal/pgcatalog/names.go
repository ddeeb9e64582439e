package pgcatalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file reads and writes the types, such as regclass, whose values are objects' names.

func (c *Catalog) oidNamed(alias types.Alias, written string) (int64, error) {
	if oid, err := strconv.ParseUint(written, 10, 32); err == nil || written == "-" {
		return int64(oid), nil
	}
	bare := strings.TrimPrefix(strings.Join(types.SplitNames(written), "."), "pg_catalog.")
	switch alias {
	case types.RegClass:
		o, err := c.relationNamed(written)
		return cmp.Or(o, new(object)).oid, err
	case types.RegType:
		return c.typeNamed(strings.TrimPrefix(strings.ReplaceAll(written, `"`, ""), "pg_catalog."))
	case types.RegNamespace:
		if o := c.schema(bare); o != nil {
			return o.oid, nil
		}
		return 0, sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, bare)
	case types.RegRole:
		if oid := c.roleOID(bare); oid != 0 {
			return oid, nil
		}
		return 0, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, bare)
	default:
		name, params, hasParams := strings.Cut(strings.TrimPrefix(written, "pg_catalog."), "(")
		for _, p := range c.procedures() {
			if (p.name == name || (p.own != nil && p.own.String() == name)) &&
				(!hasParams || slices.Equal(p.params, typeOIDs(strings.TrimSuffix(params, ")")))) {
				return p.oid, nil
			}
		}
		return 0, sqlerr.New(sqlerr.UndefinedFunction, `function "%s" does not exist`, written)
	}
}

func typeOID(name string) (int64, error) {
	for oid, pseudo := range pseudoTypes {
		if name == pseudo {
			return oid, nil
		}
	}
	if element, ok := strings.CutPrefix(name, "_"); ok {
		name = element + "[]"
	}
	t, err := types.ParseType(name)
	if err != nil {
		return 0, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name)
	}
	return int64(t.OID()), nil
}

// typeOIDs gives 0 for a type that does not exist.
func typeOIDs(names string) (all []int64) {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
		oid, _ := typeOID(strings.TrimSpace(name))
		all = append(all, oid)
	}
	return all
}

// nameOf gives "" for an OID that is no such object's.
func (c *Catalog) nameOf(alias types.Alias, oid int64) string {
	switch o := c.byOID[oid]; {
	case oid == 0:
		return "-"
	case alias == types.RegType:
		return strings.Trim(c.typeName(oid, -1), "?")
	case alias == types.RegRole && c.roleName(oid) != "":
		return types.QuoteName(c.roleName(oid))
	case alias == types.RegNamespace && o != nil:
		return types.QuoteName(o.Schema)
	case alias == types.RegClass && o != nil && c.isVisible(o):
		return types.QuoteName(o.Name.Name)
	case alias == types.RegClass && o != nil:
		return types.QuoteName(o.Schema) + "." + types.QuoteName(o.Name.Name)
	}
	switch p := c.procedureAt(oid); {
	case p == nil:
		return ""
	case alias == types.RegProcedure:
		return p.name + "(" + strings.ReplaceAll(p.arguments(), ", ", ",") + ")"
	default:
		return p.name
	}
}

// translating applies f to a value, or to each element of an array.
func translating(to types.Kind, f func(c *Catalog, alias types.Alias, v types.Value) (types.Value, error)) body {
	return func(c call) (types.Value, error) {
		each := func(v types.Value) (types.Value, error) { return f(c.Catalog, types.Alias(c.values[1].Int()), v) }
		if from := c.args[0].Type; from.Kind.IsArray() {
			return types.MapArray(from.Element(), types.Of(to), c.values[0], each)
		}
		return each(c.values[0])
	}
}

func init() {
	define(function.ObjectByName+"(text, int4) oid", translating(types.Int8,
		func(c *Catalog, alias types.Alias, name types.Value) (types.Value, error) {
			oid, err := c.oidNamed(alias, name.Str)
			return number(oid), err
		}))
	define(function.NameOfObject+"(oid, int4) text", translating(types.Text,
		func(c *Catalog, alias types.Alias, oid types.Value) (types.Value, error) {
			return text(cmp.Or(c.nameOf(alias, oid.Int()), strconv.FormatInt(oid.Int(), 10))), nil
		}))
	for _, alias := range slices.DeleteFunc(types.Aliases(), func(a types.Alias) bool { return !a.IsNamed() }) {
		with(function.CannotFail, define(fmt.Sprintf("to_%s(text) %[1]s", alias), func(c call) (types.Value, error) {
			oid, missing := c.oidNamed(alias, c.values[0].Str)
			return types.Value{Bits: types.Widen(oid), Null: missing != nil}, nil
		}))
	}
}
