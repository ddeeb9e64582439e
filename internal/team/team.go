// Package team lets tasks that are waiting for something help the one that builds it.
package team

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Team is a leader, who calls Each, and whoever takes from Offers meanwhile. It starts no goroutine, so it uses only
// cores that tasks already hold. A nil Team is a leader alone.
type Team struct {
	size   int
	offers chan *Work
	// Shared is the time that the leader has spent on jobs which a large enough team would have taken from it.
	Shared time.Duration
}

// New returns a team that may have up to size members.
func New(size int) *Team { return &Team{size: size, offers: make(chan *Work)} }

// Offers gives work to a member, who must then call Help.
func (t *Team) Offers() <-chan *Work { return t.offers }

// Work is some jobs that can be done in any order.
type Work struct {
	job  func(int)
	jobs int64
	next atomic.Int64
	left sync.WaitGroup

	mu      sync.Mutex
	longest time.Duration
	failure error
}

// Help does jobs until all have been taken.
func (w *Work) Help() {
	for w.doOne() {
		continue
	}
}

func (w *Work) doOne() bool {
	i := w.next.Add(1) - 1
	if i >= w.jobs {
		return false
	}
	defer w.left.Done()
	began := time.Now()
	err := w.try(int(i))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.longest = max(w.longest, time.Since(began))
	if err != nil {
		w.failure = err
	}
	return true
}

func (w *Work) try(i int) (err error) {
	defer sqlerr.Recover(&err)
	w.job(i)
	return nil
}

// Each calls job for each number below n, and returns when all are done. If a job panics, so does Each.
func (t *Team) Each(n int, job func(i int)) {
	if t == nil || n <= 1 {
		for i := range n {
			job(i)
		}
		return
	}
	began := time.Now()
	w := &Work{job: job, jobs: int64(n)}
	w.left.Add(n)
	for more := true; more; more = w.doOne() {
		t.offer(w)
	}
	w.left.Wait()
	t.Shared += time.Since(began) - w.longest
	if w.failure != nil {
		panic(w.failure)
	}
}

// offer wakes the members who are waiting, for as long as there are jobs to spare.
func (t *Team) offer(w *Work) {
	for spare := w.jobs - w.next.Load() - 1; spare > 0; spare-- {
		select {
		case t.offers <- w:
		default:
			return
		}
	}
}

// Parts returns how many parts are worth making of so many rows.
func (t *Team) Parts(rows int) int {
	const leastRows = 4 << 10
	if t == nil {
		return 1
	}
	return max(min(rows/leastRows, t.size), 1)
}

// EachRange divides the numbers below n into Parts(n) ranges, and calls job for each.
func (t *Team) EachRange(n int, job func(part, from, to int)) {
	parts := t.Parts(n)
	t.Each(parts, func(part int) { job(part, part*n/parts, (part+1)*n/parts) })
}
