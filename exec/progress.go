package exec

import (
	"time"

	"github.com/zarrowdb/zarrow/internal/plan"
)

// progress is how far a task has come.
type progress struct {
	// input counts the rows of its scan or series, or else the bytes of its own blocks.
	input struct{ done, total float64 }
	// reported is the task's age when it last called Env.Progress.
	reported               time.Duration
	sharedTime, sharedPath time.Duration
}

func (p *pipeline) inputSize() float64 {
	size := p.Source.To - p.Source.From
	for _, split := range p.Source.Splits {
		size += split.Rows
	}
	for _, input := range p.Stage.Inputs {
		if p.Source.IsZero() && input.Access != plan.Everything && input.Access != plan.TheSample {
			size += p.bytesOf(input)
		}
	}
	return float64(size)
}

func (p *pipeline) reportProgress(now time.Duration) {
	const every = 250 * time.Millisecond
	if now-p.reported >= every && p.Progress != nil {
		p.reported = now
		p.Progress(p.metrics())
	}
}

func (p *pipeline) metrics() Metrics {
	m := Metrics{
		Operators: p.operatorMetrics(), ShareDone: min(p.input.done/max(p.input.total, 1), 1),
		Time: time.Since(p.began), SharedTime: p.sharedTime, SharedPath: p.sharedPath,
	}
	m.Read, m.Spilled = p.shuffle.Metrics()
	return m
}
