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
	// Base and Splits are set for a task that scans. Base stands for the stage without its files, and Splits has a
	// digest of each split that this task read. By these a scan of other files can still use the output.
	Base, Splits string
}

// Limits on the outputs that are kept although no query uses them. They may also take at most half of the store's
// memory and a quarter of its disk.
const (
	maxIdleBytes   = 1 << 30
	maxIdleOutputs = 10_000
	// maxIdleFiles is low because each holds a file descriptor.
	maxIdleFiles = 256
)

// stageCache holds the outputs that have labels. They outlast their queries for as long as there is room.
type stageCache struct {
	labelled map[Label]*Output
	// idle holds those that no query uses, with the longest unused first. The others count what those take.
	idle                list.List
	idleBytes, idleDisk int64
	idleFiles           int64
}

// countIdle adds an output to the counts, or with a sign of -1 takes it out.
func (s *Store) countIdle(o *Output, sign int64) {
	s.idleBytes += sign * o.reservation.Bytes()
	s.idleDisk += sign * o.Spilled()
	s.idleFiles += sign * min(o.Spilled(), 1)
}

func (s *Store) use(o *Output) {
	o.users++
	if o.idle != nil {
		s.idle.Remove(o.idle)
		o.idle = nil
		s.countIdle(o, -1)
	}
}

func (s *Store) leave(o *Output) {
	o.users--
	if o.users > 0 {
		return
	}
	if s.labelled[o.label] != o || o.scratch.unlink() != nil {
		s.drop(o)
		return
	}
	// It no longer counts against the role that made it.
	o.reservation.Move(s.memory)
	o.scratch.disk.Move(s.disk)
	o.idle = s.idle.PushBack(o)
	s.countIdle(o, 1)
	for s.idleBytes > min(s.memory.Limit()/2, maxIdleBytes) {
		s.evict(holdsMemory)
	}
	for s.idleDisk > s.disk.Limit()/4 || s.idleFiles > maxIdleFiles {
		s.evict(holdsFile)
	}
	for s.idle.Len() > maxIdleOutputs {
		s.evict(func(*Output) bool { return true })
	}
}

func holdsMemory(o *Output) bool { return o.reservation.Bytes() > 0 }

func holdsFile(o *Output) bool { return o.Spilled() > 0 }

func (s *Store) drop(o *Output) {
	if s.labelled[o.label] == o {
		delete(s.labelled, o.label)
	}
	o.Discard()
}

// evict frees the longest unused of the outputs that qualify, and reports whether there was one.
func (s *Store) evict(qualifies func(*Output) bool) bool {
	for entry := s.idle.Front(); entry != nil; entry = entry.Next() {
		o, _ := entry.Value.(*Output)
		if qualifies(o) {
			s.use(o)
			s.drop(o)
			return true
		}
	}
	return false
}

// Evict frees some memory of an output that no query uses, and reports whether it could.
func (s *Store) Evict() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.idleBytes > 0 && s.evict(holdsMemory)
}

// EvictFile is Evict for disk space.
func (s *Store) EvictFile() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.idleFiles > 0 && s.evict(holdsFile)
}

// PutCached labels a committed output, unless another has that label.
func (s *Store) PutCached(id OutputID, label Label) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, ok := s.outputs[id.QueryID][id]
	if ok && s.labelled[label] == nil {
		s.labelled[label], o.label = o.Output, label
	}
}

// ErrEvicted reports that no output has a label any more.
var ErrEvicted = errors.New("the output is no longer kept")

// GetCached gives the output with a label one more name, and copies nothing.
func (s *Store) GetCached(label Label, id OutputID) (*Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.labelled[label]
	if o == nil {
		return nil, ErrEvicted
	}
	return s.name(o, id), nil
}

// Labels lists all that GetCached can give.
func (s *Store) Labels() []Label {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.labelled))
}

// IdleBytes returns the memory and the disk space of the outputs that no query uses.
func (s *Store) IdleBytes() (memory, disk int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.idleBytes, s.idleDisk
}
