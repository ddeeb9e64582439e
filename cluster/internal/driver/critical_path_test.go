package driver_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/enginetest"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

var workload = flag.String("workload", "", "a folder with data/*.parquet and queries/*.sql, for BenchmarkCriticalPath")

const modelCores, modelMemory, modelRuns = 64, 12 << 30, 3

// run is the times of one query's tasks, by stage and then in the order in which they ran, and the time outside them.
type run struct {
	stages map[int32]*plan.Stage
	tasks  map[int32][]exec.Metrics
	serial time.Duration
}

func (r run) work() (total time.Duration) {
	for _, tasks := range r.tasks {
		for _, m := range tasks {
			total += m.Time
		}
	}
	return total
}

// median takes each time from the run in which it is in the middle. On one core, a garbage collection falls wholly
// on whichever task is running, where many cores would share it.
func median(runs []run) run {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.serial, b.serial) })
	middle := runs[len(runs)/2]
	for stage, tasks := range middle.tasks {
		for i := range tasks {
			var tries []exec.Metrics
			for _, r := range runs {
				if len(r.tasks[stage]) == len(tasks) {
					tries = append(tries, r.tasks[stage][i])
				}
			}
			slices.SortFunc(tries, func(a, b exec.Metrics) int { return cmp.Compare(a.Time, b.Time) })
			tasks[i] = tries[len(tries)/2]
		}
	}
	return middle
}

// oneAtATime lets a worker that claims many cores run one task after another, so that each has its true time.
type oneAtATime struct {
	worker.Link
	mu        sync.Mutex
	waiting   []worker.Order
	isRunning bool
	launched  time.Time
	run
}

func (l *oneAtATime) measure(c *enginetest.Client, sql string) run {
	restart := func() (ended run) {
		l.mu.Lock()
		defer l.mu.Unlock()
		ended, l.run = l.run, run{stages: map[int32]*plan.Stage{}, tasks: map[int32][]exec.Metrics{}}
		return ended
	}
	restart()
	began := time.Now()
	c.Send(sql)
	elapsed := time.Since(began)
	measured := restart()
	c.Expect("select state from zarrow.queries order by id desc limit 1", "finished")
	measured.serial = elapsed - measured.work()
	return measured
}

func (l *oneAtATime) Launch(order worker.Order) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, order)
	l.launchNext()
}

func (l *oneAtATime) launchNext() {
	if l.isRunning || len(l.waiting) == 0 {
		return
	}
	task := l.waiting[0].Task
	l.waiting, l.isRunning = l.waiting[1:], true
	l.stages[task.ID.Stage] = task.Stage
	l.launched = time.Now()
	l.Link.Launch(worker.Order{Task: task})
}

// Kill lets a task run on, since it may not have been passed to the worker yet.
func (*oneAtATime) Kill(exchange.OutputID) {}

func (l *oneAtATime) intercept(connect worker.Connector) worker.Connector {
	return func(ctx context.Context, info *pb.Worker, events worker.Events) error {
		own := events
		own.Attached = func(link worker.Link) {
			l.Link = link
			events.Attached(l)
		}
		own.Ended = func(o worker.Outcome) {
			l.mu.Lock()
			o.Metrics.Time = time.Since(l.launched) // This includes finding its blocks.
			l.tasks[o.ID.Stage] = append(l.tasks[o.ID.Stage], o.Metrics)
			l.isRunning = false
			l.launchNext()
			l.mu.Unlock()
			events.Ended(o)
		}
		return connect(ctx, info, own)
	}
}

// stageTime is how long a stage would take with all the cores: first what its tasks share, and then the tasks in order.
func stageTime(tasks []exec.Metrics) time.Duration {
	var shared time.Duration
	busyUntil := make([]time.Duration, modelCores)
	for _, m := range tasks {
		shared += max(m.SharedPath, m.SharedTime/modelCores)
		busyUntil[slices.Index(busyUntil, slices.Min(busyUntil))] += m.Time - m.SharedTime
	}
	return shared + slices.Max(busyUntil)
}

func (r run) criticalPath() (longest time.Duration) {
	ends := map[int]time.Duration{}
	for _, id := range slices.Sorted(maps.Keys(r.stages)) {
		var start time.Duration
		for _, input := range r.stages[id].Inputs {
			start = max(start, ends[input.Stage])
		}
		ends[int(id)] = start + stageTime(r.tasks[id])
		longest = max(longest, ends[int(id)])
	}
	return longest
}

// printStages shows the stages that would take a millisecond longer than if their work were spread evenly.
func (r run) printStages() {
	for _, id := range slices.Sorted(maps.Keys(r.stages)) {
		var work, shared, longest time.Duration
		for _, m := range r.tasks[id] {
			work += m.Time
			shared += m.SharedPath
			longest = max(longest, m.Time-m.SharedTime)
		}
		if took := stageTime(r.tasks[id]); took > work/modelCores+time.Millisecond {
			fmt.Printf("  stage %d takes %d ms: %d tasks with %d ms of work, %d ms to build what they share, "+
				"%d ms for the longest\n", id, took.Milliseconds(), len(r.tasks[id]),
				work.Milliseconds(), shared.Milliseconds(), longest.Milliseconds())
		}
	}
}

// BenchmarkCriticalPath models the speed-up that 64 cores allow. All the time outside tasks counts as serial.
// It knows nothing of memory bandwidth.
func BenchmarkCriticalPath(b *testing.B) {
	queries, _ := filepath.Glob(filepath.Join(*workload, "queries", "*.sql"))
	if queries == nil {
		b.Skip("it needs -workload")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // Work that tasks share then has its true time too.
	memory.FitCollector(modelMemory, modelCores)    // as a server does
	link := new(oneAtATime)
	c := enginetest.Connect(b, enginetest.New(b, enginetest.Config{
		Data:      []string{filepath.Join(*workload, "data")},
		Cores:     modelCores,
		Memory:    modelMemory,
		Intercept: link.intercept,
	}))
	c.Expect("set stage_reuse = off", "SET")
	var logSum float64
	for _, path := range queries {
		sql, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		var runs []run
		for range modelRuns {
			runs = append(runs, link.measure(c, string(sql)))
		}
		typical := median(runs)
		if testing.Verbose() {
			typical.printStages()
		}
		serial, elapsed := typical.serial, typical.serial+typical.work()
		path64 := max(typical.criticalPath(), typical.work()/modelCores)
		speedUp := elapsed.Seconds() / (serial + path64).Seconds()
		logSum += math.Log(speedUp)
		fmt.Printf("%s: %v on one core, %v outside tasks, a critical path of %v, %.1f times as fast\n",
			filepath.Base(path),
			elapsed.Round(time.Millisecond), serial.Round(time.Millisecond), path64.Round(time.Millisecond), speedUp)
	}
	b.ReportMetric(math.Exp(logSum/float64(len(queries))), "speed-up")
}
