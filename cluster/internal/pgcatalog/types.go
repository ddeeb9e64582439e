package pgcatalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
)

// This file describes types and functions.

// pseudoTypes holds, by OID, those that no value has but that clients look for.
var pseudoTypes = map[int64]string{705: "unknown", 2275: "cstring", 2276: "any", 2277: "anyarray", 2279: "trigger", 2281: "internal", 2283: "anyelement"}

var allTypes = sync.OnceValue(func() (all []types.Type) {
	for _, t := range types.All() {
		if all = append(all, t); arrayOID(t) != 0 {
			all = append(all, t.Array())
		}
	}
	return all
})

func arrayOID(t types.Type) uint32 { return t.Array().OID() * uint32(vector.Bit(!t.Kind.IsArray())) }

func isByValue(t types.Type) bool { return t.WireSize() > 0 && t.WireSize() <= 8 }

func storageOf(t types.Type) types.Value {
	switch {
	case t.Kind == types.Numeric:
		return text("m")
	case t.WireSize() < 0:
		return text("x")
	default:
		return text("p")
	}
}

func collationOf(t types.Type) types.Value {
	return number(defaultCollationOID * vector.Bit(t.Kind.Element().IsString()))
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
	case k.IsInstant() || k == types.Time:
		return "D"
	default:
		return cmp.Or(map[types.Kind]string{types.Bool: "B", types.Interval: "T"}[k], "U")
	}
}

var conversions = []string{"in", "out", "recv", "send"}

// converter names a function that reads or writes a type. Clients tell arrays by these names.
func converter(t types.Type, conversion string) string {
	if t.Kind.IsArray() && !t.Alias.IsVector() {
		return "array_" + conversion
	}
	return t.Short() + conversion
}

func fillTypes(_ context.Context, _ *Catalog, r *rows) {
	for _, t := range allTypes() {
		row := []types.Value{
			number(t.OID()), text(t.Short()), text("bp"[vector.Bit(categoryOf(t) == "P"):][:1]), text(categoryOf(t)), number(t.WireSize()), truth(isByValue(t)),
			storageOf(t), collationOf(t), number(t.Element().OID() * uint32(vector.Bit(t.Kind.IsArray()))), number(arrayOID(t)),
		}
		for _, conversion := range conversions {
			row = append(row, number(procedures().byName[converter(t, conversion)].oid))
		}
		r.add(row...)
	}
	for _, oid := range slices.Sorted(maps.Keys(pseudoTypes)) {
		r.add(append([]types.Value{number(oid), text(pseudoTypes[oid]), text("p"), text("P"), number(-1), truth(false), text("p")}, make([]types.Value, 7)...)...)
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

// procedure is a row of pg_proc.
type procedure struct {
	oid        int64
	name, kind string
	params     []int64
	result     int64
	traits     function.Trait
}

func (p *procedure) arguments() string {
	names := make([]string, len(p.params))
	for i, oid := range p.params {
		names[i] = typeName(oid, -1)
	}
	if p.traits&function.Variadic != 0 && len(names) > 0 {
		names[len(names)-1] = "VARIADIC " + names[len(names)-1]
	}
	return strings.Join(names, ", ")
}

type procedureList struct {
	all    []*procedure
	byOID  map[int64]*procedure
	byName map[string]*procedure
}

func (l *procedureList) add(p *procedure) {
	if p.oid = oidOf(fmt.Sprint(p.name, p.params, p.kind)); l.byOID[p.oid] == nil {
		l.all, l.byOID[p.oid], l.byName[p.name] = append(l.all, p), p, p
	}
}

func kindOID(k types.Kind) int64 {
	if oid, ok := map[types.Kind]int64{function.Any: 2276, function.Array: 2277, function.Element: 2283}[k]; ok {
		return oid
	}
	return int64(k.OID())
}

var procedures = sync.OnceValue(func() *procedureList {
	l := &procedureList{byOID: map[int64]*procedure{}, byName: map[string]*procedure{}}
	for _, e := range function.Entries() {
		p := &procedure{name: e.Name, kind: cmp.Or(map[string]string{function.Aggregates: "a", function.Windows: "w"}[e.Section], "f"), result: kindOID(e.Returns), traits: e.Traits}
		for _, k := range e.Params {
			p.params = append(p.params, kindOID(k))
		}
		if e.Section != function.Operators {
			l.add(p)
		}
	}
	for _, o := range callable() {
		p := &procedure{name: o.name, kind: "f", result: int64(o.result.OID()), traits: o.traits}
		for _, t := range o.params {
			p.params = append(p.params, int64(t.OID()))
		}
		l.add(p)
	}
	const internal = 2281
	for _, t := range allTypes() {
		for _, conversion := range conversions {
			l.add(&procedure{name: converter(t, conversion), kind: "f", params: []int64{internal}, result: internal})
		}
	}
	return l
})

// callable lists the overloads that SQL can name, by name.
func callable() (all []*overload) {
	for _, name := range slices.Sorted(maps.Keys(overloads)) {
		if !strings.Contains(name, " ") {
			all = append(all, overloads[name]...)
		}
	}
	return all
}

func fillProcedures(_ context.Context, _ *Catalog, r *rows) {
	for _, p := range procedures().all {
		var params []byte
		for _, oid := range p.params {
			params = types.AppendElement(params, types.OID.Type(), number(oid))
		}
		has := func(t function.Trait) bool { return p.traits&t != 0 }
		r.add(number(p.oid), text(p.name), text(p.name), text(p.kind), number(len(p.params)), text(string(params)), number(p.result),
			truth(has(function.Set)), truth(!has(function.SeesNulls)), text("sv"[vector.Bit(has(function.Volatile)):][:1]))
	}
}

func onProcedure(f func(*procedure) types.Value) body {
	return func(c call) (types.Value, error) {
		if p := procedures().byOID[c.values[0].Int()]; p != nil {
			return f(p), nil
		}
		return types.Null, nil
	}
}

func init() {
	fill("pg_type", "oid typname typtype typcategory typlen typbyval typstorage typcollation typelem typarray typinput typoutput typreceive typsend", fillTypes)
	fill("pg_proc", "oid proname prosrc prokind pronargs proargtypes prorettype proretset proisstrict provolatile", fillProcedures)

	with(function.SeesNulls, define("format_type(oid, int4) text", func(c call) (types.Value, error) {
		if c.values[1].Null {
			c.values[1] = number(-1)
		}
		return types.Value{Str: typeName(c.values[0].Int(), int32(c.values[1].Int())), Null: c.values[0].Null}, nil
	}))
	for _, kind := range []string{"type", "function", "collation", "conversion", "statistics_obj"} { // all of which are in pg_catalog
		define("pg_"+kind+"_is_visible(oid) bool", constant(truth(true)))
	}
	arguments := onProcedure(func(p *procedure) types.Value { return text(p.arguments()) })
	define("pg_get_function_arguments(oid) text", arguments)
	define("pg_get_function_identity_arguments(oid) text", arguments)
	define("pg_get_function_result(oid) text", onProcedure(func(p *procedure) types.Value {
		return text(strings.Repeat("SETOF ", vector.Bit(p.traits&function.Set != 0)) + typeName(p.result, -1))
	}))

	function.SetColumns["pg_get_keywords"] = []function.ColumnOfSet{{Name: "word", Kind: types.Text}, {Name: "catcode", Kind: types.Text}}
	define("pg_get_keywords() setof record", func(call) (types.Value, error) {
		var all [][]types.Value
		for _, word := range slices.Sorted(maps.Keys(parser.Keywords())) {
			all = append(all, []types.Value{text(word), text(parser.Keywords()[word])})
		}
		return records("pg_get_keywords", all), nil
	})
}
