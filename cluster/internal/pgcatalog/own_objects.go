package pgcatalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

// This file describes the types, functions and servers that users have made.

// arrayOffset leads from an enum's OID to its array's. Both stay below 2^31.
const arrayOffset = 1 << 12

// typeOID returns the OID of a column's type. Clients get an enum's values as text, but the catalog shows its type.
func (c *Catalog) typeOID(o *object, f tabular.Field) int64 {
	id := f.Type.EnumID()
	if o.Entry != nil {
		id = cmp.Or(id, o.Entry.Column(f.Name).Enum)
	}
	if enum := c.byID[id]; enum != nil {
		return enum.oid + arrayOffset*int64(vector.Bit(f.Type.Kind.IsArray()))
	}
	return int64(f.Type.OID())
}

// typeName is the function of that name for the catalog's types too.
func (c *Catalog) typeName(oid int64, modifier int32) string {
	if enum := c.entryAt(storage.Enum, oid); enum != nil {
		return c.qualified(enum)
	}
	if enum := c.entryAt(storage.Enum, oid-arrayOffset); enum != nil {
		return c.qualified(enum) + "[]"
	}
	return typeName(oid, modifier)
}

// typeNamed returns the OID of a type, which may be an enum.
func (c *Catalog) typeNamed(name string) (int64, error) {
	oid, unknown := typeOID(name)
	element, isArray := strings.CutSuffix(name, "[]")
	for _, o := range c.entries {
		if unknown != nil && o.Kind == storage.Enum &&
			(element == o.String() || (element == o.Name.Name && slices.Contains(c.path, o.Schema))) {
			return o.oid + arrayOffset*int64(vector.Bit(isArray)), nil
		}
	}
	return oid, unknown
}

func addEnums(c *Catalog, r *rows) {
	for _, o := range c.ofKind(storage.Enum) {
		rest := append(make([]types.Value, len(conversions)), number(c.schema(o.Schema).oid), c.ownerOf(o))
		array := slices.Clone(rest)
		for i, conversion := range conversions {
			array[i] = number(procedures().byName["array_"+conversion].oid)
		}
		r.add(append([]types.Value{
			number(o.oid), text(o.Name.Name), text("e"), text("E"), number(4), truth(true), text("p"),
			number(0), number(0), number(o.oid + arrayOffset),
		}, rest...)...)
		r.add(append([]types.Value{
			number(o.oid + arrayOffset), text("_" + o.Name.Name), text("b"), text("A"), number(-1), truth(false),
			text("x"),
			number(0), number(o.oid), number(0),
		}, array...)...)
	}
}

// procedureOf describes a function that is written in SQL.
func (c *Catalog) procedureOf(o *object) *procedure {
	const recordOID = 2249
	r := o.Entry.Routine
	p := &procedure{oid: o.oid, name: o.Name.Name, kind: "f", result: recordOID, own: o}
	p.traits = either(r.IsSet, function.Set, 0) | either(r.IsStrict, 0, function.SeesNulls)
	for _, param := range r.Params {
		oid, _ := c.typeNamed(param.Type) // The function depends on it.
		p.params = append(p.params, oid)
	}
	if len(r.Results) == 1 {
		p.result, _ = c.typeNamed(r.Results[0].Type)
	}
	return p
}

// parameters spells out some of a routine's.
func (c *Catalog) parameters(all []tabular.Parameter, withDefaults bool) string {
	spelled := make([]string, len(all))
	for i, p := range all {
		oid, _ := c.typeNamed(p.Type) // The function depends on it.
		spelled[i] = either(p.Name != "", types.QuoteName(p.Name)+" ", "") + c.typeName(oid, -1)
		if withDefaults && p.Default != "" {
			spelled[i] += " DEFAULT " + p.Default
		}
	}
	return strings.Join(spelled, ", ")
}

func (c *Catalog) resultOf(r *tabular.Routine) string {
	if r.IsSet && r.Results[0].Name != "" {
		return "TABLE(" + c.parameters(r.Results, false) + ")"
	}
	return either(r.IsSet, "SETOF ", "") + c.parameters([]tabular.Parameter{{Type: r.Results[0].Type}}, false)
}

func (c *Catalog) functionDefinition(o *object) string {
	r, tag := o.Entry.Routine, "$function$"
	for strings.Contains(r.Body+"$", tag) {
		tag = strings.Replace(tag, "n", "nx", 1)
	}
	traits := either(r.Volatility != "volatile", " "+strings.ToUpper(r.Volatility), "") +
		either(r.IsStrict, " STRICT", "")
	return fmt.Sprintf("CREATE OR REPLACE FUNCTION %s.%s(%s)\n RETURNS %s\n LANGUAGE sql\n%sAS %s%s%[6]s\n",
		types.QuoteName(o.Schema), types.QuoteName(o.Name.Name), c.parameters(r.Params, true), c.resultOf(r),
		either(traits != "", traits+"\n", ""), tag, r.Body)
}

// wrapperOID is the OID of the only foreign-data wrapper.
const wrapperOID = 3000

func init() {
	fill("pg_enum", "oid enumtypid enumsortorder enumlabel", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.ofKind(storage.Enum) {
			for i, label := range o.Entry.Labels {
				r.add(number(oidOf(o.ID()+label)), number(o.oid), types.FloatValue(float64(i+1)), text(label))
			}
		}
	})
	fill("pg_foreign_data_wrapper", "oid fdwname fdwowner fdwhandler fdwvalidator",
		func(_ context.Context, c *Catalog, r *rows) {
			if servers := c.ofKind(storage.Server); len(servers) > 0 {
				r.add(
					number(wrapperOID),
					text(servers[0].Entry.Link.Format),
					number(administratorOID),
					number(0),
					number(0),
				)
			}
		})
	fill("pg_foreign_server", "oid srvname srvowner srvfdw srvacl srvoptions",
		func(_ context.Context, c *Catalog, r *rows) {
			for _, o := range c.ofKind(storage.Server) {
				r.add(
					number(o.oid),
					text(o.Name.Name),
					c.ownerOf(o),
					number(wrapperOID),
					c.accessList(o.Relation),
					assignments(o.Entry.Link.Options),
				)
			}
		})
	// The options are secrets, which are shown to no one.
	fill("pg_user_mappings", "umid srvid srvname umuser usename", func(_ context.Context, c *Catalog, r *rows) {
		for _, o := range c.ofKind(storage.Server) {
			for _, id := range slices.Sorted(maps.Keys(o.Entry.Link.Mappings)) {
				if role := c.access.NameOf(id); role != "" {
					r.add(
						number(oidOf(o.ID()+id)), number(o.oid), text(o.Name.Name), number(c.roleOID(role)), text(role),
					)
				}
			}
		}
	})
}
