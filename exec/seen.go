package exec

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// seenSet passes on each row only the first time that it comes. It keeps the latest rows in a hash table, and
// the rest on disk behind a Bloom filter. The rows that the filter cannot rule out wait, and are looked for together.
type seenSet struct {
	*pipeline
	columns     []types.Type
	emit        vector.Emit
	reservation *memory.Reservation
	recent      *hashtable.Table
	// older and bloom are nil until recent has been spilled.
	older    *divided
	bloom    []uint64
	suspects *hashtable.Table

	scratch hashtable.Scratch
	fresh   []int32
	hashes  []uint64
	picked  *vector.Batch
}

func (p *pipeline) newSeenSet(columns []types.Type, emit vector.Emit) *seenSet {
	return &seenSet{
		pipeline: p, columns: columns, emit: emit, reservation: p.shuffle.Reserve("the rows that a recursion has seen"),
		recent: hashtable.NewTable(columns), suspects: hashtable.NewTable(columns), picked: vector.Blank(len(columns)),
	}
}

func (s *seenSet) close() {
	s.reservation.Release()
	s.older.close()
}

// add takes more rows. Some of the new ones may not be emitted until settle.
func (s *seenSet) add(b *vector.Batch) error {
	s.fresh = s.recent.InsertNew(&s.scratch, b, s.fresh)
	slices.Sort(s.fresh)
	if s.older != nil {
		s.setAsideSuspects(b)
	}
	if err := s.emitRows(b, s.fresh); err != nil {
		return err
	}
	if s.reservation.Fits(s.recent.Footprint()+s.suspects.Footprint()+8*int64(len(s.bloom))) ||
		isOneBatch(s.recent.Keys) {
		return nil
	}
	return s.spill()
}

func (s *seenSet) emitRows(b *vector.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	s.picked.Pick(b, rows)
	return s.picked.Bounded(s.emit)
}

// bloomBits returns the word of the filter that stands for a hash, and its bits in that word.
func (s *seenSet) bloomBits(hash uint64) (word *uint64, mask uint64) {
	return &s.bloom[(hash>>18)%uint64(len(s.bloom))], 1<<(hash%64) | 1<<(hash>>6%64) | 1<<(hash>>12%64)
}

// setAsideSuspects moves the fresh rows that may be on disk to the suspects.
func (s *seenSet) setAsideSuspects(b *vector.Batch) {
	s.hashes = vector.Hash(s.hashes, b.Cols, b.Len)
	var suspects []int32
	s.fresh = slices.DeleteFunc(s.fresh, func(row int32) bool {
		word, mask := s.bloomBits(s.hashes[row])
		if *word&mask == mask {
			suspects = append(suspects, row)
		}
		return *word&mask == mask
	})
	if suspects != nil {
		s.picked.Pick(b, suspects)
		s.suspects.Insert(&s.scratch, s.picked)
	}
}

// settle emits the suspects that are not on disk.
func (s *seenSet) settle() error {
	suspects := s.suspects.Keys
	if suspects.Len == 0 {
		return nil
	}
	defer s.suspects.Reset()
	var parts partSet
	if err := suspects.Chunks(func(b *vector.Batch) error { return s.older.by.Deal(b, &parts) }); err != nil {
		return err
	}
	isOld := make([]bool, suspects.Len)
	mark := func(b *vector.Batch) error {
		for _, id := range s.suspects.Find(&s.scratch, b) {
			if id >= 0 {
				isOld[id] = true
			}
		}
		return nil
	}
	for part, hasSuspects := range parts {
		if !hasSuspects {
			continue
		}
		if err := s.replay(s.older.Part(part))(mark); err != nil {
			return err
		}
	}
	rows := slices.DeleteFunc(slices.Clone(vector.Identity(suspects.Len)), func(row int32) bool { return isOld[row] })
	for some := range slices.Chunk(rows, vector.BatchSize) {
		if err := s.emitRows(suspects, some); err != nil {
			return err
		}
	}
	return nil
}

// partSet notes the parts of a spill to which rows belong.
type partSet [spillParts]bool

func (p *partSet) Write(part int, _ *vector.Batch, _ []int32) error {
	p[part] = true
	return nil
}

func (*partSet) Flush() error { return nil }
func (*partSet) Close()       {}

func (s *seenSet) spill() error {
	if err := s.settle(); err != nil {
		return err
	}
	if s.older == nil {
		const bloomShare, leastWords = 16, 1 << 16
		keys := make([]int, len(s.columns))
		for i := range keys {
			keys[i] = i
		}
		s.older = s.divide(s.columns, keys, 1)
		s.bloom = make([]uint64, max(s.reservation.Limit()/bloomShare/8, leastWords))
	}
	err := s.recent.Keys.Chunks(func(b *vector.Batch) error {
		s.hashes = vector.Hash(s.hashes, b.Cols, b.Len)
		for _, hash := range s.hashes {
			word, mask := s.bloomBits(hash)
			*word |= mask
		}
		return s.older.add(b)
	})
	s.recent, s.suspects = hashtable.NewTable(s.columns), hashtable.NewTable(s.columns)
	return cmp.Or(err, s.older.Flush(), s.reservation.Insist(8*int64(len(s.bloom))))
}
