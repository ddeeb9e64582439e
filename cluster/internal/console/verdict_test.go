package console

import (
	"slices"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/plan"
)

var epoch = time.Unix(1e9, 0)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

func reading(stage int) plan.Node { return &plan.Read{Input: plan.Input{Stage: stage}} }

// smooth is a query of ten seconds, whose scan takes eight on each of two workers.
func smooth() *driver.Record {
	return &driver.Record{
		Request: driver.Request{Started: at(0)}, Ended: at(10),
		Plan: &plan.Query{Stages: []*plan.Stage{
			{ID: 0, Root: &plan.Aggregate{Input: &plan.Scan{Name: "sales"}}}, {ID: 1, Root: &plan.Sort{Input: reading(0)}},
		}},
		Stages: []driver.StageRecord{
			{Tasks: 2, Done: 2, Rows: 25_000, Bytes: 8 << 20, Partitions: []int64{2 << 20, 2 << 20, 2 << 20, 2 << 20}},
			{Tasks: 2, Done: 2, Rows: 1, Changes: []string{"merged 4 partitions into 2 tasks"}},
		},
		Tasks: []driver.TaskRecord{
			{Worker: "a", Started: at(0), Ended: at(8), Won: true}, {Worker: "b", Started: at(0), Ended: at(8), Won: true},
			{Stage: 1, Worker: "a", Started: at(8), Ended: at(10), Won: true}, {Stage: 1, Worker: "b", Started: at(8), Ended: at(10), Won: true},
		},
	}
}

func TestVerdict(t *testing.T) {
	const usual = "Stage 0 (scan sales, aggregate) took 80% of the tasks' time."
	if got := verdict(smooth()); !slices.Equal(got, []string{usual}) {
		t.Errorf("a smooth query: %q", got)
	}
	for want, change := range map[string]func(*driver.Record){
		"10.0 s went on planning and on waiting for a slot.":                        func(r *driver.Record) { r.Started = at(-10) },
		"20.0 s went on sending rows to the client.":                                func(r *driver.Record) { r.Ended = at(30) },
		"The output of stage 0 is skewed: one of its 3 partitions holds 75% of it.": func(r *driver.Record) { r.Stages[0].Partitions = []int64{1 << 20, 6 << 20, 1 << 20} },
		"Stage 1 wrote 3MB to disk, for want of memory.":                            func(r *driver.Record) { r.Stages[1].Spilled = 3 << 20 },
		"Stage 1 waited 5.0 s for other workers' blocks.":                           func(r *driver.Record) { r.Stages[1].Read.Wait = 5 * time.Second },
		"Stage 0 ran 2 tasks again.":                                                func(r *driver.Record) { r.Stages[0].Retried = 2 },
		"Stage 1 swapped the join's sides.":                                         func(r *driver.Record) { r.Stages[1].Changes = []string{"swapped the join's sides"} },
		"It was planned again.":                                                     func(r *driver.Record) { r.Changes = []string{"planned again"} },
	} {
		r := smooth()
		if change(r); len(verdict(r)) != 2 || !slices.Contains(verdict(r), want) || !slices.Contains(verdict(r), usual) {
			t.Errorf("got %q, want %q", verdict(r), want)
		}
	}
}
