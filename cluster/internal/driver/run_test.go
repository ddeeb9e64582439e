package driver

import (
	"testing"

	"github.com/zarrowdb/zarrow/cluster/internal/scheduler"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/plan"
)

func TestProgressMovesWithRowsAndATaskCountsOnce(t *testing.T) {
	r, stage := new(run), new(plan.Stage)
	r.start(exchange.QueryID{}, &plan.Query{Stages: []*plan.Stage{stage}})
	launch := func(task, attempt int32) exchange.OutputID {
		id := exchange.OutputID{Task: task, Attempt: attempt}
		r.launched(scheduler.Launch{ID: id, Stage: stage, Tasks: 2, Executor: scheduler.ExecutorID(attempt)}, "w")
		return id
	}
	win := func(id exchange.OutputID) { r.ended(worker.Outcome{ID: id, Output: &exchange.Status{Rows: 10}}, true) }
	win(launch(0, 1))
	r.progressed(worker.Outcome{ID: launch(1, 1), Metrics: exec.Metrics{ShareDone: 0.5}})
	if share := r.copy().stages[0].Progress(); share != 0.75 {
		t.Errorf("with one and a half of two tasks done, the progress is %v", share)
	}
	r.lose(1, "w", false)
	win(launch(0, 2))
	win(launch(1, 2))
	got := r.copy()
	if got.stages[0].Rows != 20 || !got.tasks[1].Lost || got.tasks[1].Ended.IsZero() || len(got.changes) != 1 {
		t.Errorf("after the loss: %+v", got)
	}
}
