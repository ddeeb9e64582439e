package exec

import (
	"time"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// OperatorMetrics counts one operator's work.
type OperatorMetrics struct {
	Rows int64
	// Time leaves out that of the operators below and above it.
	Time time.Duration
	// PeakMemory is the most bytes that it had reserved at once.
	PeakMemory, Spilled int64
	// A scan counts the files that it has opened, its requests to object stores, and what it found in the data cache.
	Files, Requests, CacheHits int64
}

// Add counts the same operator's work in another task.
func (m *OperatorMetrics) Add(other OperatorMetrics) {
	m.Rows += other.Rows
	m.Time += other.Time
	m.PeakMemory = max(m.PeakMemory, other.PeakMemory)
	m.Spilled += other.Spilled
	m.Files += other.Files
	m.Requests += other.Requests
	m.CacheHits += other.CacheHits
}

// operator is a plan node within one task. A recursion opens and closes those of its step once for each round.
type operator struct {
	OperatorMetrics
	// memory is the task's budget, and counts what this operator reserves from it.
	memory *memory.Pool
	// While it is open, its expressions count against meter, which reserves through buffers.
	meter   *meter.Meter
	buffers *memory.Reservation
	// reads is set for a scan.
	reads *object.Counters
	// top is set for a projection under a top-N sort.
	top *earlyTop
}

// operators is all of a task's. One at a time is at work, and is charged with the time, memory and spills.
type operators struct {
	byNode map[plan.Node]*operator
	// all is in the order in which plan.Walk visits the nodes.
	all []operator
	// writer stands for the task's shuffle write, which is no node.
	writer  operator
	current *operator
	// since and spilled are the clock and the task's count when current took over.
	began   time.Time
	since   time.Duration
	spilled int64
}

func (p *pipeline) makeOperators() {
	var nodes []plan.Node
	plan.Walk(p.Stage.Root, func(n plan.Node) { nodes = append(nodes, n) })
	budget := p.shuffle.Memory
	p.operators = operators{byNode: map[plan.Node]*operator{}, all: make([]operator, len(nodes)), began: time.Now()}
	for i, n := range nodes {
		p.all[i].memory, p.byNode[n] = budget.Under(nil), &p.all[i]
	}
	p.writer.memory, p.current = budget, &p.writer
}

// switchTo puts another operator to work, and returns the one that was.
func (p *pipeline) switchTo(next *operator) (previous *operator) {
	previous = p.current
	now := time.Since(p.began)
	_, spilled := p.shuffle.Metrics()
	previous.Time += now - p.since
	previous.Spilled += spilled - p.spilled
	p.current, p.since, p.spilled, p.shuffle.Memory = next, now, spilled, next.memory
	p.reportProgress(now)
	return previous
}

func (p *pipeline) open(o *operator) {
	o.buffers = o.memory.Reserve("the values of expressions")
	o.meter = meter.New(p.ctx.Err, o.buffers.Insist)
}

func (o *operator) close() { o.buffers.Release() }

// lendBuffers gives the operator at work another meter, until the function that it returns frees what has been
// reserved through that. An operator that compiles expressions for one part after another would otherwise pile it up.
func (p *pipeline) lendBuffers() (free func()) {
	o := p.current
	meter, buffers := o.meter, o.buffers
	p.open(o)
	return func() {
		o.close()
		o.meter, o.buffers = meter, buffers
	}
}

// meter returns the meter of the operator that is at work.
func (p *pipeline) meter() *meter.Meter { return p.current.meter }

// lend is run for an operator that keeps none of the rows.
func (p *pipeline) lend(n plan.Node, want []plan.ColID, emit vector.Emit) error {
	o := p.byNode[n]
	reader := p.switchTo(o)
	defer p.switchTo(reader)
	p.open(o)
	defer o.close()
	return p.dispatch(n, want, func(b *vector.Batch) error {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		o.Rows += int64(b.Len)
		caller := p.switchTo(reader)
		err := emit(b)
		p.switchTo(caller)
		return err
	})
}

func (p *pipeline) operatorMetrics() []OperatorMetrics {
	metrics := make([]OperatorMetrics, len(p.all))
	for i := range p.all {
		o := &p.all[i]
		metrics[i] = o.OperatorMetrics
		metrics[i].PeakMemory = o.memory.Peak()
		if o.reads != nil {
			metrics[i].Requests, metrics[i].CacheHits = o.reads.Requests.Load(), o.reads.CacheHits.Load()
		}
	}
	return metrics
}
