package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
)

func TestAnEdgeThatSkipsARowPassesBesideItsBoxes(t *testing.T) {
	_, run := smooth()
	run.Details.Stages = append(run.Details.Stages, history.StageDetails{Inputs: []int{0, 1}})
	run.Stages = append(run.Stages, history.Stage{Reused: true})
	g := graphOf(*run)
	top, middle, bottom := g.Boxes[0], g.Boxes[1], g.Boxes[2]
	if top.Output != "25k rows, 8MB" || middle.Output != "1 row, 0B" || top.Class != "slowest" ||
		bottom.Status != "reused" || top.Y >= middle.Y || middle.Y >= bottom.Y {
		t.Errorf("boxes: %+v", g.Boxes)
	}
	var x, y, ignored int
	_, curve, _ := strings.Cut(g.Edges[1].Path, "C")
	_, err := fmt.Sscanf(curve, "%d %d %d %d %d %d V%d", &ignored, &ignored, &ignored, &ignored, &x, &ignored, &y)
	if err != nil {
		t.Fatalf("%s: %v", g.Edges[1].Path, err)
	}
	if x <= middle.X+boxWidth || x >= middle.X+column || y <= middle.Y+boxHeight {
		t.Errorf("%s does not pass beside %+v", g.Edges[1].Path, middle)
	}
}

func TestTasksThatOverlapOnAWorkerGetLanesOfTheirOwn(t *testing.T) {
	s, run := smooth()
	run.Details.Tasks[1].Worker, run.Details.Tasks[1].Won = "a", false
	bars := timelineOf(s, *run).Bars
	first, lost, next, other := bars[0], bars[1], bars[2], bars[3]
	if first.Y >= lost.Y || lost.Y >= other.Y || next.Y != first.Y || next.X <= first.X+first.Width ||
		lost.Class != "wasted" || first.Class == lost.Class {
		t.Errorf("%+v", bars)
	}
}

func TestOneLargePartitionAmongManyStandsOut(t *testing.T) {
	partitions := slices.Repeat([]int64{1 << 20}, 4000)
	partitions[2345] = 64 << 20
	large := slices.DeleteFunc(histogram(partitions), func(bar mark) bool { return bar.Class != "large" })
	if len(large) != 1 || large[0].Title != "64MB" || large[0].Y != 0 {
		t.Errorf("%+v", large)
	}
}
