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
)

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

func (p *procedure) returns() string {
	return either(p.traits&function.Set != 0, "SETOF ", "") + typeName(p.result, -1)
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
			truth(has(function.Set)), truth(!has(function.SeesNulls)), text(either(has(function.Volatile), "v", "s")))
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

func fillAggregates(_ context.Context, _ *Catalog, r *rows) {
	for _, p := range procedures().all {
		if p.kind == "a" {
			r.add(number(p.oid))
		}
	}
}

func fillOperators(_ context.Context, _ *Catalog, r *rows) {
	for _, e := range function.Entries() {
		if e.Section != function.Operators {
			continue
		}
		kind, left := "l", int64(0)
		if len(e.Params) > 1 {
			kind, left = "b", kindOID(e.Params[0])
		}
		right := kindOID(e.Params[len(e.Params)-1])
		r.add(number(oidOf(fmt.Sprint(left, e.Name, right))), text(e.Name), text(kind), number(left), number(right), number(kindOID(e.Returns)))
	}
}

func init() {
	fill("pg_proc", "oid proname prosrc prokind pronargs proargtypes prorettype proretset proisstrict provolatile", fillProcedures)
	fill("pg_aggregate", "aggfnoid", fillAggregates)
	fill("pg_operator", "oid oprname oprkind oprleft oprright oprresult", fillOperators)

	arguments := onProcedure(func(p *procedure) types.Value { return text(p.arguments()) })
	define("pg_get_function_arguments(oid) text", arguments)
	define("pg_get_function_identity_arguments(oid) text", arguments)
	define("pg_get_function_result(oid) text", onProcedure(func(p *procedure) types.Value { return text(p.returns()) }))
	define("pg_get_functiondef(oid) text", onProcedure(func(p *procedure) types.Value {
		return text(fmt.Sprintf("CREATE OR REPLACE FUNCTION pg_catalog.%s(%s)\n RETURNS %s\n LANGUAGE internal\nAS $function$%[1]s$function$\n", p.name, p.arguments(), p.returns()))
	}))
}
