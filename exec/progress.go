package exec

import (
	"time"

	"github.com/zarrowdb/zarrow/internal/plan"
)

// progress is how far a task has come.
type progress struct {
	input inputProgress
	// reported is the task's age when it last called Env.Progress.
	reported               time.Duration
	sharedTime, sharedPath time.Duration
}

// inputProgress counts the rows of a task's scan or series, or else the bytes of its own blocks.
type inputProgress struct {
	total float64
	// current is the part of the input that the batch in hand stands for.
	current inputSpan
	// reached is the furthest that the task has come.
	reached float64
}

type inputSpan struct{ from, size float64 }

// pass calls work for the next so much of the input.
func (p *inputProgress) pass(size float64, work func() error) error {
	from := p.current.from
	p.current.size = size
	err := work()
	p.current = inputSpan{from: from + size}
	p.reached = max(p.reached, p.current.from)
	return err
}

// passPart calls work for a share of the batch in hand. A join uses it, since it may spend hours on one batch.
func (p *pipeline) passPart(from, to float64, work func() error) error {
	whole := p.input.current
	p.input.current.from += whole.size * from
	err := p.input.pass(whole.size*(to-from), work)
	p.input.current = whole
	p.switchTo(p.current) // Progress is reported even if the work has emitted nothing.
	return err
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
		Operators: p.operatorMetrics(), ShareDone: min(p.input.reached/max(p.input.total, 1), 1),
		Time: time.Since(p.began), SharedTime: p.sharedTime, SharedPath: p.sharedPath,
	}
	m.Read, m.Spilled = p.shuffle.Metrics()
	return m
}
