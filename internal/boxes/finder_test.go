package boxes

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// plane has points on both sides of a join, which has two keys, and the square of their distance.
type plane struct {
	join     *plan.Join
	distance *plan.Expr
	points   [][2]float64
	keyOf    []int32
	// passes, if set, is what the join's conditions say of a row.
	passes func(row int32, distance float64) bool
}

func newPlane(random *rand.Rand) *plane {
	number := types.Of(types.Float8)
	call := func(name string, args ...*plan.Expr) *plan.Expr {
		return &plan.Expr{Op: plan.OpCall, Type: number, Func: name, Args: args}
	}
	along := func(axis plan.ColID) *plan.Expr {
		difference := call("-", plan.Column(axis, number), plan.Column(2+axis, number))
		return call("*", difference, difference)
	}
	p := &plane{
		join:     &plan.Join{Left: &plan.Read{Cols: []plan.ColID{0, 1}}, Right: &plan.Read{Cols: []plan.ColID{2, 3}}},
		distance: call("+", along(0), along(1)),
	}
	for i := range 40000 {
		p.points = append(p.points, [2]float64{random.Float64(), random.Float64()})
		p.keyOf = append(p.keyOf, int32(i%3-1))
	}
	p.points[1][0] = 1e18 // An outlier must not crowd the others together.
	return p
}

// valuesOf computes operands that are columns or constants.
func valuesOf(exprs []*plan.Expr, points ...[2]float64) *vector.Batch {
	b := &vector.Batch{Len: len(points)}
	for _, e := range exprs {
		column := vector.New(e.Type)
		for _, point := range points {
			if e.Op == plan.OpConst {
				column.AppendValue(e.Value)
			} else {
				column.AppendValue(types.FloatValue(point[e.Col%2]))
			}
		}
		b.Cols = append(b.Cols, column)
	}
	return b
}

// check has wanted pick from a key's rows, which come nearest first, given the distance of each.
func (p *plane) check(t *testing.T, random *rand.Rand, wanted func([]int32, func(int32) float64) []int32) {
	c := Of(p.join)
	left, right := c.Sides()
	f := NewTree(c, valuesOf(right, p.points...), p.keyOf, 2, nil).NewFinder()
	for key := range int32(20) {
		from := [2]float64{random.Float64(), random.Float64()}
		distance := func(row int32) float64 {
			return math.Pow(math.Hypot(p.points[row][0]-from[0], p.points[row][1]-from[1]), 2)
		}
		rows := slices.DeleteFunc(slices.Clone(vector.Identity(len(p.points))), func(row int32) bool {
			return p.keyOf[row] != key%2
		})
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(distance(a), distance(b)) })
		f.Verify = func(rows []int32) (passed []int32, _ error) {
			for i, row := range rows {
				if p.passes == nil || p.passes(row, distance(row)) {
					passed = append(passed, int32(i))
				}
			}
			return passed, nil
		}
		found, looks := f.Find(valuesOf(left, from), 0, key%2, math.MaxInt)
		want := wanted(rows, distance)
		isLost := func(row int32) bool { return !slices.Contains(found, row) }
		isOfOtherKey := func(row int32) bool { return p.keyOf[row] != key%2 }
		if slices.ContainsFunc(want, isLost) || slices.ContainsFunc(found, isOfOtherKey) || len(found)+looks > 400 {
			t.Errorf("%d boxes gave %v, want %v", looks, found, want)
		}
	}
}

func TestTreeFindsNearRowsAndFewOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := newPlane(random)
	const limit = 0.0005
	p.join.Conds = []*plan.Expr{plan.Predicate("<", p.distance, float(limit))}
	p.check(t, random, func(rows []int32, distance func(int32) float64) []int32 {
		return slices.DeleteFunc(rows, func(row int32) bool { return distance(row) >= limit })
	})
}

func TestTreeFindsTheBestRowsAndFewOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := newPlane(random)
	p.join.Best = &plan.Best{By: p.distance, Count: 5}
	p.check(t, random, func(rows []int32, _ func(int32) float64) []int32 { return rows[:5] })

	const least = 0.0001
	p.join.Conds = []*plan.Expr{plan.Predicate(">", p.distance, float(least))}
	p.passes = func(row int32, distance float64) bool { return distance > least && row%2 == 0 }
	p.check(t, random, func(rows []int32, distance func(int32) float64) []int32 {
		return slices.DeleteFunc(rows, func(row int32) bool { return !p.passes(row, distance(row)) })[:5]
	})
}

func TestRegionsAlongTheCurveLeaveFewForEachRow(t *testing.T) {
	const limit, regionRows = 0.0005, 500
	random := rand.New(rand.NewPCG(1, 2))
	p := newPlane(random)
	for i := 2; i < len(p.points); i += 200 { // These must not spoil every box.
		p.points[i][0] = math.NaN()
	}
	p.join.Conds = []*plan.Expr{plan.Predicate("<", p.distance, float(limit))}
	c := Of(p.join)
	left, right := c.Sides()
	places := make([]int64, len(p.points))
	curve := NewCurve(c, valuesOf(right, p.points[:regionRows]...))
	curve.Place(places, valuesOf(right, p.points...))
	rows := slices.Clone(vector.Identity(len(p.points)))
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(places[a], places[b]) })

	seeker := curve.NewSeeker()
	for range 10 {
		from, met := [2]float64{random.Float64(), random.Float64()}, 0
		seeker.Seek(valuesOf(left, from), 0)
		for region := range slices.Chunk(rows, regionRows) {
			var points [][2]float64
			hasPartner := false
			for _, row := range region {
				point := p.points[row]
				points = append(points, point)
				hasPartner = hasPartner || math.Hypot(point[0]-from[0], point[1]-from[1]) < math.Sqrt(limit)
			}
			mayMeet := seeker.MayMeet(curve.BoxOf(valuesOf(right, points...)))
			met += vector.Bit(mayMeet)
			if hasPartner && !mayMeet {
				t.Errorf("a region with a partner of %v was ruled out", from)
			}
		}
		if met > 9 {
			t.Errorf("%v may meet %d regions of %d", from, met, len(rows)/regionRows)
		}
	}
}
