package scheduler

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
)

type query struct {
	Terms
	id     exchange.QueryID
	plan   *plan.Query
	stages []*stage
	// active holds the runnable stages that are not complete, in order, so that an event need not visit all the stages.
	active []*stage
	// isFollowing is set if some stage follows another query's.
	isFollowing bool
	err         error
	// accepted counts the result's tasks whose rows have gone to the client. read frees the last of them.
	accepted   int
	read       *Discard
	visited    []*executor
	hasVisited map[*executor]bool
	attempts   int32 // numbers them all, so that no id comes twice even after a rollback
	// busy counts running attempts.
	busy                  int
	lastServed, submitted time.Duration
	// admitted is set once its turn has come.
	admitted bool
	// work is the time that its finished tasks have taken together.
	work         time.Duration
	saveFailures int
}

// stageState says what a stage is waiting for. refresh sets it.
type stageState uint8

const (
	// An unneeded stage is one on which the result does not depend through any task that has yet to start.
	unneeded stageState = iota
	// A following stage waits for another query to finish the same stage.
	following
	// A blocked stage waits for its parents, or for borrowed outputs.
	blocked
	// A runnable stage has all of its input.
	runnable
)

// taskOrigin says where a stage's tasks came from.
type taskOrigin uint8

const (
	// As a rule they follow from the plan and the sizes of the inputs.
	_ taskOrigin = iota
	// An empty stage is known to write nothing. It has one task, which reads nothing.
	empty
	// borrowed tasks are those of another query, whose outputs were cached. They cannot be computed here.
	borrowed
	// regrouped tasks divide the splits otherwise than planned, so that cached outputs serve for some or so that
	// they are few.
	regrouped
)

type stage struct {
	query             *query
	plan              *plan.Stage
	parents, children []*stage
	epoch             int
	state             stageState
	// isIndeterminate is set once an output is lost that may not come out the same again, after a reader may have seen
	// it.
	isIndeterminate bool
	// reuseFailed is set once a borrowed output has been lost. The stage then computes its own.
	reuseFailed bool
	// vital holds the parents without whose rows it writes none.
	vital []*stage
	// isPlanFinal is set once the plan has been adapted to the sizes of the inputs, and changes says how.
	isPlanFinal bool
	changes     []string
	taskSet
}

// taskSet is a stage's tasks. They are fixed when the stage first becomes runnable, and only a rollback draws them
// anew.
type taskSet struct {
	tasks []task
	// missing counts the tasks with no output, and waiting those of them that are not running.
	missing, waiting, busy int
	// The queues may hold tasks that no longer wait. Each task is in queue, and in preferred under the executor with
	// most of its input.
	queue     []int32
	preferred map[*executor][]int32
	// again holds the tasks to be retried, and stragglers those that deserve a second attempt beside the first.
	again, stragglers []int32
	durations         []time.Duration
	// outputs is a copy of every task's output for launches to share, or nil after a change.
	outputs []*exchange.Status
	origin  taskOrigin
	// sources takes the place of the plan's in a stage that is regrouped.
	sources []plan.Source
}

type task struct {
	from, to int32 // partitions
	// maps, unless it is empty, is the only ones that it reads of the divisible input, or of one that goes by maps.
	maps    [2]int
	output  *exchange.Status
	holder  *executor // nil once the client has the output
	running []*attempt
	// stored is the shuffle store's copy of the output, while a worker has the original.
	stored   *exchange.Status
	isSaving bool
	// launched is set by any attempt, and computed by one that does not only get or copy an output.
	launched, computed bool
	// failures counts failed attempts, the last of them on failedOn, and losses counts outputs lost.
	failures, losses int
	failedOn         *executor
}

type attempt struct {
	id                     exchange.OutputID
	stage                  *stage
	executor               *executor
	started                time.Duration
	adopts, express, ahead bool
	// cached is set if it only gets that output.
	cached *cachedOutput
	// An abandoned attempt no longer belongs to its task, but holds its slot until it ends.
	abandoned bool
}

func newQuery(id exchange.QueryID, p *plan.Query) *query {
	q := &query{id: id, plan: p, hasVisited: map[*executor]bool{}}
	for _, planned := range p.Stages {
		st := &stage{query: q, plan: planned}
		for _, input := range planned.Inputs {
			parent := q.stages[input.Stage]
			st.parents, parent.children = append(st.parents, parent), append(parent.children, st)
		}
		for _, index := range planned.Vital() {
			st.vital = append(st.vital, st.parents[index])
		}
		q.stages = append(q.stages, st)
	}
	return q
}

func (q *query) result() *stage { return q.stages[len(q.stages)-1] }

// current returns the task whose output has that id, or nil if it has since been lost or replaced.
func (q *query) current(id exchange.OutputID) *task {
	tasks := q.stages[id.Stage].tasks
	if int(id.Task) < len(tasks) && tasks[id.Task].output != nil && tasks[id.Task].output.ID == id {
		return &tasks[id.Task]
	}
	return nil
}

// visit notes that an executor may hold something of the query's.
func (q *query) visit(e *executor) {
	if !q.hasVisited[e] {
		q.hasVisited[e] = true
		q.visited = append(q.visited, e)
	}
}

func (st *stage) setOutput(t *task, output *exchange.Status, holder *executor) {
	t.output, t.holder = output, holder
	t.stored, t.isSaving = nil, false
	st.outputs = nil
}

func (q *query) running() (all []*attempt) {
	for _, st := range q.stages {
		for i := 0; st.busy > 0 && i < len(st.tasks); i++ {
			all = append(all, st.tasks[i].running...)
		}
	}
	return all
}

func (q *query) hasWaiting() bool {
	return q.admitted && slices.ContainsFunc(q.active, (*stage).hasWork)
}

func (st *stage) hasWork() bool { return st.state == runnable && st.waiting+len(st.stragglers) > 0 }

func (st *stage) isComplete() bool { return st.tasks != nil && st.missing == 0 }

func (t *task) isWaiting() bool { return t.output == nil && len(t.running) == 0 }

func (a *attempt) task() *task { return &a.stage.tasks[a.id.Task] }

// abandon takes an attempt from its task, which waits again if that leaves it with nothing.
func (a *attempt) abandon() {
	st, t := a.stage, a.task()
	a.abandoned, t.running = true, slices.DeleteFunc(t.running, func(other *attempt) bool { return other == a })
	st.busy--
	st.query.busy--
	st.requeue(a.id.Task)
}

func (st *stage) requeue(i int32) {
	if st.tasks[i].isWaiting() {
		st.waiting, st.again = st.waiting+1, append(st.again, i)
	}
}

// reset forgets the stage's tasks and outputs, and passes each running attempt to stop.
func (st *stage) reset(stop func(*attempt)) {
	for i := 0; st.busy > 0 && i < len(st.tasks); i++ {
		for _, a := range slices.Clone(st.tasks[i].running) {
			a.abandon()
			stop(a)
		}
	}
	st.taskSet, st.isIndeterminate = taskSet{}, false
	st.state = min(st.state, blocked)
	st.epoch++
}
