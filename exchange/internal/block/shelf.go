package block

import (
	"container/list"
	"errors"
	"maps"
	"slices"
)

// Label names one task's output by what it holds, so that any query can find it.
type Label struct {
	// Fingerprint stands for the stage and all that it reads. It is empty if the output is not to be kept.
	Fingerprint string
	// Run tells apart computations that divided the stage into tasks differently. It is 0 if all divide it alike.
	Run         uint64
	Task, Tasks int32
}

// Limits on the outputs that are kept although no query uses them. They may also take at most half of the store's memory.
const (
	maxIdleBytes   = 1 << 30
	maxIdleOutputs = 10_000
)

// shelf holds the outputs that have labels. One outlasts its queries if all of it is in memory.
type shelf struct {
	labelled map[Label]*Output
	// idle holds those that no query uses, with the longest unused first.
	idle      list.List
	idleBytes int64
}

func (s *Store) use(o *Output) {
	if o.users++; o.idle != nil {
		s.idle.Remove(o.idle)
		o.idle, s.idleBytes = nil, s.idleBytes-o.reservation.Bytes()
	}
}

func (s *Store) leave(o *Output) {
	if o.users--; o.users > 0 {
		return
	}
	if s.labelled[o.label] != o || o.Spilled() > 0 {
		s.drop(o)
		return
	}
	o.reservation.Move(s.memory) // It no longer counts against the role that made it.
	o.idle, s.idleBytes = s.idle.PushBack(o), s.idleBytes+o.reservation.Bytes()
	for s.idleBytes > min(s.memory.Limit()/2, maxIdleBytes) || s.idle.Len() > maxIdleOutputs {
		s.evict()
	}
}

func (s *Store) drop(o *Output) {
	if s.labelled[o.label] == o {
		delete(s.labelled, o.label)
	}
	o.Discard()
}

func (s *Store) evict() bool {
	if s.idle.Len() == 0 {
		return false
	}
	o, _ := s.idle.Front().Value.(*Output)
	s.use(o)
	s.drop(o)
	return true
}

// Evict frees the output that has been unused for longest, and reports whether there was one.
func (s *Store) Evict() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.evict()
}

// Shelve labels a committed output, unless another has that label.
func (s *Store) Shelve(id OutputID, label Label) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o, ok := s.outputs[id.QueryID][id]; ok && s.labelled[label] == nil {
		s.labelled[label], o.label = o.Output, label
	}
}

// errEvicted reports that no output has a label any more.
var errEvicted = errors.New("the output is no longer kept")

// Claim gives the output with a label one more name, and copies nothing.
func (s *Store) Claim(label Label, id OutputID) (*Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.labelled[label]; o != nil {
		return s.name(o, id), nil
	}
	return nil, errEvicted
}

// Labels lists all that can be claimed.
func (s *Store) Labels() []Label {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.labelled))
}

// IdleBytes returns the memory of the outputs that no query uses.
func (s *Store) IdleBytes() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.idleBytes
}
