package console

import (
	"fmt"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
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
func graphOf(run history.Run) graph {
	stages := run.Details.Stages
	depth, reader := make([]int, len(stages)), make([]int, len(stages))
	for id, s := range slices.Backward(stages) {
		for _, input := range s.Inputs {
			if depth[id] >= depth[input] {
				depth[input], reader[input] = depth[id]+1, id
			}
		}
	}
	levels := make([][]int, slices.Max(depth)+1)
	for id, level := range depth {
		levels[level] = append(levels[level], id)
	}
	g := graph{Height: len(levels)*row - 24, Boxes: make([]box, len(stages))}
	slow, _, _ := slowest(run)
	for level, ids := range levels {
		slices.SortStableFunc(ids, func(a, b int) int { return g.Boxes[reader[a]].X - g.Boxes[reader[b]].X })
		for i, id := range ids {
			b := boxOf(run.Stages[id], id == slow)
			b.ID, b.Work = id, stages[id].Work
			b.X, b.Y = i*column+2, (len(levels)-1-level)*row+2
			g.Boxes[id] = b
		}
		g.Width = max(g.Width, len(ids)*column)
	}
	for id, s := range stages {
		for _, input := range s.Inputs {
			width := max(math.Log10(float64(run.Stages[input].Bytes+1))-2, 1)
			g.Edges = append(g.Edges, edge{route(g.Boxes[input], g.Boxes[id]), width})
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

func boxOf(s history.Stage, isSlowest bool) box {
	b := box{Status: fmt.Sprintf("%d/%s, %s", s.Done, plan.Plural(s.Tasks, "task"), duration(s.Elapsed()))}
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
		b.Status += ", " + percent(s.Progress())
	case isSlowest:
		b.Class = "slowest"
	}
	return b
}
