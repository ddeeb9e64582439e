package block

import (
	"errors"
	"slices"
	"sync"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Store holds one worker's committed outputs. It is safe for concurrent use.
type Store struct {
	address      string
	folder       string
	memory, disk *memory.Pool

	mu      sync.RWMutex
	outputs map[QueryID]map[OutputID]named
	stageCache
}

// Quota is the budgets that an output counts against beside the store's. Either may be nil.
type Quota struct{ Memory, Disk *memory.Pool }

// named is an output as one query knows it.
type named struct {
	*Output
	status *Status
}

// NewStore returns the store that others know by address. It keeps chunks within a budget, and beyond it in folder,
// within another.
func NewStore(address, folder string, budget, disk *memory.Pool) *Store {
	return &Store{
		address:    address,
		folder:     folder,
		memory:     budget,
		disk:       disk,
		outputs:    map[QueryID]map[OutputID]named{},
		stageCache: stageCache{labelled: map[Label]*Output{}},
	}
}

// Address returns the name by which others know the store.
func (s *Store) Address() string { return s.address }

// name needs the lock, as does unname.
func (s *Store) name(o *Output, id OutputID) *Status {
	if s.outputs[id.QueryID] == nil {
		s.outputs[id.QueryID] = map[OutputID]named{}
	}
	s.unname(id)
	s.use(o)
	status := o.describe(id)
	s.outputs[id.QueryID][id] = named{o, status}
	return status
}

func (s *Store) unname(id OutputID) {
	if o, ok := s.outputs[id.QueryID][id]; ok {
		delete(s.outputs[id.QueryID], id)
		s.leave(o.Output)
	}
}

// HasOutputs reports whether any query has one here.
func (s *Store) HasOutputs() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, outputs := range s.outputs {
		if len(outputs) > 0 {
			return true
		}
	}
	return false
}

// Remove discards all of a query's outputs.
func (s *Store) Remove(query QueryID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.outputs[query] {
		s.unname(id)
	}
	delete(s.outputs, query)
}

// RemoveOutput discards one output, if the store has it.
func (s *Store) RemoveOutput(id OutputID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unname(id)
}

var errMissing = errors.New("the worker does not have it")

func (s *Store) output(id OutputID) (named, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if o, ok := s.outputs[id.QueryID][id]; ok {
		return o, nil
	}
	return named{}, errMissing
}

func (s *Store) find(id ChunkID) (*Output, error) {
	o, err := s.output(id.Output)
	if err == nil && (id.Index < 0 || int(id.Index) >= len(o.chunks)) {
		return nil, errMissing
	}
	return o.Output, err
}

// Locate returns the blocks that some of the store's outputs have for the partitions from from up to to.
func (s *Store) Locate(outputs []OutputID, from, to int32) (blocks []Block, err error) {
	for i, id := range outputs {
		o, err := s.output(id)
		if err != nil {
			return nil, Lost(id, s.address, err)
		}
		blocks = o.status.AppendBlocks(blocks, from, to)
		if i == 0 { // The other outputs tend to have as many.
			blocks = slices.Grow(blocks, len(blocks)*len(outputs))
		}
	}
	return blocks, nil
}

// Load returns a chunk, which the caller must not change. One in memory is not copied.
func (s *Store) Load(id ChunkID, columns []types.Type) (b *vector.Batch, err error) {
	o, err := s.find(id)
	if err == nil {
		b, err = o.Load(int(id.Index), columns)
	}
	if err != nil {
		return nil, Lost(id.Output, s.address, err)
	}
	return b, nil
}
