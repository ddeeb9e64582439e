package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
)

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
func timelineOf(r *history.Statement, run history.Run) *timeline {
	const left, width, lane, hues = 150, 940, 17, 5
	if len(run.Details.Tasks) == 0 {
		return nil
	}
	byWorker := map[string][]history.Task{}
	for _, t := range run.Details.Tasks {
		byWorker[t.Worker] = append(byWorker[t.Worker], t)
	}
	line, span := &timeline{Height: lane + 3}, r.Elapsed()
	xOf := func(t time.Time) float64 { return left + width*float64(t.Sub(r.Started))/float64(span) }
	for quarter := range time.Duration(5) {
		line.Labels = append(line.Labels, mark{
			X: xOf(r.Started.Add(span * quarter / 4)), Y: 12, Text: duration(span * quarter / 4),
		})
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
				X:     xOf(t.Started),
				Y:     line.Height + float64(i*lane),
				Width: max(xOf(ends[i])-xOf(t.Started)-1, 1),
				Class: fmt.Sprint("hue", t.Stage%hues),
				Text:  fmt.Sprint(t.Stage),
				Title: fmt.Sprintf("stage %d, task %d: %s", t.Stage, t.Task, duration(ends[i].Sub(t.Started))),
			}
			if !t.Won && !cmp.Or(t.Ended, r.Ended).IsZero() {
				bar.Class = "wasted"
			}
			if t.Lost {
				bar.Title += ", until its worker was lost"
			}
			line.Bars = append(line.Bars, bar)
		}
		line.Labels = append(line.Labels, mark{Y: line.Height + 12, Text: worker})
		line.Height += float64(len(ends)*lane) + 6
	}
	return line
}
