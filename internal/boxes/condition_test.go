package boxes

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// samples has values of each type that are awkward for some operation. Each is a column of both sides.
var samples = [][2]string{
	{"int4", "0,1,-1,2,3,7,-12,90,100003"},
	{"int8", "0,1,-3,9007199254740993,9007199254740992,-9007199254740995,86400"},
	{"float8", "0,-0,0.1,0.5,-0.5,1,-1,1.5,2,-2.5,3.141592653589793,90,1e-20,1e15,NaN,inf,-inf"},
	{"float8", "0.71,0.7100001,0.72,-1.5707963267948966,1.5707963267948966,6.283185307179586,45,180,1e7"},
	{"real", "0,0.1,1,-1.5,16777217,3.3,NaN"},
	{"numeric", "0,1,2,-3,0.5,0.001,1.0000000000000000001,100000000000000000001,100000000000000000000,NaN"},
	{"numeric(9,2)", "0,0.05,0.15,-0.25,1.5,99.99"},
	{"date", "2020-01-31,2020-02-29,2021-02-28,2021-03-01,1900-03-01,infinity"},
	{"timestamp", "2020-02-01,2020-01-31 23:59:59.999999,2020-02-29,2021-02-28 12:00," +
		"2021-03-27 23:00,2021-03-28 12:00,2019-03-01,1850-07-31,-infinity"},
	{"timestamptz", "2021-03-13 12:00Z,2021-03-14 12:00Z,2020-03-14 12:00Z,2021-11-07 06:00Z,1883-01-01Z"},
	{"interval", "0,1 mon,-1 day,30 days,1 mon -30 days,25 hours,100 years,0.000001 s"},
	{"time", "00:00,12:30,24:00"},
	{"bool", "t,f"},
}

// expressions makes random ones over the columns of both sides, and computes them a value at a time.
type expressions struct {
	*testing.T
	random *rand.Rand
	join   *plan.Join
	// The left side's columns come first. values has those of each.
	columns []*plan.Expr
	values  [][]types.Value
	locale  string
}

func newExpressions(t *testing.T) *expressions {
	zone, err := types.LoadZone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	g := &expressions{T: t, random: rand.New(rand.NewPCG(1, 2)), locale: types.Locale{Zone: zone}.Name()}
	var sides [2]plan.Read
	for id, sample := range slices.Concat(samples, samples) {
		typ, values := g.parseType(sample[0]), []types.Value{types.Null}
		for text := range strings.SplitSeq(sample[1], ",") {
			value, err := types.Parse(typ, text)
			if err != nil {
				t.Fatal(err)
			}
			values = append(values, value)
		}
		g.columns, g.values = append(g.columns, plan.Column(plan.ColID(id), typ)), append(g.values, values)
		sides[id/len(samples)].Cols = append(sides[id/len(samples)].Cols, plan.ColID(id))
	}
	g.join = &plan.Join{Left: &sides[0], Right: &sides[1]}
	return g
}

func (g *expressions) parseType(name string) types.Type {
	typ, err := types.ParseType(name)
	if err != nil {
		g.Fatal(err)
	}
	return typ
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// call returns nil if there is no such function for exactly those types.
func (g *expressions) call(name string, args ...*plan.Expr) *plan.Expr {
	f := function.FindScalar(name, plan.Describe(args))
	for i := 0; f != nil && i < len(args); i++ {
		isAlike := f.Param(i) == args[i].Type.Kind
		if f.Param(i) == function.Any || f.Param(i) == function.Element {
			isAlike = args[i].Type == args[0].Type
		}
		if !isAlike || (args[i].Type.Kind == args[0].Type.Kind && args[i].Type != args[0].Type) {
			return nil
		}
	}
	if f == nil {
		return nil
	}
	result, err := f.Result(plan.Describe(args))
	if err != nil {
		return nil
	}
	return &plan.Expr{Op: plan.OpCall, Type: result, Func: name, Args: args, Locale: g.locale}
}

var (
	ofOne   = append(slices.Sorted(maps.Keys(ofOneNumber)), function.Not, function.IsNull, "justify_interval")
	ofField = []string{"extract", "date_part", "date_trunc"}
	ofTwo   = slices.Concat(
		slices.Sorted(maps.Keys(ofTwoNumbers)), slices.Sorted(maps.Keys(function.Comparisons)),
		[]string{"greatest", "least", "age", "age", "-", "-", "-", "+", "+"},
	)
)

func (g *expressions) field() *plan.Expr {
	name := pick(g.random, []string{"epoch", "days", "hour", "minute", "Year", "month"})
	return plan.Const(types.Of(types.Text), types.TextValue(name))
}

// over returns an expression of one or two others, or nil.
func (g *expressions) over(a, b *plan.Expr) *plan.Expr {
	switch g.random.IntN(6) {
	case 0:
		return g.call(pick(g.random, ofOne), a)
	case 1:
		return g.call(pick(g.random, ofField), g.field(), a)
	case 2:
		to := pick(g.random, g.columns).Type
		if _, ok := function.Cast(a.Type, to, types.Locale{}); !ok {
			return nil
		}
		return &plan.Expr{Op: plan.OpCast, Type: to, Args: []*plan.Expr{a}, Locale: g.locale}
	default:
		return g.call(pick(g.random, ofTwo), a, b)
	}
}

func compute(e *plan.Expr, row []types.Value) (_ types.Value, err error) {
	switch e.Op {
	case plan.OpColumn:
		return row[e.Col], nil
	case plan.OpConst:
		return e.Value, nil
	default:
	}
	known := e.MapArgs(func(arg *plan.Expr) *plan.Expr {
		value, failure := compute(arg, row)
		err = cmp.Or(err, failure)
		return plan.Const(arg.Type, value)
	})
	if err != nil {
		return types.Null, err
	}
	return known.Fold()
}

func measured(o operand, row []types.Value) (interval, error) {
	value, err := compute(o.computed(), row)
	if err != nil {
		return anything, err
	}
	v := vector.New(o.computed().Type)
	v.AppendValue(value)
	return o.measure(v, 0), nil
}

// check computes an expression on a box of a few rows, and then on each of them. It counts the finite results.
func (g *expressions) check(e *plan.Expr) (finite int) {
	c := &Condition{join: g.join}
	bound := c.compile(e)
	if bound == nil {
		return 0
	}
	rows := make([][]types.Value, 1+g.random.IntN(3))
	for i := range rows {
		for column, values := range g.values {
			rows[i] = append(rows[i], pick(g.random, values))
			if column < len(samples) {
				rows[i][column] = rows[0][column]
			}
		}
	}
	boxOf := func(operands []operand) (box []interval) {
		for i, o := range operands {
			box = append(box, nothing)
			for _, row := range rows {
				value, _ := measured(o, row)
				box[i] = hull(box[i], value)
			}
		}
		return box
	}
	got := bound(&operands{left: boxOf(c.left), right: boxOf(c.right)})
	for _, row := range rows {
		want, err := measured(operand{expr: e}, row)
		isHeld := want.lo <= got.hi && got.lo <= want.hi && (got.isWild() || !want.isWild())
		if err == nil && !isHeld && (!want.isEmpty() || !got.mayBeNull) {
			var values plan.Columns
			for i, value := range row {
				values.Add(values.Format(plan.Const(g.columns[i].Type, value)), g.columns[i].Type)
			}
			g.Fatalf("%s of type %s is %v, which is not within %v", values.Format(e), e.Type, want, got)
		}
		finite += vector.Bit(err == nil && !got.isWild() && !want.isEmpty())
	}
	return finite
}

func TestIntervalsHoldWhatExpressionsGive(t *testing.T) {
	g := newExpressions(t)
	checked := map[string]int{}
	zones := []string{g.locale, ""}
	for round := range 12 {
		g.locale = zones[round%2]
		pool := slices.Clone(g.columns)
		for len(pool) < 1200 {
			// Small expressions are preferred, since the values of large ones are mostly errors.
			small := func() *plan.Expr { return pick(g.random, pool[:1+g.random.IntN(len(pool))]) }
			e := g.over(small(), pick(g.random, []*plan.Expr{small(), pick(g.random, g.columns)}))
			if e == nil || !g.join.Mixes(e) || e.Size(12) > 12 {
				continue
			}
			pool = append(pool, e)
			for range 12 {
				checked[e.Func] += g.check(e)
			}
		}
	}
	for _, name := range slices.Concat(ofOne, ofTwo, []string{"extract", "date_part", ""}) {
		if checked[name] < 20 {
			t.Errorf("%q was checked only %d times", name, checked[name])
		}
	}
}

func TestPartsOfDifferencesAreBounded(t *testing.T) {
	g := newExpressions(t)
	const timestamp = 8
	for _, difference := range []string{"-", "age"} {
		span := g.call(difference, g.columns[timestamp], g.columns[len(samples)+timestamp])
		for _, name := range ofField {
			finite := 0
			for range 3000 {
				finite += g.check(g.call(name, g.field(), span))
			}
			if finite < 100 && (name != "date_trunc" || difference != "age") {
				t.Errorf("%s of %s was finite only %d times", name, difference, finite)
			}
		}
	}
}

func TestDistanceOnASphereIsBoundedClosely(t *testing.T) {
	g := newExpressions(t)
	a, b, turn := g.columns[3], g.columns[len(samples)+3], g.columns[len(samples)+2]
	for _, names := range [][2]string{{"sin", "cos"}, {"sind", "cosd"}} {
		sin, cos := names[0], names[1]
		cosines := g.call("*", g.call("*", g.call(cos, b), g.call(cos, turn)), g.call(cos, a))
		sum := g.call("+", cosines, g.call("*", g.call(sin, a), g.call(sin, b)))
		finite := 0
		for range 2000 {
			finite += g.check(sum)
		}
		if asDifferenceOfAngles(sum) == nil || finite < 1000 {
			t.Errorf("with %s, %d results were finite", sin, finite)
		}
	}
}
