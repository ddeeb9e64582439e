package scheduler

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// The simulation runs one random query on model workers that die, drain, lose files and dawdle.
//
// It has no rows. In their place each output records which attempts at non-repeatable tasks it descends from.
// An answer is right if its parts cover the result once and agree on those attempts.

type origins map[[2]int32]int32 // attempt by stage and task

func (o origins) merge(other origins) error {
	for task, attempt := range other {
		if known, ok := o[task]; ok && known != attempt {
			return fmt.Errorf("%w of stage %d task %d", errMixed, task[0], task[1])
		}
		o[task] = attempt
	}
	return nil
}

var errMixed = errors.New("old and new output are mixed")

type modelOutput struct {
	holder   ExecutorID
	origins  origins
	from, to int32
}

type world struct {
	*rand.Rand
	s      *Scheduler
	query  *plan.Query
	fickle []bool // whether each stage really gives other rows each time

	now      time.Duration
	slots    map[ExecutorID]int
	draining map[ExecutorID]bool
	nextID   ExecutorID
	running  []Launch
	ghosts   []Launch // on workers given up for dead, which may still report
	outputs  map[exchange.OutputID]modelOutput

	// saving holds the copies that are on their way to the shuffle store, and stored those that have arrived.
	saving []Save
	stored map[exchange.OutputID]modelOutput
	// storeReads counts the fetches that the store has served.
	storeReads int
	fetched    *exchange.Status // a part that the driver has, and has yet to accept
	pending    modelOutput
	answer     origins
	parts      int32
	covered    int32
	finished   bool
	failure    error
}

var simulated = exchange.QueryID{App: 1, Query: 1}

func newWorld(seed uint64, honest bool) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 3)), s: New(), query: new(plan.Query),
		slots:    map[ExecutorID]int{},
		draining: map[ExecutorID]bool{},
		outputs:  map[exchange.OutputID]modelOutput{},
		answer:   origins{},
	}
	partitions, stages := 1+w.IntN(6), 2+w.IntN(5)
	for id := range stages {
		st := &plan.Stage{ID: id, Partitioning: plan.Partitioning{Count: partitions, Fixed: w.IntN(2) == 0}}
		w.fickle = append(w.fickle, w.IntN(4) == 0)
		st.Repeatable = !w.fickle[id] || !honest
		if id > 0 { // reading the stage before makes every stage matter
			st.Inputs = []plan.Input{{Stage: id - 1, Access: plan.Access(w.IntN(3))}}
		}
		if id > 1 && w.IntN(2) == 0 {
			other := plan.Input{Stage: w.IntN(id - 1), Access: plan.Everything}
			if st.Inputs[0].Access == plan.OwnPartitions && w.IntN(2) == 0 {
				other.Access = plan.OwnPartitions
			}
			st.Inputs = append(st.Inputs, other)
		}
		if id == 0 || st.Inputs[0].Access == plan.Everything {
			st.Sources = make([]plan.Source, 1+w.IntN(6))
		}
		w.query.Stages = append(w.query.Stages, st)
	}
	for range 1 + w.IntN(4) {
		w.addWorker()
	}
	w.stored = map[exchange.OutputID]modelOutput{}
	if seed%2 == 1 {
		w.s.AddStore()
	}
	w.s.Submit(simulated, w.query, Terms{Patience: time.Hour})
	return w
}

func (w *world) addWorker() {
	w.nextID++
	w.slots[w.nextID] = 1 + w.IntN(3)
	w.s.AddExecutor(w.nextID, w.slots[w.nextID], false)
}

func (w *world) forget(e ExecutorID) {
	maps.DeleteFunc(w.outputs, func(_ exchange.OutputID, o modelOutput) bool { return o.holder == e })
}

func (w *world) on(e ExecutorID) func(Launch) bool {
	return func(l Launch) bool { return l.Executor == e }
}

func (w *world) obey() error {
	for _, command := range w.s.Commands() {
		switch c := command.(type) {
		case Launch:
			busy := len(w.running) - len(slices.DeleteFunc(slices.Clone(w.running), w.on(c.Executor)))
			if w.slots[c.Executor] == 0 || w.draining[c.Executor] || (c.Adopt == nil && busy >= w.slots[c.Executor]) {
				return fmt.Errorf("executor %d cannot take %v", c.Executor, c.ID)
			}
			w.running = append(w.running, c)
		case Discard:
			delete(w.outputs, c.ID)
		case Save:
			w.saving = append(w.saving, c)
		case Release:
			w.forget(c.Executor)
			if c.Executor == StoreID {
				w.saving = nil
				clear(w.stored)
			}
		case Dismiss:
			if slices.ContainsFunc(w.running, w.on(c.Executor)) {
				return fmt.Errorf("executor %d is dismissed while busy", c.Executor)
			}
			delete(w.slots, c.Executor)
			w.forget(c.Executor)
		}
	}
	return nil
}

// fetch returns an output, or the failure to get it.
func (w *world) fetch(status *exchange.Status) (modelOutput, *exchange.FetchError) {
	o, ok := w.outputs[status.ID]
	if status.Address == storeAddress {
		o, ok = w.stored[status.ID]
		w.storeReads++
	}
	if !ok {
		return o, &exchange.FetchError{
			Output: status.ID, Address: status.Address, Unreachable: w.IntN(4) == 0, Cause: errors.New("gone"),
		}
	}
	return o, nil
}

const storeAddress = "store:/object"

// finishSave ends one copy, in any order. The store may fail, or damage what it is given.
func (w *world) finishSave() {
	i := w.IntN(len(w.saving))
	save := w.saving[i]
	w.saving = slices.Delete(w.saving, i, i+1)
	output, exists := w.outputs[save.ID]
	switch {
	case w.slots[save.Executor] == 0: // A dead worker says nothing.
	case !exists || w.IntN(10) == 0:
		w.s.Saved(save.ID, "")
	default:
		if w.IntN(20) > 0 {
			w.stored[save.ID] = output
		}
		w.s.Saved(save.ID, storeAddress)
	}
}

// finish ends a task. A killed one is not told apart, since a kill can come too late.
func (w *world) finish(l Launch) error {
	made := modelOutput{holder: l.Executor, origins: origins{}, from: -1}
	if l.Adopt != nil {
		l.Inputs = []Input{{Outputs: []*exchange.Status{l.Adopt}}}
	}
	for i, input := range l.Inputs {
		for _, status := range input.Outputs {
			read, lost := w.fetch(status)
			if lost != nil {
				w.s.Failed(l.ID, lost)
				return nil
			}
			if err := made.origins.merge(read.origins); err != nil {
				return err
			}
			if l.Adopt != nil {
				made.from, made.to = read.from, read.to
			} else if l.Stage.Inputs[i].Access == plan.OwnPartitions {
				made.from, made.to = input.From, input.To
			}
		}
	}
	if w.fickle[l.ID.Stage] && l.Adopt == nil {
		made.origins[[2]int32{l.ID.Stage, l.ID.Task}] = l.ID.Attempt
	}
	status := &exchange.Status{ID: l.ID}
	for p := range int32(l.Stage.Partitioning.Count) {
		status.Partitions, status.Sizes = append(status.Partitions, p), append(status.Sizes, w.Uint32N(minTaskBytes))
	}
	w.outputs[l.ID] = made
	w.s.Succeeded(status)
	return nil
}

// drive takes one of the driver's two steps: fetching a part, or accepting it.
func (w *world) drive() error {
	if part := w.fetched; part != nil {
		w.fetched = nil
		if !w.s.Accept(part.ID) {
			return nil
		}
		if part.ID.Task != w.parts || (w.pending.from >= 0 && w.pending.from != w.covered) {
			return fmt.Errorf("the client got %v after %d parts", part.ID, w.parts)
		}
		w.parts, w.covered = w.parts+1, w.pending.to
		return w.answer.merge(w.pending.origins)
	}
	part, done, err := w.s.Next(simulated)
	w.finished, w.failure = done || err != nil, err
	if part == nil {
		return nil
	}
	var lost *exchange.FetchError
	w.pending, lost = w.fetch(part)
	if lost != nil {
		w.s.FetchFailed(lost)
	} else {
		w.fetched = part
	}
	return nil
}

func (w *world) injectFault() {
	ids := slices.Sorted(maps.Keys(w.slots))
	if len(ids) == 0 {
		return
	}
	switch victim := ids[w.IntN(len(ids))]; w.IntN(5) {
	case 0, 1:
		w.ghosts = append(w.ghosts, slices.DeleteFunc(slices.Clone(w.running), func(l Launch) bool {
			return l.Executor != victim
		})...)
		w.running = slices.DeleteFunc(w.running, w.on(victim))
		delete(w.slots, victim)
		w.forget(victim)
		w.s.RemoveExecutor(victim, errors.New("died"))
	case 2:
		w.draining[victim] = true
		w.s.Drain(victim)
	case 3:
		maps.DeleteFunc(w.outputs, func(id exchange.OutputID, o modelOutput) bool {
			return o.holder == victim && id.Attempt%2 == 0
		})
	default:
		if len(w.running) > 0 {
			w.s.Failed(w.takeRunning().ID, exchange.DiskError{Cause: sqlerr.New(sqlerr.DiskFull, "full")})
		}
	}
}

func (w *world) takeRunning() Launch {
	i := w.IntN(len(w.running))
	l := w.running[i]
	w.running = slices.Delete(w.running, i, i+1)
	return l
}

func (w *world) step(faults *int) error {
	switch n := w.IntN(20); {
	case n == 0 && *faults > 0:
		*faults--
		w.injectFault()
	case n == 1:
		w.now += time.Duration(w.IntN(2000)) * time.Millisecond
		w.s.Tick(w.now)
		w.s.Patrol()
	case n == 2 && len(w.ghosts) > 0:
		if w.s.Succeeded(&exchange.Status{ID: w.ghosts[0].ID}) {
			return errors.New("a dead worker's result was taken")
		}
		w.ghosts = w.ghosts[1:]
	case n == 3:
		if workers, _ := w.s.Capacity(); workers < 2 {
			w.addWorker()
		}
	case n < 7 && len(w.saving) > 0:
		w.finishSave()
	case n < 9:
		return w.drive()
	case len(w.running) > 0:
		return w.finish(w.takeRunning())
	}
	return nil
}

// run returns an error if the scheduler broke a rule. A query that fails for a stated reason breaks none.
func (w *world) run() error {
	for steps, faults := 0, 1+w.IntN(4); !w.finished; steps++ {
		if steps > 20_000 {
			return errors.New("the query does not end")
		}
		if err := errors.Join(w.obey(), w.step(&faults)); err != nil {
			return err
		}
	}
	last := w.query.Stages[len(w.query.Stages)-1]
	if w.failure == nil && (w.parts == 0 || (last.Sources != nil && int(w.parts) != len(last.Sources)) ||
		(last.Inputs[0].Access == plan.OwnPartitions && int(w.covered) != last.Partitioning.Count)) {
		return errors.New("the client missed a part")
	}
	if w.failure != nil && sqlerr.From(w.failure).Code == sqlerr.SerializationFailure && w.parts == 0 {
		return fmt.Errorf("failed though no row had been sent: %w", w.failure)
	}
	w.s.Close(simulated)
	if err := w.obey(); err != nil || (w.failure == nil && len(w.outputs) > 0) || len(w.stored) > 0 {
		return errors.Join(err, errors.New("outputs are left"))
	}
	for _, l := range w.running {
		w.s.Failed(l.ID, errors.New("cancelled"))
	}
	if len(w.s.attempts) > 0 || slices.ContainsFunc(w.s.executors, func(e *executor) bool { return e.busy != 0 }) {
		return errors.New("slots are still held")
	}
	return nil
}

var schedules = flag.Int("schedules", 10_000, "how many seeded schedules to run")

func TestSeededFailureSchedules(t *testing.T) {
	failures, storeReads := map[sqlerr.Code]int{}, 0
	for seed := range uint64(*schedules) {
		w := newWorld(seed, true)
		if err := w.run(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		storeReads += w.storeReads
		if w.failure != nil {
			failures[sqlerr.From(w.failure).Code]++
		}
	}
	if storeReads == 0 {
		t.Error("no task read from the store")
	}
	t.Logf("queries that failed with a stated reason: %v", failures)
	// Only a loss after rows were sent is beyond cure; reaching a bound on retries takes every fault to hit one task.
	delete(failures, sqlerr.SerializationFailure)
	if failures[sqlerr.SystemError]+failures[sqlerr.DiskFull] > *schedules/1000 || failures[sqlerr.InternalError] > 0 {
		t.Errorf("too many queries were given up: %v", failures)
	}
}

// Calling every stage repeatable takes the rollback out, and the simulation must notice.
func TestWithoutRollbackAnswersAreWrong(t *testing.T) {
	wrong := 0
	for seed := range uint64(*schedules / 10) {
		if errors.Is(newWorld(seed, false).run(), errMixed) {
			wrong++
		}
	}
	t.Logf("%d of %d answers were wrong", wrong, *schedules/10)
	if wrong == 0 {
		t.Error("the simulation cannot tell")
	}
}
