package exchange

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Partitioner deals one task's rows to partitions. A row's partition depends on the row alone.
type Partitioner interface {
	// Count returns the number of partitions.
	Count() int
	// Deal passes all of b's rows to w.
	Deal(b *vector.Batch, w Writer) error
}

// Single puts every row in one partition. It is a broadcast if every reducer reads that.
type Single struct{}

// Count implements Partitioner.
func (Single) Count() int { return 1 }

// Deal implements Partitioner.
func (Single) Deal(b *vector.Batch, w Writer) error { return w.Write(0, b, vector.Identity(b.Len)) }

// dealer groups a batch's rows by the partition assigned to each.
type dealer struct {
	assigned []int32
	ends     []int32 // by partition
	rows     []int32
}

func newDealer(count int) dealer { return dealer{ends: make([]int32, count)} }

func (d *dealer) Count() int { return len(d.ends) }

func (d *dealer) deal(b *vector.Batch, w Writer) error {
	ends := d.ends
	clear(ends)
	for _, p := range d.assigned {
		ends[p]++
	}
	var start int32
	for p, n := range ends {
		ends[p], start = start, start+n
	}
	d.rows = vector.Resize(d.rows, b.Len)
	rows := d.rows
	for row, p := range d.assigned {
		rows[ends[p]] = int32(row)
		ends[p]++
	}
	start = 0
	for p, end := range ends {
		if end > start {
			if err := w.Write(p, b, rows[start:end]); err != nil {
				return err
			}
		}
		start = end
	}
	return nil
}

type byHash struct {
	dealer
	columns []int
	keys    vector.Batch
	hashes  []uint64
	salt    uint64
}

// ByHash puts rows that agree in the given columns in the same one of count partitions.
func ByHash(columns []int, count int) Partitioner {
	return &byHash{dealer: newDealer(count), columns: columns}
}

// ByHashAgain is ByHash for rows that it has already put together. Each round, from 1, divides them in another way.
func ByHashAgain(columns []int, count, round int) Partitioner {
	return &byHash{dealer: newDealer(count), columns: columns, salt: uint64(round)}
}

func (p *byHash) Deal(b *vector.Batch, w Writer) error {
	p.hashes = vector.Hash(p.hashes, p.keys.Project(b, p.columns).Cols, b.Len)
	for i := 0; p.salt != 0 && i < b.Len; i++ {
		p.hashes[i] = vector.Rehash(p.hashes[i], p.salt)
	}
	p.assigned = vector.Resize(p.assigned, b.Len)
	assigned, count := p.assigned[:len(p.hashes)], uint64(p.Count())
	for i, h := range p.hashes {
		assigned[i] = int32(h >> 32 * count >> 32)
	}
	return p.deal(b, w)
}

type byRange struct {
	dealer
	order  []vector.SortKey
	bounds *vector.Batch
}

// Bounds picks the rows of a sample that cut it into count equal ranges. They depend only on the sample's keys, not its
// order.
func Bounds(sample *vector.Batch, order []vector.SortKey, count int) *vector.Batch {
	sorted := vector.Sort(sample, order)
	var rows []int32
	for i := 1; i < count && sample.Len > 0; i++ {
		rows = append(rows, sorted[i*sample.Len/count])
	}
	bounds := vector.NewBatch(sample.Types())
	bounds.AppendRows(sample, rows)
	return bounds
}

// Sample gathers the rows from which Bounds are drawn. Whatever their order, it keeps the same ones, and a bounded
// number.
type Sample struct {
	Rows *vector.Batch
	// Only rows with this many leading zeros in a hash are kept.
	zeros  int
	hashes []uint64
}

// Add copies in those of b's rows that are kept.
func (s *Sample) Add(b *vector.Batch) error {
	const most = 100_000
	s.take(b)
	for s.Rows.Len > most {
		all := s.Rows
		s.Rows, s.zeros = vector.NewBatch(all.Types()), s.zeros+1
		s.take(all)
	}
	return nil
}

func (s *Sample) take(b *vector.Batch) {
	var rows []int32
	s.hashes = vector.Hash(s.hashes, b.Cols, b.Len)
	for i, h := range s.hashes {
		if bits.LeadingZeros64(vector.Rehash(h, 1)) >= s.zeros {
			rows = append(rows, int32(i))
		}
	}
	s.Rows.AppendRows(b, rows)
}

// ByRange puts each row in the partition of the first bound that is not before it, so that partitions follow one
// another in order.
func ByRange(order []vector.SortKey, bounds *vector.Batch) Partitioner {
	return &byRange{dealer: newDealer(bounds.Len + 1), order: order, bounds: bounds}
}

func (p *byRange) Deal(b *vector.Batch, w Writer) error {
	p.assigned = vector.Resize(p.assigned, b.Len)
	first, edges := b.Cols[p.order[0].Col], p.firstKeys()
	for i := range p.assigned {
		from, to := 0, p.bounds.Len
		if edges != nil && !first.IsNull(i) { // Only the bounds that tie in the first key need comparing in full.
			rank := first.Rank(i) ^ p.flip()
			from, _ = slices.BinarySearch(edges, rank)
			to = from
			if from < len(edges) && edges[from] == rank {
				to = len(edges)
			}
		}
		if from < to {
			from += sort.Search(to-from, func(j int) bool {
				return vector.CompareRows(p.order, b, i, p.bounds, from+j) <= 0
			})
		}
		p.assigned[i] = int32(from)
	}
	return p.deal(b, w)
}

// flip has all its bits set if the first key descends, and so reverses the order of ranks.
func (p *byRange) flip() int64 { return -int64(vector.Bit(p.order[0].Desc)) }

// firstKeys returns the rising ranks of the bounds' first keys, or nil if those do not decide their order.
func (p *byRange) firstKeys() (ranks []int64) {
	keys := p.bounds.Cols[p.order[0].Col]
	if (!keys.Type.IsWord() && !keys.Type.Kind.IsFloat()) || keys.Valid != nil {
		return nil
	}
	for i := range p.bounds.Len {
		ranks = append(ranks, keys.Rank(i)^p.flip())
	}
	return ranks
}

type sampling struct {
	stride uint64
	hashes []uint64
	rows   []int32
}

// Sampling puts every row in partition 0, and about one in stride in partition 1 as well.
// It samples by hash, not by position, so that a task run again draws the same sample.
func Sampling(stride uint64) Partitioner { return &sampling{stride: stride} }

func (*sampling) Count() int { return 2 }

func (p *sampling) Deal(b *vector.Batch, w Writer) error {
	p.hashes, p.rows = vector.Hash(p.hashes, b.Cols, b.Len), p.rows[:0]
	for i, h := range p.hashes {
		if h&(1<<32-1)*p.stride>>32 == 0 {
			p.rows = append(p.rows, int32(i))
		}
	}
	if err := (Single{}).Deal(b, w); err != nil || len(p.rows) == 0 {
		return err
	}
	return w.Write(1, b, p.rows)
}

// dealAll deals what produce emits. It gathers small batches first, since a row or two for each partition costs far
// more than copying them.
func dealAll(produce func(vector.Emit) error, p Partitioner, w Writer, columns []types.Type) error {
	const rowsEach = 16
	least := min(rowsEach*(p.Count()-1), vector.BatchSize/2)
	return inFullerBatches(produce, columns, least, func(b *vector.Batch) error { return p.Deal(b, w) })
}

// inFullerBatches passes on what produce emits, in order, and joins the batches that have fewer than least rows.
func inFullerBatches(produce func(vector.Emit) error, columns []types.Type, least int, emit vector.Emit) error {
	const mostBytes = 256 << 10
	gathered := vector.NewBatch(columns)
	flush := func() error {
		if gathered.Len == 0 {
			return nil
		}
		defer gathered.Reset()
		return emit(gathered)
	}
	err := produce(func(b *vector.Batch) error {
		isSmall := b.Len < least && gathered.Size()+b.CopiedBytes() < vector.MaxBatchBytes
		if !isSmall || gathered.Len+b.Len > vector.BatchSize || gathered.Size() > mostBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		if !isSmall {
			return emit(b)
		}
		gathered.Append(b)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
