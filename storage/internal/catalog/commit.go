package catalog

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file adds records to the log. The commits that are waiting share one, so that a slow store makes no queue.

// Prepare returns a transaction's commit as it must be to follow head, or the reason why it cannot.
// missed is the commits between the state that the transaction was checked against and head.
// It may be called several times, from another goroutine, and must not wait for anything.
type Prepare func(head *State, missed []*Commit) (*Commit, error)

// proposal is a commit that waits for a record. Until it is done, it belongs to whoever has the turn.
type proposal struct {
	prepare Prepare
	// missed holds the commits up to the position seen.
	missed []*Commit
	seen   int64

	done     chan struct{}
	position int64
	err      error
}

// Commit adds a commit to the log, and returns its position. checked is the state that it was checked against.
// After an error of SQLSTATE 40003 it may be in the log, now or later. Any other error proves that it is not.
func (l *Log) Commit(ctx context.Context, checked *State, prepare Prepare) (int64, error) {
	ctx = context.WithoutCancel(ctx) // the outcome must be learnt, and other transactions may depend on this call
	p := &proposal{prepare: prepare, seen: checked.position, done: make(chan struct{})}
	l.mu.Lock()
	l.waiting = append(l.waiting, p)
	l.mu.Unlock()
	for {
		select {
		case <-p.done:
			return p.position, p.err
		case l.turn <- struct{}{}:
			written := l.writeWaiting(ctx)
			<-l.turn
			if written != nil && written.needsCheckpoint() {
				l.checkpoint(ctx, written)
			}
		}
	}
}

func (p *proposal) end(position int64, err error) {
	p.position, p.err = position, err
	close(p.done)
}

// writeWaiting tries once to write a record, and returns the state after it if it has. It needs the turn.
func (l *Log) writeWaiting(ctx context.Context) *State {
	l.mu.Lock()
	b := &batch{base: l.head, state: l.head}
	waiting := l.waiting
	l.waiting = nil
	l.mu.Unlock()
	for _, p := range waiting {
		if err := l.catchUp(ctx, p, b.base); err != nil {
			p.end(0, err)
		} else {
			b.add(p)
		}
	}
	defer func() { l.putBack(b.deferred) }()
	if len(b.members) == 0 {
		return nil
	}
	position, r := b.base.position+1, newRecord(b.commits...)
	err := object.Claim(ctx, l.store, l.path(position, recordSuffix), r.encode())
	if errors.Is(err, fs.ErrExist) {
		_, err = l.Latest(ctx)
		if err == nil {
			b.deferred = append(b.members, b.deferred...)
			return nil
		}
	}
	if err == nil {
		l.extend(position, r)
	}
	for _, p := range b.members {
		p.end(position, err)
	}
	if err != nil {
		return nil
	}
	return b.state
}

func (l *Log) putBack(proposals []*proposal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(proposals, l.waiting...)
}

func (l *Log) catchUp(ctx context.Context, p *proposal, head *State) error {
	records, err := l.records(ctx, p.seen, head.position)
	for _, r := range records {
		p.missed = append(p.missed, r.Commits...)
	}
	p.seen = head.position
	return err
}

// batch is the commits of one record. Each follows those before it, and state is the result.
type batch struct {
	base, state       *State
	commits           []*Commit
	members, deferred []*proposal
}

func (b *batch) add(p *proposal) {
	var c *Commit
	err := func() (err error) {
		defer sqlerr.Recover(&err) // a panic must not leave the others waiting
		c, err = p.prepare(b.state, slices.Concat(p.missed, b.commits))
		return err
	}()
	switch {
	case err != nil && len(b.commits) == 0:
		p.end(0, err)
		return
	case err != nil || !b.hasRoomFor(c): // what stands in its way may yet fail, so it is judged after that
		b.deferred = append(b.deferred, p)
		return
	}
	position := b.base.position + 1
	for id, w := range c.Writes {
		w.Position, w.Previous = position, b.base.Marks(id).Written
	}
	b.state = b.state.after(position, c)
	b.commits, b.members = append(b.commits, c), append(b.members, p)
}

// hasRoomFor lets a record write to a table more than once only if all those writes are appends.
func (b *batch) hasRoomFor(c *Commit) bool {
	for id, w := range c.Writes {
		for _, earlier := range b.commits {
			if other := earlier.Writes[id]; other != nil && (!w.IsAppend() || !other.IsAppend()) {
				return false
			}
		}
	}
	return true
}
