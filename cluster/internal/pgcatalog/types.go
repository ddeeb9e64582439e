package pgcatalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// pseudoTypes holds, by OID, those that no value has but that clients look for.
var pseudoTypes = map[int64]string{
	705: "unknown", 2275: "cstring", 2276: "any", 2277: "anyarray", 2279: "trigger", 2281: "internal",
	2283: "anyelement",
}

var allTypes = sync.OnceValue(func() (all []types.Type) {
	for _, t := range types.All() {
		all = append(all, t)
		if arrayOID(t) != 0 {
			all = append(all, t.Array())
		}
	}
	return all
})

func arrayOID(t types.Type) uint32 { return either(t.Kind.IsArray(), 0, t.Array().OID()) }

func isByValue(t types.Type) bool { return t.WireSize() > 0 && t.WireSize() <= 8 }

func storageOf(t types.Type) types.Value {
	switch {
	case t.Kind == types.Numeric:
		return text("m")
	case t.WireSize() < 0 && t.Kind != types.Enum:
		return text("x")
	default:
		return text("p")
	}
}

func collationOf(t types.Type) types.Value {
	return number(either(t.Kind.Element().IsString(), defaultCollationOID, 0))
}

func categoryOf(t types.Type) string {
	switch k := t.Kind; {
	case k.IsArray():
		return "A"
	case k == types.Record || t.Alias == types.Void:
		return "P"
	case k.IsNumber():
		return "N"
	case k.IsString():
		return "S"
	case k.IsInstant() || k == types.Time || k == types.TimeTZ:
		return "D"
	case k.IsBits():
		return "V"
	case k.IsRange():
		return "R"
	case k == types.Inet || k == types.CIDR:
		return "I"
	default:
		return cmp.Or(map[types.Kind]string{types.Bool: "B", types.Interval: "T"}[k], "U")
	}
}

var conversions = []string{"in", "out", "recv", "send"}

// converter names a function that reads or writes a type. Clients tell arrays by these names, and Arrow's driver every
// type.
func converter(t types.Type, conversion string) string {
	switch {
	case t.Kind.IsArray() && !t.Alias.IsVector():
		return "array_" + conversion
	case slices.Contains(underscored, t.Short()):
		return t.Short() + "_" + conversion
	default:
		return t.Short() + conversion
	}
}

var underscored = strings.Fields(
	"numeric date time timestamp timestamptz interval uuid json jsonb jsonpath record inet void pg_node_tree",
)

func fillTypes(_ context.Context, c *Catalog, r *rows) {
	builtIn := []types.Value{number(catalogOID), number(administratorOID)}
	defer addEnums(c, r)
	for _, t := range allTypes() {
		row := []types.Value{
			number(t.OID()),
			text(t.Short()),
			text(either(categoryOf(t) == "P", "p", "b")),
			text(categoryOf(t)),
			number(t.WireSize()),
			truth(isByValue(t)),
			storageOf(t), collationOf(t), number(either(t.Kind.IsArray(), t.Element().OID(), 0)), number(arrayOID(t)),
		}
		for _, conversion := range conversions {
			row = append(row, number(procedures().byName[converter(t, conversion)].oid))
		}
		r.add(append(row, builtIn...)...)
	}
	for _, oid := range slices.Sorted(maps.Keys(pseudoTypes)) {
		row := []types.Value{
			number(oid), text(pseudoTypes[oid]), text("p"), text("P"), number(-1), truth(false), text("p"),
		}
		r.add(slices.Concat(row, make([]types.Value, 7), builtIn)...)
	}
}

// fillCasts leaves out those to and from text that every type has, as PostgreSQL does.
func fillCasts(_ context.Context, _ *Catalog, r *rows) {
	oid := 10_000 // pg_dump takes one below 16384 for built in.
	kinds := slices.DeleteFunc(slices.Clone(types.Kinds()), func(k types.Kind) bool {
		return k == types.Enum || k.IsNano()
	})
	for _, from := range kinds {
		for _, to := range kinds {
			_, exists := function.Cast(types.Of(from), types.Of(to), types.Standard)
			if exists && from != to && from.IsString() == to.IsString() {
				ease := vector.Bit(function.Assignable(from, to)) + vector.Bit(types.Implicit(from, to))
				oid++
				r.add(number(oid), number(from.OID()), number(to.OID()), text("eai"[ease:][:1]))
			}
		}
	}
}

// typeName writes a type as format_type does. A negative modifier is none.
func typeName(oid int64, modifier int32) string {
	t, known := types.ByOID(uint32(oid))
	switch {
	case pseudoTypes[oid] != "":
		return types.QuoteName(pseudoTypes[oid])
	case oid == 0:
		return "-"
	case !known:
		return "???"
	}
	t, _ = t.WithModifier(modifier)
	return t.String()
}

func init() {
	fill("pg_type",
		"oid typname typtype typcategory typlen typbyval typstorage typcollation typelem typarray typinput "+
			"typoutput typreceive typsend "+
			"typnamespace typowner", fillTypes)
	fill("pg_cast", "oid castsource casttarget castcontext", fillCasts)

	with(function.SeesNulls, define("format_type(oid, int4) text", func(c call) (types.Value, error) {
		if c.values[1].Null {
			c.values[1] = number(-1)
		}
		return types.Value{Str: c.typeName(c.values[0].Int(), int32(c.values[1].Int())), Null: c.values[0].Null}, nil
	}))
	for _, kind := range []string{"type", "function"} {
		define("pg_"+kind+"_is_visible(oid) bool", func(c call) (types.Value, error) {
			o := cmp.Or(c.byOID[c.values[0].Int()], c.entryAt(storage.Enum, c.values[0].Int()-arrayOffset))
			return truth(o == nil || slices.Contains(c.path, o.Schema)), nil
		})
	}
	// All of which are in pg_catalog.
	for _, kind := range []string{
		"operator", "opclass", "opfamily", "ts_config", "ts_dict", "ts_parser", "ts_template", "collation",
		"conversion", "statistics_obj",
	} {
		define("pg_"+kind+"_is_visible(oid) bool", constant(truth(true)))
	}
	function.SetColumns["pg_options_to_table"] = []function.ColumnOfSet{
		{Name: "option_name", Type: typeNamed("text")}, {Name: "option_value", Type: typeNamed("text")},
	}
	define("pg_options_to_table(text[]) setof record", func(c call) (types.Value, error) {
		var all [][]types.Value
		for option := range types.Elements(typeNamed("text"), c.values[0]) {
			name, value, hasValue := strings.Cut(option.Str, "=")
			all = append(all, []types.Value{text(name), {Str: value, Null: !hasValue}})
		}
		return records("pg_options_to_table", all), nil
	})
	function.SetColumns["pg_get_keywords"] = []function.ColumnOfSet{
		{Name: "word", Type: typeNamed("text")}, {Name: "catcode", Type: typeNamed("text")},
	}
	define("pg_get_keywords() setof record", func(call) (types.Value, error) {
		var all [][]types.Value
		for _, word := range slices.Sorted(maps.Keys(parser.Keywords())) {
			all = append(all, []types.Value{text(word), text(parser.Keywords()[word])})
		}
		return records("pg_get_keywords", all), nil
	})
}
