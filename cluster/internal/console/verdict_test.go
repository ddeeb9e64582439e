package console

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
)

var epoch = time.Unix(1e9, 0)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// smooth is a query of ten seconds, whose scan takes eight on each of two workers.
func smooth() (*history.Statement, *history.Run) {
	run := history.Run{
		Stages: []history.Stage{
			{Tasks: 2, Done: 2, Rows: 25_000, Bytes: 8 << 20, TaskTime: 16 * time.Second},
			{
				Tasks:    2,
				Done:     2,
				Rows:     1,
				TaskTime: 4 * time.Second,
				Changes:  []string{"merged 4 partitions into 2 tasks"},
			},
		},
		Details: &history.Details{
			Stages: []history.StageDetails{
				{Work: "scan sales, aggregate", Partitions: []int64{2 << 20, 2 << 20, 2 << 20, 2 << 20}},
				{Work: "sort", Inputs: []int{0}},
			},
			Tasks: []history.Task{
				{Worker: "a", Started: at(0), Ended: at(8), Won: true},
				{Worker: "b", Started: at(0), Ended: at(8), Won: true},
				{Stage: 1, Worker: "a", Started: at(8), Ended: at(10), Won: true},
				{Stage: 1, Worker: "b", Started: at(8), Ended: at(10), Won: true},
			},
		},
	}
	s := &history.Statement{Started: at(0), Ended: at(10), Runs: []history.Run{run}}
	return s, &s.Runs[0]
}

func TestVerdict(t *testing.T) {
	const usual = "Stage 0 (scan sales, aggregate) took 80% of the tasks' time."
	var s *history.Statement
	var run *history.Run
	for _, c := range []struct {
		change func()
		want   string
	}{
		{func() {}, ""},
		{func() { s.Ended = at(30) }, ""}, // A slow commit is not the client's fault.
		{func() { s.Started = at(-10) }, "10.0 s went on planning and on waiting for a slot."},
		{func() { s.Ended, s.ClientWait = at(30), 20*time.Second }, "20.0 s went on waiting for the client."},
		{
			func() { run.Details.Stages[0].Partitions = []int64{1 << 20, 6 << 20, 1 << 20} },
			"Stage 0 has output that is skewed: one of its 3 partitions holds 75% of it.",
		},
		{func() { run.Stages[1].Spilled = 3 << 20 }, "Stage 1 wrote 3MB to disk, for want of memory."},
		{func() { run.Stages[1].Read.Wait = 5 * time.Second }, "Stage 1 waited 5.0 s for other workers' blocks."},
		{func() { run.Stages[0].Retried = 2 }, "Stage 0 ran 2 tasks again."},
		{func() { run.Stages[1].Changes = []string{"swapped the join's sides"} }, "Stage 1 swapped the join's sides."},
		{func() { run.Changes = []string{"worker b was lost"} }, "Worker b was lost."},
	} {
		s, run = smooth()
		c.change()
		others := slices.DeleteFunc(verdict(s), func(sentence string) bool { return sentence == usual })
		if !slices.Contains(verdict(s), usual) || strings.Join(others, " ") != c.want {
			t.Errorf("got %q, want %q", verdict(s), c.want)
		}
	}
}
