package console

import (
	"fmt"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// This file lays out the stages as a graph, which a template draws.

type box struct {
	ID, X, Y                    int
	Class, Work, Status, Output string
}

type edge struct {
	Path  string
	Width float64
}

type graph struct {
	Width, Height int
	Boxes         []box
	Edges         []edge
}

const boxWidth, boxHeight, column, row = 230, 54, 250, 100

// graphOf puts each stage in the row above its first reader, with each row in the order of its readers.
func graphOf(r *driver.Record) graph {
	stages := r.Plan.Stages
	depth, over, inputs := make([]int, len(stages)), make([]int, len(stages)), make([][]plan.Input, len(stages))
	for _, s := range slices.Backward(stages) {
		inputs[s.ID] = readBy(s)
		for _, input := range inputs[s.ID] {
			if depth[s.ID] >= depth[input.Stage] {
				depth[input.Stage], over[input.Stage] = depth[s.ID]+1, s.ID
			}
		}
	}
	g := graph{Height: (slices.Max(depth)+1)*row - 24, Boxes: make([]box, len(stages))}
	slow, _, _ := slowest(r)
	for level := range slices.Max(depth) + 1 {
		inRow := slices.DeleteFunc(slices.Clone(stages), func(s *plan.Stage) bool { return depth[s.ID] != level })
		slices.SortStableFunc(inRow, func(a, b *plan.Stage) int { return g.Boxes[over[a.ID]].X - g.Boxes[over[b.ID]].X })
		for i, s := range inRow {
			g.Boxes[s.ID] = boxOf(s, &r.Stages[s.ID], s.ID == slow)
			g.Boxes[s.ID].X, g.Boxes[s.ID].Y = i*column+2, (slices.Max(depth)-level)*row+2
		}
		g.Width = max(g.Width, len(inRow)*column)
	}
	for _, s := range stages {
		for _, input := range inputs[s.ID] {
			g.Edges = append(g.Edges, edge{route(g.Boxes[input.Stage], g.Boxes[s.ID]), max(math.Log10(float64(r.Stages[input.Stage].Bytes+1))-2, 1)})
		}
	}
	return g
}

// route passes any rows between two boxes in the gap beside the first, lest it seem to end at a box that hides it.
func route(from, to box) string {
	const labelHeight = 20
	const bend = row - boxHeight - labelHeight
	x, y := from.X+boxWidth/2, from.Y+boxHeight+labelHeight
	path := fmt.Sprintf("M%d %d V%d", x, y-labelHeight, y)
	curveTo := func(toX int) {
		path += fmt.Sprintf(" C%d %d %d %d %[3]d %[2]d", x, y+bend, toX, y)
		x = toX
	}
	if to.Y-from.Y > row {
		curveTo(from.X + (boxWidth+column)/2)
		y = to.Y - bend
		path += fmt.Sprintf(" V%d", y)
	}
	curveTo(to.X + boxWidth/2)
	return path
}

// readBy returns the inputs whose rows flow into a stage. Those that only feed a runtime filter would clutter the picture.
func readBy(s *plan.Stage) (inputs []plan.Input) {
	plan.Walk(s.Root, func(n plan.Node) {
		if read, ok := n.(*plan.Read); ok {
			inputs = append(inputs, read.Input)
		}
	})
	return inputs
}

func boxOf(planned *plan.Stage, s *driver.StageRecord, isSlowest bool) box {
	b := box{ID: planned.ID, Work: work(planned), Status: fmt.Sprintf("%d/%s, %s", s.Done, plan.Plural(s.Tasks, "task"), duration(s.Elapsed()))}
	if s.Done > 0 {
		b.Output = rows(s.Rows) + ", " + size(s.Bytes)
	}
	switch {
	case s.Reused:
		b.Class, b.Status = "reused", "reused"
	case s.Tasks == 0:
		b.Class, b.Status = "idle", "not run"
	case s.Done < s.Tasks:
		b.Class = "running"
	case isSlowest:
		b.Class = "slowest"
	}
	return b
}
