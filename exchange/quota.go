package exchange

import (
	"sync"

	"github.com/zarrowdb/zarrow/internal/memory"
)

// Quota bounds what all the tasks of one role may hold on a node. The zero Quota, a superuser's, bounds nothing.
type Quota struct {
	Role string
	// These are percentages of the node's memory and scratch space.
	Memory, Scratch int32
}

// allowance is the budgets that some tasks share, beside the node's own.
type allowance struct {
	memory, disk *memory.Pool
	// blocks is the part of memory that finished blocks may take.
	blocks *memory.Pool
}

// quotas holds an allowance for each quota that has been used.
type quotas struct {
	// ordinary is what all the roles that have quotas share. The rest of the node is left for superusers.
	ordinary allowance

	mu    sync.Mutex
	known map[Quota]allowance
}

func newQuotas(budget, disk *memory.Pool) *quotas {
	const keptForSuperusers = 8
	most := func(p *memory.Pool) *memory.Pool { return memory.NewPool(p.Limit() - p.Limit()/keptForSuperusers) }
	return &quotas{ordinary: allowance{memory: most(budget), disk: most(disk)}, known: map[Quota]allowance{}}
}

func (q *quotas) allowance(quota Quota, budget, disk *memory.Pool) allowance {
	if quota.Role == "" {
		return allowance{}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if a, ok := q.known[quota]; ok {
		return a
	}
	part := func(shared, whole *memory.Pool, percent int32) *memory.Pool {
		return shared.Part(min(whole.Limit()/100*int64(percent), shared.Limit()))
	}
	a := allowance{
		memory: part(q.ordinary.memory, budget, quota.Memory), disk: part(q.ordinary.disk, disk, quota.Scratch),
	}
	a.blocks = a.memory.Share(2)
	q.known[quota] = a
	return a
}
