package transaction

import (
	"context"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// This file counts for sequences. Counting is no part of any transaction: a coordinator reserves a block of values
// by a commit of its own, and gives them out from memory.

// block is the values that this coordinator has reserved of one sequence.
type block struct {
	mu     sync.Mutex
	series catalog.Series
	// reserved is the counter as the reservation left it. left values follow the one that was given last.
	reserved   catalog.Counter
	last, left int64
	// size is how many were asked for then, and when.
	size int64
	when time.Time
}

func (m *Manager) blockOf(s *catalog.Series) *block {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.blocks[s.Counter] == nil {
		m.blocks[s.Counter] = new(block)
	}
	return m.blocks[s.Counter]
}

// counter returns a sequence's in a state, less the values that the block could still give back.
func (b *block) counter(s *catalog.Series, state *catalog.State) catalog.Counter {
	counter := state.Marks(s.Counter).Counter
	switch {
	case counter.Epoch == 0:
		return catalog.Counter{Last: s.First, Epoch: 1}
	case counter == b.reserved:
		counter.Last = b.last
	}
	return counter
}

// count commits what change makes of a sequence's counter.
func (m *Manager) count(ctx context.Context, s *catalog.Series, b *block, change func(*catalog.Counter) error) error {
	var counter catalog.Counter
	prepare := func(head *catalog.State, _ []*catalog.Commit) (*catalog.Commit, error) {
		counter = b.counter(s, head)
		err := change(&counter)
		return &catalog.Commit{Counters: map[string]catalog.Counter{s.Counter: counter}}, err
	}
	_, err := m.log.Commit(ctx, m.log.Known(), prepare)
	b.reserved, b.left = (catalog.Counter{}), 0
	if err == nil {
		b.series, b.reserved, b.last = *s, counter, counter.Last
	} else if sqlerr.From(err).Code == sqlerr.CompletionUnknown { // At worst some values are never used.
		return sqlerr.New(sqlerr.IOError, "%v", err)
	}
	return err
}

// stepsLeft returns how many values follow one before a sequence ends.
func stepsLeft(s *catalog.Series, value int64) uint64 {
	switch {
	case value < s.Min || value > s.Max:
		return 0
	case s.Increment > 0:
		return uint64(s.Max-value) / uint64(s.Increment)
	default:
		return uint64(value-s.Min) / uint64(-s.Increment)
	}
}

// NextValue returns a value that the sequence gives to no one else.
func (m *Manager) NextValue(ctx context.Context, e *catalog.Entry) (int64, error) {
	const usualBlock, largestBlock = 32, 1 << 20
	s, b := e.Series, m.blockOf(e.Series)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.left > 0 && b.series == *s && m.log.Known().Marks(s.Counter).Counter.Epoch == b.reserved.Epoch {
		b.last, b.left = b.last+s.Increment, b.left-1
		return b.last, nil
	}
	// Blocks grow while they are used up quickly, so that a load makes few commits and a crash leaves a small gap.
	b.size = min(max(2*b.size, 1), largestBlock)
	if time.Since(b.when) > time.Second {
		b.size = min(b.size, usualBlock)
	}
	var first, more int64
	err := m.count(ctx, s, b, func(c *catalog.Counter) error {
		first = c.Last
		switch {
		case !c.IsCalled:
		case stepsLeft(s, first) > 0:
			first += s.Increment
		case s.Cycle && s.Increment > 0:
			first = s.Min
		case s.Cycle:
			first = s.Max
		default:
			return sqlerr.New(sqlerr.SequenceLimitExceeded,
				`nextval: reached the end of sequence "%s" (%d)`, e.Name, first)
		}
		more = int64(min(stepsLeft(s, first), uint64(b.size-1)))
		c.Last, c.IsCalled = first+more*s.Increment, true
		return nil
	})
	if err == nil {
		b.last, b.left, b.when = first, more, time.Now()
	}
	return first, err
}

// SetValue makes a sequence go on after a value, or unless isCalled with it.
func (m *Manager) SetValue(ctx context.Context, e *catalog.Entry, value int64, isCalled bool) error {
	s, b := e.Series, m.blockOf(e.Series)
	if value < s.Min || value > s.Max {
		const message = `setval: value %d is out of bounds for sequence "%s" (%d..%d)`
		return sqlerr.New(sqlerr.NumericOutOfRange, message, value, e.Name, s.Min, s.Max)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return m.count(ctx, s, b, func(c *catalog.Counter) error {
		*c = catalog.Counter{Last: value, IsCalled: isCalled, Epoch: c.Epoch + 1}
		return nil
	})
}

// Counter returns how far a sequence has counted. That includes what other coordinators hold.
func (m *Manager) Counter(e *catalog.Entry) catalog.Counter {
	b := m.blockOf(e.Series)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.counter(e.Series, m.log.Known())
}

// returnBlocks leaves no gap where no other coordinator has counted since. No session may be left.
func (m *Manager) returnBlocks(ctx context.Context) {
	for _, b := range m.blocks {
		if b.left > 0 {
			_ = m.count(ctx, new(b.series), b, func(*catalog.Counter) error { return nil }) // A gap does no harm.
		}
	}
}
