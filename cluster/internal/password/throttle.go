package password

import (
	"context"
	"net"
	"strings"
	"sync"
	"time"
)

// The first failures cost nothing, since people mistype. Each further one doubles the delay.
const (
	freeFailures = 3
	firstDelay   = 100 * time.Millisecond
	longestDelay = 2 * time.Second
	forgetAfter  = 5 * time.Minute
	maxTracked   = 10_000
)

// Throttle slows the logins that follow wrong passwords for one user, or from one host. It never refuses one,
// so that nobody can lock a user out by guessing. The zero value is ready, and it is safe for concurrent use.
type Throttle struct {
	mu     sync.Mutex
	failed map[suspect]failures
}

// suspect is a user or a host.
type suspect struct{ user, host string }

type failures struct {
	count int
	last  time.Time
}

// Pass records an attempt from an address, and waits until its outcome may be told. A right password waits too,
// or a guesser could take any delay for a refusal and hang up.
func (t *Throttle) Pass(ctx context.Context, user, address string, isRight bool) {
	delay := t.record(user, address, isRight, time.Now())
	if delay == 0 {
		return
	}
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
}

func (t *Throttle) record(user, address string, isRight bool, now time.Time) time.Duration {
	const longestName = 63
	host, _, _ := net.SplitHostPort(address)
	byUser, byHost := suspect{user: strings.Clone(user[:min(len(user), longestName)])}, suspect{host: host}
	t.mu.Lock()
	defer t.mu.Unlock()
	most := 0
	for _, s := range []suspect{byUser, byHost} {
		f := t.failed[s]
		if now.Sub(f.last) > forgetAfter {
			f.count = 0
		}
		most = max(most, f.count)
		if isRight {
			delete(t.failed, s)
		} else {
			t.remember(s, failures{count: f.count + 1, last: now})
		}
	}
	if most < freeFailures {
		return 0
	}
	return min(firstDelay<<min(most-freeFailures, 10), longestDelay)
}

func (t *Throttle) remember(s suspect, f failures) {
	if t.failed == nil {
		t.failed = map[suspect]failures{}
	}
	for other := range t.failed { // A map's order is random.
		if len(t.failed) < maxTracked {
			break
		}
		delete(t.failed, other)
	}
	t.failed[s] = f
}
