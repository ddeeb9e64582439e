package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// This file makes functions of DuckDB, Spark and Trino out of PostgreSQL's. Where they differ, it follows DuckDB.

// portedAggregates gives the number of each one's arguments.
var portedAggregates = map[string]int{
	"median": 1, "count_if": 1, "arg_max": 2, "max_by": 2, "arg_min": 2, "min_by": 2,
	"quantile_cont": 2, "quantile_disc": 2, "approx_percentile": 2, "percentile_approx": 2, "approx_quantile": 2,
}

func isAggregate(name string) bool { return function.IsAggregate(name) || portedAggregates[name] > 0 }

func (b *binder) portedAggregate(add adder, a aggregation) *plan.Expr {
	if len(a.args) != portedAggregates[a.name] || a.withinGroup {
		failNoFunction(a.pos, a.name, a.args)
	} else if a.distinct {
		refuse(a.pos, "DISTINCT in %s", a.name)
	}
	value := a.args[0]
	switch a.name {
	case "count_if":
		a.filter = plan.And(cmp.Or(a.filter, plan.True), b.coerce(value, plan.Boolean, a.pos))
		return b.aggregateOf(add, a.of(function.Count, plan.True))
	case "arg_max", "max_by":
		return b.valueAtExtreme(add, a, function.GreatestRecord)
	case "arg_min", "min_by":
		return b.valueAtExtreme(add, a, function.LeastRecord)
	case "median":
		a = a.of("percentile_cont", plan.Const(types.Of(types.Float8), types.FloatValue(0.5)))
	case "quantile_cont":
		a = a.of("percentile_cont", a.args[1])
	default: // The exact percentile serves for an approximate one.
		a = a.of("percentile_disc", a.args[1])
	}
	if a.grouping == nil {
		refuse(a.pos, "a percentile as a window function")
	}
	a.order, a.withinGroup = []sortKey{{expr: b.typed(value)}}, true
	return b.aggregateOf(add, a)
}

// valueAtExtreme keeps the extreme of pairs of a key and a value, of which neither is NULL.
func (b *binder) valueAtExtreme(add adder, a aggregation, extreme string) *plan.Expr {
	value, key := b.typed(a.args[0]), b.typed(a.args[1])
	isKnown := plan.Predicate(function.Not, plan.Or(logical.IsNull(value), logical.IsNull(key)))
	a.filter = plan.And(cmp.Or(a.filter, plan.True), isKnown)
	pair := a.accumulate(add, extreme, types.Of(types.Record), b.row(nil, []*plan.Expr{key, value}))
	return &plan.Expr{Op: plan.OpCall, Type: value.Type, Func: function.Field, Args: []*plan.Expr{pair, bigint(1)}}
}

// ignoringNulls restates a window function as an aggregate, since those pass over NULLs, and the frame that it needs.
func ignoringNulls(call *ast.Call, w ast.Window) (*ast.Call, *ast.Window) {
	name := map[string]string{
		"first_value": function.AnyValue, "lead": function.AnyValue, "last_value": function.LastValue,
		"lag": function.LastValue,
	}[call.Name]
	if name == "" || len(call.Args) != 1 {
		refuse(call.Pos(), "IGNORE NULLS, except in first_value, last_value, lag and lead of one argument,")
	}
	one := &ast.Literal{Kind: ast.Number, Text: "1"}
	switch call.Name {
	case "lag":
		w.Frame = &ast.Frame{
			Unit: "rows", Start: ast.Edge{Unbounded: true}, End: ast.Edge{Offset: one, Preceding: true},
		}
	case "lead":
		w.Frame = &ast.Frame{Unit: "rows", Start: ast.Edge{Offset: one}, End: ast.Edge{Unbounded: true}}
	}
	return ast.Function(call.At, name, call.Args...), &w
}

func (b *binder) tryCast(operand *plan.Expr, to types.Type, pos sqlerr.Pos) *plan.Expr {
	operand = b.typed(operand)
	plain := b.convert(&plan.Expr{Op: plan.OpSubject, Type: operand.Type}, to, pos)
	if !plain.MayFail() {
		return b.convert(operand, to, pos)
	}
	if _, ok := function.Cast(operand.Type, plain.Type, types.Standard); !ok {
		refuse(pos, "try_cast from %s to %s", operand.Type.Kind, to.Kind)
	}
	args := []*plan.Expr{operand}
	return logical.Simplify(&plan.Expr{
		Op: plan.OpCall, Type: plain.Type, Func: function.TryCast, Args: args, Locale: b.localeName,
	})
}

// portedCall binds a scalar function that PostgreSQL lacks, or returns nil.
func (b *binder) portedCall(name string, pos sqlerr.Pos, args []*plan.Expr) *plan.Expr {
	named := func(count int, names ...string) bool { return len(args) == count && slices.Contains(names, name) }
	switch {
	case named(2, "ifnull", "nvl"):
		return logical.Coalesce(b.unify(strings.ToUpper(name), pos, args)...)
	case named(3, "if", "iff"):
		results := b.unify(strings.ToUpper(name), pos, args[1:])
		return logical.Choose(b.coerce(args[0], plan.Boolean, pos), results[0], results[1])
	case named(2, "round") && args[0].Type.Kind.IsFloat(): // Its text has the fewest digits that tell it apart.
		digits := b.convert(b.coerce(args[0], textType, pos), numberType, pos)
		return b.coerce(b.operator(name, pos, digits, args[1]), args[0].Type, pos)
	case named(3, "date_diff", "datediff"):
		return b.dateDiff(pos, args[0], args[1], args[2])
	case named(2, "regexp_extract"):
		return b.portedCall(name, pos, append(args, integer(0)))
	case named(3, "regexp_extract"):
		return b.operator(function.RegexpExtract, pos, args...)
	case named(1, "year", "quarter", "month", "day", "hour", "minute"):
		return b.coerce(b.operator("extract", pos, text(name), args[0]), types.Of(types.Int8), pos)
	default:
		return nil
	}
}

// dateDiff counts the boundaries of a unit that lie between two moments.
func (b *binder) dateDiff(pos sqlerr.Pos, unit, start, end *plan.Expr) *plan.Expr {
	months := map[string]int64{"year": 12, "quarter": 3, "month": 1}
	seconds := map[string]int64{"day": 24 * 60 * 60, "hour": 60 * 60, "minute": 60, "second": 1}
	name := strings.TrimSuffix(strings.ToLower(unit.Value.Str), "s")
	if isVariable(unit) || months[name]+seconds[name] == 0 {
		refuse(pos, "date_diff in any unit but a constant year, quarter, month, day, hour, minute or second")
	}
	ordinal := func(moment *plan.Expr) *plan.Expr {
		if moment.Type.Kind != types.Timestamptz || months[name] > 0 || name == "day" {
			moment = b.coerce(moment, types.Of(types.Timestamp), pos)
		}
		moment, bind := subject(b.operator("date_trunc", pos, text(name), moment), 2)
		part := func(field string) *plan.Expr {
			return b.coerce(b.operator("extract", pos, text(field), moment), types.Of(types.Int8), pos)
		}
		if months[name] == 0 {
			return bind(part("epoch"))
		}
		return bind(b.operator("+", pos, b.operator("*", pos, part("year"), bigint(months["year"])), part("month")))
	}
	return b.operator("/", pos, b.operator("-", pos, ordinal(end), ordinal(start)), bigint(months[name]+seconds[name]))
}

// equivalents gives what to write for functions of other engines that are not ported.
var equivalents = map[string]string{
	"explode": "unnest", "collect_list": "array_agg", "list": "array_agg", "collect_set": "array_agg(DISTINCT …)",
	"group_concat": "string_agg", "listagg": "string_agg", "size": "cardinality", "len": "length", "instr": "strpos",
	"split": "string_to_array", "strftime": "to_char", "date_format": "to_char", "strptime": "to_timestamp",
	"from_unixtime":   "to_timestamp",
	"json_extract":    "jsonb_path_query_first",
	"get_json_object": "jsonb_path_query_first",
	"approx_distinct": "approx_count_distinct", "arbitrary": "any_value", "rand": "random", "uuid": "gen_random_uuid",
}
