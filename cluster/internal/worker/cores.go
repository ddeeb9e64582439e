package worker

import (
	"context"
	"slices"
	"sync"
)

// cores lends a worker's cores to tasks. When some must wait, the application that has fewest goes first.
type cores struct {
	mu      sync.Mutex
	free    int
	held    map[uint64]int // by application
	waiting []*waiter
}

type waiter struct {
	app     uint64
	granted chan struct{}
}

func newCores(n int) *cores { return &cores{free: n, held: map[uint64]int{}} }

// acquire waits for a core. Unless it fails, the caller must release it.
func (c *cores) acquire(ctx context.Context, app uint64) error {
	w := &waiter{app: app, granted: make(chan struct{})}
	c.mu.Lock()
	c.waiting = append(c.waiting, w)
	c.grant()
	c.mu.Unlock()
	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	c.mu.Lock()
	withdrawn := c.withdraw(w)
	c.mu.Unlock()
	if !withdrawn {
		c.release(app)
	}
	return ctx.Err()
}

func (c *cores) withdraw(w *waiter) bool {
	i := slices.Index(c.waiting, w)
	if i >= 0 {
		c.waiting = slices.Delete(c.waiting, i, i+1)
	}
	return i >= 0
}

func (c *cores) release(app uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.free, c.held[app] = c.free+1, c.held[app]-1
	if c.held[app] == 0 {
		delete(c.held, app)
	}
	c.grant()
}

func (c *cores) grant() {
	for c.free > 0 && len(c.waiting) > 0 {
		next := slices.MinFunc(c.waiting, func(a, b *waiter) int { return c.held[a.app] - c.held[b.app] })
		c.withdraw(next)
		c.free, c.held[next.app] = c.free-1, c.held[next.app]+1
		close(next.granted)
	}
}

// coreUse is one task's hold on a core.
type coreUse struct {
	cores            *cores
	app              uint64
	isNeeded, isHeld bool
}

func (u *coreUse) take(ctx context.Context) error {
	if !u.isNeeded {
		return ctx.Err()
	}
	err := u.cores.acquire(ctx, u.app)
	u.isHeld = err == nil
	return err
}

func (u *coreUse) give() {
	if u.isHeld {
		u.cores.release(u.app)
	}
	u.isHeld = false
}
