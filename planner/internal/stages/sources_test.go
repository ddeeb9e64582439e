package stages

import (
	"reflect"
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

func TestNeighbouringSplitsGoToDifferentTasks(t *testing.T) {
	tasksOf := func(groups ...[]int) []plan.Source {
		tasks := make([]plan.Source, len(groups))
		for i, own := range groups {
			for _, group := range own {
				tasks[i].Splits = append(tasks[i].Splits, tabular.Split{Group: group})
			}
		}
		return tasks
	}
	got := tasksOf([]int{0, 1, 2}, []int{3, 4}, []int{5, 6})
	spreadNeighbours(got, 2)
	if want := tasksOf([]int{0, 2, 4}, []int{1, 3}, []int{5, 6}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestASmallLocalTableIsDividedOnlyAmongManySlots(t *testing.T) {
	table := &tabular.Table{Divide: func(_ tabular.Split, n int64) []tabular.Split { return make([]tabular.Split, n) }}
	for _, c := range []struct {
		path        string
		slots, want int
	}{{"/a.parquet", 2, 1}, {"/a.parquet", 64, 14}, {"s3://b/a.parquet", 64, 1}} {
		if got := divideLarge(table, []tabular.Split{{Path: c.path, Rows: 120_000}}, c.slots); len(got) != c.want {
			t.Errorf("%v: %d parts", c, len(got))
		}
	}
}

func TestTheSplitsThatWouldLeaveSlotsIdleAtTheEndAreDivided(t *testing.T) {
	table := &tabular.Table{Divide: func(_ tabular.Split, n int64) []tabular.Split { return make([]tabular.Split, n) }}
	for splits, want := range map[int]int{64: 64, 64 + 16: 64 + 64, 64 + 40: 64 + 40} {
		all := slices.Repeat([]tabular.Split{{Path: "/a.parquet", Rows: 120_000}}, splits)
		if got := divideLarge(table, all, 64); len(got) != want {
			t.Errorf("%d splits make %d parts", splits, len(got))
		}
	}
}
