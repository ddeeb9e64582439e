// Package master keeps the cluster's membership, and grants applications their executors.
//
// It is on no query's path, and keeps nothing that workers and applications do not tell the next master again.
package master

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

// Master is one coordinator's candidate. It is safe for concurrent use.
type Master struct {
	mu          sync.Mutex
	leader      *pb.Leadership // nil if none is known
	self        bool
	term        *term // nil unless this one leads and has had a member
	fencedUntil time.Time
}

// term is one spell of leadership.
type term struct {
	roster
	leader *pb.Leadership
	over   chan struct{}
	// Each member's latest registration, so that the end of an earlier one does not remove it.
	workers  map[string]*Member
	watchers map[uint64]*Member
}

// Member is a registration.
type Member struct {
	// Over is closed when the master that took the registration stops leading.
	Over   <-chan struct{}
	Leader *pb.Leadership
	Leave  func()
	update func(*pb.Membership)
}

// errNotLeading refuses a registration.
var errNotLeading = errors.New("that coordinator is not the master")

// New returns a master that does not lead.
func New() *Master { return new(Master) }

// SetLeader tells the master who has been elected, or with nil that nobody is known to be.
func (m *Master) SetLeader(leader *pb.Leadership, self bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !self || m.leader == nil || m.leader.Epoch != leader.Epoch {
		m.stepDown()
		m.fencedUntil = time.Time{}
	}
	m.leader, m.self = leader, self
}

// Leader returns who has been elected, or nil, and whether it is this master.
func (m *Master) Leader() (leader *pb.Leadership, self bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.leader, m.self
}

func (m *Master) stepDown() {
	if m.term != nil {
		close(m.term.over)
		m.term = nil
	}
}

// admit returns the current term, unless the caller has seen a later one: a master that was only paused learns so here.
// If the election still names it once members have forgotten that epoch, ZooKeeper has lost its data, and it leads
// again.
func (m *Master) admit(epoch int64) (*term, error) {
	switch {
	case !m.self || time.Now().Before(m.fencedUntil):
		return nil, errNotLeading
	case epoch > m.leader.Epoch:
		if m.leader.Epoch > 0 { // a master that needed no election has no successor
			slog.Warn("stepping down: there has been a later master", "epoch", m.leader.Epoch, "later", epoch)
			m.stepDown()
			m.fencedUntil = time.Now().Add(fenceMemory)
		}
		return nil, errNotLeading
	case m.term == nil:
		m.term = &term{
			leader: m.leader, over: make(chan struct{}), workers: map[string]*Member{}, watchers: map[uint64]*Member{},
		}
	}
	return m.term, nil
}

func (t *term) publish() {
	grants := t.grants()
	for id, watcher := range t.watchers {
		watcher.update(&pb.Membership{
			Leader: t.leader, Workers: t.roster.workers, Applications: t.applications, Grants: grants[id],
		})
	}
}

// AddWorker registers a worker, or its new state. epoch is the highest that it has seen.
func (m *Master) AddWorker(w *pb.Worker, epoch int64) (*Member, error) {
	return register(m, epoch, w.Id, func(t *term) map[string]*Member { return t.workers }, nil,
		func(t *term) { t.putWorker(w) }, func(t *term) { t.loseWorker(w.Id) })
}

// AddApplication registers an application. update, which must not block, gets the membership now and after each change.
func (m *Master) AddApplication(a *pb.Application, epoch int64, update func(*pb.Membership)) (*Member, error) {
	return register(m, epoch, a.Id, func(t *term) map[uint64]*Member { return t.watchers }, update,
		func(t *term) { t.putApplication(a) }, func(t *term) { t.removeApplication(a.Id) })
}

func register[K comparable](
	m *Master,
	epoch int64,
	key K,
	members func(*term) map[K]*Member,
	update func(*pb.Membership),
	add, remove func(*term),
) (*Member, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, err := m.admit(epoch)
	if err != nil {
		return nil, err
	}
	member := &Member{Over: t.over, Leader: t.leader, update: update}
	member.Leave = func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.term == t && members(t)[key] == member {
			delete(members(t), key)
			remove(t)
			t.publish()
		}
	}
	members(t)[key] = member
	add(t)
	t.publish()
	return member, nil
}

// Follow keeps an application in this process registered with this master, until ctx or the term ends.
func (m *Master) Follow(ctx context.Context, a *pb.Application, epoch int64, update func(*pb.Membership)) error {
	member, err := m.AddApplication(a, epoch, update)
	if err != nil {
		return err
	}
	defer member.Leave()
	select {
	case <-ctx.Done():
		return nil
	case <-member.Over:
		return errNotLeading
	}
}
