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
	"github.com/zarrowdb/zarrow/storage"
)

// procedure is a row of pg_proc.
type procedure struct {
	oid        int64
	name, kind string
	params     []int64
	result     int64
	traits     function.Trait
	// own is set for one that is written in SQL.
	own *object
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
	p.oid = oidOf(fmt.Sprint(p.name, p.params, p.kind))
	if l.byOID[p.oid] == nil {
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
		if slices.Contains(e.Params, types.Enum) {
			continue
		}
		p := &procedure{
			name:   e.Name,
			kind:   cmp.Or(map[string]string{function.Aggregates: "a", function.Windows: "w"}[e.Section], "f"),
			result: kindOID(e.Returns),
			traits: e.Traits,
		}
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
			params := []int64{internal}
			if name := converter(t, conversion); name == "array_in" { // Rails finds it by these.
				params = typeOIDs("cstring, oid, int4")
			}
			l.add(&procedure{name: converter(t, conversion), kind: "f", params: params, result: internal})
		}
	}
	return l
})

// callable lists the overloads that SQL can name, by name.
func callable() (all []*overload) {
	for _, name := range slices.Sorted(maps.Keys(overloads)) {
		if !strings.ContainsAny(name, " .") {
			all = append(all, overloads[name]...)
		}
	}
	return all
}

// procedures lists those that are built in, and then the catalog's.
func (c *Catalog) procedures() []*procedure {
	all := slices.Clip(procedures().all)
	for _, o := range c.ofKind(storage.Function) {
		all = append(all, c.procedureOf(o))
	}
	return all
}

// procedureAt returns nil if no function has the OID.
func (c *Catalog) procedureAt(oid int64) *procedure {
	if o := c.entryAt(storage.Function, oid); o != nil {
		return c.procedureOf(o)
	}
	return procedures().byOID[oid]
}

func fillProcedures(_ context.Context, c *Catalog, r *rows) {
	for _, p := range c.procedures() {
		var params []byte
		for _, oid := range p.params {
			params = types.AppendElement(params, types.OID.Type(), number(oid))
		}
		has := func(t function.Trait) bool { return p.traits&t != 0 }
		source, volatility, names := p.name, either(has(function.Volatile), "v", "s"), []string(nil)
		schema, owner, language := int64(catalogOID), number(administratorOID), internalLanguageOID
		if o := p.own; o != nil {
			source, volatility = o.Entry.Routine.Body, o.Entry.Routine.Volatility[:1]
			schema, owner, language = c.schema(o.Schema).oid, c.ownerOf(o), sqlLanguageOID
			for _, param := range o.Entry.Routine.Params {
				names = append(names, param.Name)
			}
		}
		r.add(number(p.oid), text(p.name), text(source), text(p.kind), number(len(p.params)), text(string(params)),
			number(p.result),
			truth(has(function.Set)), truth(!has(function.SeesNulls)), text(volatility), number(schema), owner,
			number(language), list(names),
			types.FloatValue(either(p.own != nil, 100.0, 1)), text(either(p.own != nil, "u", "s")))
	}
}

// onProcedure shows a function that is built in by one function, and one that is written in SQL by another.
func onProcedure(builtIn func(*procedure) string, own func(*Catalog, *object) string) body {
	return func(c call) (types.Value, error) {
		switch p := c.procedureAt(c.values[0].Int()); {
		case p == nil:
			return types.Null, nil
		case p.own != nil:
			return text(own(c.Catalog, p.own)), nil
		default:
			return text(builtIn(p)), nil
		}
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
		if e.Section != function.Operators || slices.Contains(e.Params, types.Enum) {
			continue
		}
		kind, left := "l", int64(0)
		if len(e.Params) > 1 {
			kind, left = "b", kindOID(e.Params[0])
		}
		right := kindOID(e.Params[len(e.Params)-1])
		r.add(
			number(oidOf(fmt.Sprint(left, e.Name, right))),
			text(e.Name),
			text(kind),
			number(left),
			number(right),
			number(kindOID(e.Returns)),
		)
	}
}

func init() {
	fill("pg_proc", "oid proname prosrc prokind pronargs proargtypes prorettype proretset proisstrict provolatile "+
		"pronamespace proowner prolang proargnames procost proparallel", fillProcedures)
	fill("pg_aggregate", "aggfnoid", fillAggregates)
	fill("pg_operator", "oid oprname oprkind oprleft oprright oprresult", fillOperators)

	for name, withDefaults := range map[string]bool{
		"pg_get_function_arguments": true, "pg_get_function_identity_arguments": false,
	} {
		define(name+"(oid) text", onProcedure((*procedure).arguments, func(c *Catalog, o *object) string {
			return c.parameters(o.Entry.Routine.Params, withDefaults)
		}))
	}
	define("pg_get_function_result(oid) text", onProcedure((*procedure).returns, func(c *Catalog, o *object) string {
		return c.resultOf(o.Entry.Routine)
	}))
	define("pg_get_functiondef(oid) text", onProcedure(func(p *procedure) string {
		const form = "CREATE OR REPLACE FUNCTION pg_catalog.%s(%s)\n RETURNS %s\n LANGUAGE internal\nAS " +
			"$function$%[1]s$function$\n"
		return fmt.Sprintf(form, p.name, p.arguments(), p.returns())
	}, (*Catalog).functionDefinition))
}
