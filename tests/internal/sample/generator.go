package sample

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Query is a random query over the random tables. It has one right answer, and raises no error.
type Query struct {
	SQL string
	// Ordered is set if the order of its rows is part of that answer.
	Ordered bool
}

// generator writes one query. scope holds the aliases that an expression may use.
type generator struct {
	*rand.Rand
	aliases int
	scope   []string
	// The query aggregates if it is grouped, and then perhaps by several grouping sets.
	grouped, sets bool
}

// Generate returns the query for a seed.
func Generate(seed uint64) Query {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	g.grouped = g.IntN(2) == 0
	g.sets = g.grouped && g.IntN(2) == 0
	with := ""
	if g.IntN(4) == 0 {
		with = fmt.Sprintf(
			"with c as (select * from mid m where %s) ", g.within([]string{"m"}, func() string { return g.filter(0) }),
		)
	}
	large := g.IntN(12) == 0
	from := g.from(large, with != "")
	depth := 2
	if large { // PostgreSQL runs a correlated subquery once for each row
		depth = 0
	}
	where := ""
	if g.IntN(4) > 0 {
		where = " where " + g.filter(depth)
	}
	targets, rest := g.output(depth)
	selection := fmt.Sprintf("select %s%s from %s", g.pick("", "", "", "distinct "), strings.Join(targets, ", "), from)
	q := Query{SQL: with + selection + where + rest}
	if g.IntN(6) == 0 {
		q.SQL += g.pick(" union ", " intersect ", " except ") + g.pick("", "all ") + selection + " where " +
			g.filter(0) + rest
	}
	q.Ordered = g.IntN(2) == 0
	if q.Ordered {
		var keys []string
		for _, i := range g.Perm(len(targets)) {
			keys = append(keys, fmt.Sprint(i+1, g.pick("", " desc"), g.pick("", "", " nulls first", " nulls last")))
		}
		q.SQL += " order by " + strings.Join(keys, ", ") + g.pick("", "", " limit 7", " limit 3000 offset 5")
	}
	return q
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("t", g.aliases)
}

func (g *generator) within(scope []string, write func() string) string {
	defer func(outer []string) { g.scope = outer }(g.scope)
	g.scope = scope
	return write()
}

func (g *generator) column(names ...string) string {
	return g.pick(g.scope...) + "." + g.pick(names...)
}

func (g *generator) table(hasCTE bool) string {
	if hasCTE && g.IntN(2) == 0 {
		return "c"
	}
	return g.pick("mid", "few", "few", "few", "empty", "(select * from mid order by id desc limit 40)",
		"(select distinct on (k) * from mid order by k, id)", "(select * from mid where t)")
}

func (g *generator) from(large, hasCTE bool) string {
	g.scope = []string{g.alias()}
	from := g.table(hasCTE) + " " + g.scope[0]
	if large {
		from = "big " + g.scope[0]
	}
	for i := range g.IntN(3) {
		alias, table := g.alias(), g.table(hasCTE)
		own := "id" // a unique key, so that many rows do not become very many
		if !large && i == 0 {
			own = g.pick("id", "k", "b", "n")
		} else if large && g.IntN(2) == 0 {
			table = "big"
		}
		on := fmt.Sprintf("%s = %s.%s", g.column("id", "k", "b"), alias, own)
		g.scope = append(g.scope, alias)
		if g.IntN(3) == 0 {
			on += " and " + g.filter(0)
		}
		from += fmt.Sprintf(" %s join %s %s on %s", g.pick("inner", "inner", "left", "right", "full"), table, alias, on)
	}
	return from
}

func (g *generator) output(depth int) (targets []string, rest string) {
	if !g.grouped {
		for range 1 + g.IntN(3) {
			targets = append(targets, g.value(depth))
		}
		for range max(g.IntN(5)-2, 0) * min(depth, 1) { // PostgreSQL computes some frames anew for each row
			targets = append(targets, g.window())
		}
		return targets, ""
	}
	var keys []string
	for range g.IntN(3) {
		if key := g.value(0); !slices.Contains(targets, key) {
			targets, keys = append(targets, key), append(keys, fmt.Sprint(len(keys)+1))
		}
	}
	for range 1 + g.IntN(3) {
		targets = append(targets, g.aggregate())
	}
	// A join may make two keys equal, which is hidden for the reason that filter gives.
	if g.sets && len(keys) > 1 {
		targets[1] = "coalesce(" + targets[1] + ")"
	}
	if keys != nil {
		form := "%s"
		if g.sets {
			form = g.pick("rollup (%s)", "cube (%s)", "grouping sets (%s, ())")
		}
		rest = " group by " + fmt.Sprintf(form, strings.Join(keys, ", "))
	}
	return targets, rest + g.pick("", "", " having count(*) > 1")
}

func (g *generator) aggregate() string {
	call := g.pick("count(*)", "count("+g.value(0)+")", "count(distinct "+g.value(0)+")", "sum("+g.integer(0)+")",
		"sum("+g.pick("", "distinct ")+g.column("n", "w", "f")+")",
		g.pick("min(", "max(")+g.column("k", "n", "w", "f", "s", "u", "d")+")",
		"bool_or("+g.condition(0)+")")
	cast := ""
	if g.IntN(5) == 0 {
		call, cast = g.pick("sum(", "avg(", "stddev(", "var_pop(")+g.number(g.IntN(2))+")", "::text"
	}
	if g.IntN(6) == 0 {
		call += " filter (where " + g.condition(0) + ")"
	}
	return call + cast
}

// window writes a call whose result does not depend on the order of ties.
func (g *generator) window() string {
	partition := g.pick("", "partition by "+g.column("k", "s", "t"), "partition by "+g.integer(0))
	order := " order by " + g.column("k", "n", "f") + g.pick("", " desc", " nulls first")
	frame := fmt.Sprintf(" between %s and %s%s", g.pick(
		"unbounded preceding", "2 preceding", "current row",
	), g.pick("current row", "3 following", "unbounded following"),
		g.pick("", "", " exclude current row", " exclude group", " exclude ties"))
	call := g.pick(
		"count(*)", "sum("+g.column("k", "n", "w")+")", g.pick("min(", "max(")+g.column("k", "s", "d", "f")+")",
	)
	switch g.IntN(4) {
	case 0:
		call, frame = g.pick("rank()", "dense_rank()", "cume_dist()"), ""
	case 1: // only rows that are alike tie in all their tables' ids, and so the set of results is the same
		order += ", " + strings.Join(g.scope, ".id, ") + ".id"
		call = g.pick(
			call,
			"row_number()",
			"ntile(4)",
			g.pick("lag(", "lead(", "first_value(", "last_value(")+g.column("k", "s")+")",
		)
		frame = " rows" + frame
	default:
		frame = g.pick("", " range"+frame, " groups"+frame)
	}
	return fmt.Sprintf("%s over (%s%s%s)", call, partition, order, frame)
}

func (g *generator) value(depth int) string {
	switch g.IntN(8) {
	case 6:
		// Equal numerics may differ in scale, and either could stand for a group. The column keeps it from being
		// constant.
		return "(" + g.number(2) + " + 0 * " + g.column("id") + ")::text"
	case 7:
		return g.nested()
	case 0:
		return g.text()
	case 1:
		return g.column("n", "w", "f", "d", "t", "u")
	case 2:
		return "(" + g.condition(depth) + ")"
	case 3:
		return g.pick(
			g.column("n")+" * "+g.column("n", "w", "k"),
			g.column("n", "w")+" - "+g.column("n", "b"),
			g.column("d")+" + 40",
		)
	default:
		return g.integer(depth)
	}
}

// number writes a numeric of any size and scale.
func (g *generator) number(depth int) string {
	if depth == 0 {
		constant := fmt.Sprintf("%d.%de%d", g.IntN(1000), g.IntN(1000), g.IntN(90)-45)
		return g.pick(g.column("n", "w"), g.column("n", "w"), g.column("k", "b", "f")+"::numeric", constant)
	}
	x, y := g.number(depth-1), g.number(g.IntN(depth))
	return "(" + g.pick(
		x+g.pick(" + ", " - ", " * ")+y, x+g.pick(" / ", " % ")+"nullif("+y+", 0)", "coalesce("+x+", "+y+")",
		g.pick("sqrt", "ln", "log")+"(abs("+x+") + 0.5)",
		fmt.Sprintf("%s(%s, %d)", g.pick("round", "trunc"), x, g.IntN(30)-5),
		"power(abs("+g.column("n")+") + 1, "+g.pick("2", "-3", "0.5", "1.75")+")",
	) + ")"
}

func (g *generator) nested() string {
	pair := "array[" + g.column("k") + ", " + g.column("id") + "]"
	return g.pick(
		"array["+pair+", "+pair+"]", "(array["+pair+", "+pair+"])[2][1]", "(array["+pair+", "+pair+"])[:][2:]",
		"jsonb_build_object('a', "+pair+", 'b', "+g.column("s", "n")+")", "int8range(-9, abs("+g.column("b")+"))",
	)
}

func (g *generator) text() string {
	s := g.column("s", "s", "u")
	return g.pick(s, s, "coalesce("+s+", 'none')", "substr("+s+", 2, 5)", s+" || "+g.column("s"), "nullif("+s+", 'a')")
}

func (g *generator) integer(depth int) string {
	switch g.IntN(9) {
	case 0:
		return fmt.Sprintf("(%s %s %s)", g.column("k", "b"), g.pick("+", "-"), g.integer(0))
	case 1:
		return fmt.Sprintf("(%s %% %d)", g.column("id", "k"), 2+g.IntN(9))
	case 2:
		return fmt.Sprintf(
			"case when %s then %s else %s end", g.condition(0), g.column("k"), g.pick("null", "7", g.column("b")),
		)
	case 3:
		return fmt.Sprintf("coalesce(%s, %s)", g.column("k", "b"), g.column("id"))
	case 4, 5:
		if depth > 0 {
			return g.scalar(depth)
		}
	}
	return g.column("id", "k", "k", "b")
}

// subquery selects what target writes from a small table, perhaps correlated with any level above.
func (g *generator) subquery(depth int, target func(alias string) string, tail string) string {
	alias := g.alias()
	link := fmt.Sprintf(
		"%s.%s %s %s",
		alias,
		g.pick("k", "id", "b"),
		g.pick("=", "=", "=", "<", "is not distinct from"),
		g.column("k", "id", "b"),
	)
	where := g.within(append(slices.Clip(g.scope), alias, alias), func() string {
		return g.pick(
			link, link+" and "+g.condition(depth-1), link+" or "+alias+".t", alias+".t", alias+".k is not null",
		)
	})
	return fmt.Sprintf(
		"(select %s from %s %s where %s%s)",
		target(alias),
		g.pick("few", "few", "few", "empty"),
		alias,
		where,
		strings.ReplaceAll(tail, "$", alias),
	)
}

func (g *generator) scalar(depth int) string {
	if g.IntN(3) == 0 {
		return g.subquery(depth, func(alias string) string { return alias + ".k" }, " order by $.id desc limit 1")
	}
	return g.subquery(depth,
		func(alias string) string {
			return g.pick("count(*)", "count("+alias+".s) + 1", "max("+alias+".k)")
		}, g.pick("", "", " having count(*) > 1"))
}

// filter writes a condition of the main query. Under grouping sets it hides from PostgreSQL that
// a key may have only one value, which leads to the wrong answer that docs/differences.md describes.
func (g *generator) filter(depth int) string {
	if g.sets {
		return "(" + g.condition(depth) + ") is true"
	}
	return g.condition(depth)
}

func (g *generator) condition(depth int) string {
	compare := g.pick("=", "<>", "<", ">=")
	key := func(alias string) string { return alias + "." + g.pick("k", "id", "b") }
	switch n := g.IntN(14); {
	case n == 0:
		return fmt.Sprintf("(%s %s %s)", g.condition(depth), g.pick("and", "or"), g.condition(0))
	case n == 1:
		return "not (" + g.condition(depth) + ")"
	case n == 2:
		return g.column("k", "s", "f", "d") + g.pick(" is null", " is not null")
	case n == 3:
		return g.text() + g.pick(" like 'a%'", " not like '%a_e%'", " in ('a', 'Abc', 'none')", " > 'a'", " = ''")
	case n == 4:
		return g.column("k", "b", "n") +
			g.pick(" in (0, 1, 5)", " not in (0, 2)", " not in (1, null)", " between 1 and 9", " < 4.5")
	case n == 5:
		return g.pick(
			g.column("d")+" < '2024-04-10'", g.column("w")+" > "+g.column("n"), g.column("f")+" >= 3", g.column("t"),
		)
	case n < 9 || depth == 0:
		return fmt.Sprintf("%s %s %s", g.integer(depth), compare, g.pick(g.integer(0), fmt.Sprint(g.IntN(12))))
	case n < 11:
		return g.pick("exists ", "not exists ") + g.subquery(depth, key, g.pick("", "", " offset 1"))
	default:
		return g.integer(0) + g.pick(" in ", " not in ", " "+compare+" any ", " "+compare+" all ") +
			g.subquery(depth, key, g.pick("", "", " group by 1"))
	}
}
