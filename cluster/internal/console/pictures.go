package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file lays out the pictures, which the templates draw.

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

// readBy returns the inputs whose rows flow into a stage. Those that only sieve a scan would clutter the picture.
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
		b.Output = fmt.Sprintf("%s row%s, %s", count(s.Rows), "s"[:vector.Bit(s.Rows != 1)], size(s.Bytes))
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

// mark is a bar or a label.
type mark struct {
	X, Y, Width        float64
	Class, Text, Title string
}

type timeline struct {
	Height       float64
	Bars, Labels []mark
}

// timelineOf gives each worker as many lanes as it had tasks at once.
func timelineOf(r *driver.Record) *timeline {
	const left, width, lane, hues = 150, 940, 17, 5
	if len(r.Tasks) == 0 {
		return nil
	}
	byWorker := map[string][]driver.TaskRecord{}
	for _, t := range r.Tasks {
		byWorker[t.Worker] = append(byWorker[t.Worker], t)
	}
	line, span := &timeline{Height: lane + 3}, r.Elapsed()
	place := func(t time.Time) float64 { return left + width*float64(t.Sub(r.Started))/float64(span) }
	for quarter := range time.Duration(5) {
		line.Labels = append(line.Labels, mark{X: place(r.Started.Add(span * quarter / 4)), Y: 12, Text: duration(span * quarter / 4)})
	}
	for _, worker := range slices.Sorted(maps.Keys(byWorker)) {
		var ends []time.Time
		for _, t := range byWorker[worker] {
			i := slices.IndexFunc(ends, func(end time.Time) bool { return !end.After(t.Started) })
			if i < 0 {
				i, ends = len(ends), append(ends, t.Started)
			}
			ends[i] = endOf(t, r)
			bar := mark{
				X: place(t.Started), Y: line.Height + float64(i*lane), Width: max(place(ends[i])-place(t.Started)-1, 1), Class: fmt.Sprint("hue", t.Stage%hues),
				Text: fmt.Sprint(t.Stage), Title: fmt.Sprintf("stage %d, task %d: %s", t.Stage, t.Task, duration(ends[i].Sub(t.Started))),
			}
			if !t.Won && !cmp.Or(t.Ended, r.Ended).IsZero() {
				bar.Class = "wasted"
			}
			line.Bars = append(line.Bars, bar)
		}
		line.Labels = append(line.Labels, mark{Y: line.Height + 12, Text: worker})
		line.Height += float64(len(ends)*lane) + 6
	}
	return line
}

// histogram has a bar for each partition, or for the largest of some neighbours if there are many.
func histogram(partitions []int64) (bars []mark) {
	const width, height, most = 192, 22, 48
	if len(partitions) < 2 {
		return nil
	}
	var total int64
	for _, bytes := range partitions {
		total += bytes
	}
	groups := slices.Collect(slices.Chunk(partitions, (len(partitions)+most-1)/most))
	step := min(width/float64(len(groups)), 16)
	for i, group := range groups {
		bytes := slices.Max(group)
		bar := mark{X: float64(i) * step, Y: height - height*float64(bytes)/float64(max(slices.Max(partitions), 1)), Width: step - 1, Title: size(bytes)}
		if isLarge(bytes, total, len(partitions)) {
			bar.Class = "large"
		}
		bars = append(bars, bar)
	}
	return bars
}
