package plan

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

func TestColSetsAgreeWithLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (ids []ColID) {
		base := random.IntN(300)
		for range random.IntN(6) {
			ids = append(ids, ColID(base+random.IntN(4)*random.IntN(70)))
		}
		slices.Sort(ids)
		return slices.Compact(ids)
	}
	for range 5000 {
		a, b := some(), some()
		x, y := SetOf(a...), SetOf(b...)
		onlyA := slices.DeleteFunc(slices.Clone(a), func(id ColID) bool { return slices.Contains(b, id) })
		both := slices.DeleteFunc(slices.Clone(a), func(id ColID) bool { return !slices.Contains(b, id) })
		isRight := slices.Equal(x.IDs(), a) && slices.Equal(x.Union(y), SetOf(slices.Concat(a, b)...)) &&
			slices.Equal(x.Minus(y), SetOf(onlyA...)) && slices.Equal(x.Intersect(y), SetOf(both...)) &&
			x.Within(y) == (len(onlyA) == 0) && x.Meets(y) == (len(both) > 0)
		if !isRight {
			t.Fatalf("%v and %v", a, b)
		}
	}
}

func TestAChangedCopyHasItsOwnOutput(t *testing.T) {
	join := &Join{Left: &Values{Cols: []ColID{1}}, Right: &Values{Cols: []ColID{2}}}
	join.Output()
	semi, other := *join, *join
	semi.Kind, other.Right = Semi, &Values{Cols: []ColID{3}}
	if got := fmt.Sprint(join.Output().IDs(), semi.Output().IDs(), other.Output().IDs()); got != "[1 2] [1] [1 3]" {
		t.Error(got)
	}
}

func TestMergedSourcesKeepEverySplitAndRowInOrder(t *testing.T) {
	var series, scans []Source
	for i := range int64(9) {
		series = append(series, Source{From: 10 * i, To: 10*i + 10})
		scans = append(scans, Source{Splits: []tabular.Split{{Rows: 1000 >> i}}, Digests: strconv.Itoa(int(i))})
	}
	want := []Source{{From: 0, To: 30}, {From: 30, To: 60}, {From: 60, To: 90}}
	if got := MergeSources(series, 3); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	got := MergeSources(scans, 2)
	if len(got) != 2 || got[0].Digests != "0" || got[1].Digests != "12345678" || RowsIn(got) != RowsIn(scans) {
		t.Errorf("got %v", got)
	}
}
