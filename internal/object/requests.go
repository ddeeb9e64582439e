package object

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// maxRequests is how many ranges a process asks for at once. A store answers each slowly, but takes hundreds together.
const maxRequests = 128

// requests lets the reads of a process start in the order in which they were asked for, and hedges the slow ones.
type requests struct {
	slots, hedges *semaphore.Weighted
	// usual is a moving average of how long one takes, in nanoseconds.
	usual atomic.Int64
}

func newRequests() *requests {
	const maxHedges = maxRequests / 16
	return &requests{slots: semaphore.NewWeighted(maxRequests), hedges: semaphore.NewWeighted(maxHedges)}
}

// do makes a read. If that takes several times as long as usual it makes it again, and the first answer counts.
func (r *requests) do(ctx context.Context, read func(context.Context) ([][]byte, error)) ([][]byte, error) {
	const slowness, leastWait, memoryOfAverage = 4, 250 * time.Millisecond, 16
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer r.slots.Release(1)

	type answer struct {
		blocks [][]byte
		err    error
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	answers, began := make(chan answer, 2), time.Now()
	try := func() {
		blocks, err := read(ctx)
		answers <- answer{blocks, err}
	}
	running.Go(try)
	late := time.NewTimer(max(slowness*time.Duration(r.usual.Load()), leastWait))
	defer late.Stop()
	for {
		select {
		case a := <-answers:
			r.usual.Add((int64(time.Since(began)) - r.usual.Load()) / memoryOfAverage)
			return a.blocks, a.err
		case <-late.C:
			if r.hedges.TryAcquire(1) {
				running.Go(func() {
					defer r.hedges.Release(1)
					try()
				})
			}
		}
	}
}
