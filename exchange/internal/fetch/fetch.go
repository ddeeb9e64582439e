// Package fetch brings a reducer its blocks: local ones straight from the store,
// and remote ones in concurrent requests whose bytes in flight are capped.
package fetch

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Metrics counts what was read.
type Metrics struct {
	LocalBlocks, RemoteBlocks int64
	LocalBytes, RemoteBytes   int64
	// WireBytes is what was sent for the remote bytes, and StoredBytes the part of those that the shuffle store gave.
	WireBytes, StoredBytes int64
	// Wait is the time spent with nothing to work on.
	Wait         time.Duration
	PeakInFlight int64
}

// Add folds in another reader's metrics. The peak stays that of one reader.
func (m *Metrics) Add(o Metrics) {
	m.LocalBlocks += o.LocalBlocks
	m.RemoteBlocks += o.RemoteBlocks
	m.LocalBytes += o.LocalBytes
	m.RemoteBytes += o.RemoteBytes
	m.WireBytes += o.WireBytes
	m.StoredBytes += o.StoredBytes
	m.Wait += o.Wait
	m.PeakInFlight = max(m.PeakInFlight, o.PeakInFlight)
}

// RequestsInFlight is how many full requests fit in the cap, so that several workers send at once.
const RequestsInFlight = 5

// maxRequests bounds the requests under way when they are all small.
const maxRequests = 64

// Fetcher serves one task, one Fetch at a time.
type Fetcher struct {
	// Local returns the store at an address if it is in this worker, and otherwise nil.
	Local       func(address string) *block.Store
	Remote      block.Source
	Compression block.Compression
	MaxInFlight int64
	Metrics     Metrics
}

// Chunk is a chunk that has arrived: number Index of block number Block. A merged one is named for the first in it.
type Chunk struct {
	Block, Index int
	// Remote holds a remote chunk's rows. For a local one it is nil, and Load reads the store.
	Remote *vector.Batch

	id      block.ChunkID
	size    int64
	encoded block.Encoded
	store   *block.Store
	columns []types.Type
}

// Load returns the chunk's rows, which the caller may keep and must not change.
func (p Chunk) Load() (*vector.Batch, error) {
	if p.Remote != nil {
		return p.Remote, nil
	}
	return p.store.Load(p.id, p.columns)
}

// Recycle declares that nothing refers to the chunk's rows any more.
func (p Chunk) Recycle() {
	if p.Remote != nil {
		p.encoded.Recycle()
	}
}

// request is chunks from one worker.
type request struct {
	address string
	chunks  []Chunk
	bytes   int64
}

// arrival is a chunk of a request, or its failure.
type arrival struct {
	chunk Chunk
	last  bool
	wire  int64
	err   error
}

// Fetch passes each chunk of the blocks to consume, once, in any order. A remote chunk counts against the cap until
// consume returns.
func (f *Fetcher) Fetch(
	ctx context.Context, blocks []block.Block, columns []types.Type, consume func(Chunk) error,
) error {
	return f.fetch(ctx, blocks, columns, false, consume)
}

// FetchMerged is Fetch for a consumer that wants only the rows. Each worker sends it runs of small chunks as one.
func (f *Fetcher) FetchMerged(
	ctx context.Context, blocks []block.Block, columns []types.Type, consume func(Chunk) error,
) error {
	return f.fetch(ctx, blocks, columns, true, consume)
}

func (f *Fetcher) fetch(
	ctx context.Context, blocks []block.Block, columns []types.Type, mayMerge bool, consume func(Chunk) error,
) error {
	local, requests, remoteChunks := f.split(blocks, columns)
	// In a fixed order, every reducer would ask the same worker first.
	rand.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })

	ctx, cancel := context.WithCancel(ctx)
	r := &run{
		Fetcher:  f,
		mayMerge: mayMerge,
		budget:   budget{limit: f.MaxInFlight},
		unsent:   requests,
		arrivals: make(chan arrival, remoteChunks),
	}
	defer func() {
		cancel()
		r.senders.Wait()
		f.Metrics.PeakInFlight = max(f.Metrics.PeakInFlight, r.budget.peak)
	}()
	for r.send(ctx); r.underWay > 0 || len(local) > 0; r.send(ctx) {
		err := ctx.Err()
		switch {
		case err != nil:
		// What has arrived comes first, since consuming it lets more be sent.
		case len(local) > 0 && len(r.arrivals) == 0:
			err, local = consume(local[0]), local[1:]
		default:
			err = r.receive(ctx, consume)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// split separates local chunks from remote ones, which it groups by worker into requests.
func (f *Fetcher) split(
	blocks []block.Block, columns []types.Type,
) (local []Chunk, requests []*request, remoteChunks int) {
	open := map[string]*request{}
	local = make([]Chunk, 0, len(blocks))
	for i, b := range blocks {
		store := f.Local(b.Address)
		if store != nil {
			f.Metrics.LocalBlocks, f.Metrics.LocalBytes = f.Metrics.LocalBlocks+1, f.Metrics.LocalBytes+b.Bytes()
		} else {
			f.Metrics.RemoteBlocks, f.Metrics.RemoteBytes = f.Metrics.RemoteBlocks+1, f.Metrics.RemoteBytes+b.Bytes()
		}
		if block.IsStored(b.Address) {
			f.Metrics.StoredBytes += b.Bytes()
		}
		for j, size := range b.Sizes {
			p := Chunk{Block: i, Index: j, id: b.Chunk(j), size: int64(size), store: store, columns: columns}
			if store != nil {
				local = append(local, p)
				continue
			}
			r := open[b.Address]
			if r == nil || r.bytes+p.size > f.MaxInFlight/RequestsInFlight {
				r = &request{address: b.Address}
				requests, open[b.Address] = append(requests, r), r
			}
			r.chunks, r.bytes, remoteChunks = append(r.chunks, p), r.bytes+p.size, remoteChunks+1
		}
	}
	return local, requests, remoteChunks
}

// run is the remote side of one Fetch.
type run struct {
	*Fetcher
	mayMerge bool
	budget   budget
	unsent   []*request
	underWay int
	// arrivals has room for every chunk, so senders never wait: the budget has already admitted their bytes.
	arrivals chan arrival
	senders  sync.WaitGroup
}

func (r *run) send(ctx context.Context) {
	for len(r.unsent) > 0 && r.underWay < maxRequests && r.budget.admit(r.unsent[0].bytes) {
		next := r.unsent[0]
		r.unsent, r.underWay = r.unsent[1:], r.underWay+1
		r.senders.Go(func() { r.perform(ctx, next) })
	}
}

func (r *run) perform(ctx context.Context, req *request) {
	asked := block.Request{Address: req.address, MayMerge: r.mayMerge, Compression: r.Compression}
	for _, p := range req.chunks {
		asked.Chunks = append(asked.Chunks, p.id)
		asked.Sizes = append(asked.Sizes, uint32(p.size))
	}
	left := req.chunks
	err := r.Remote.Fetch(ctx, asked, func(d block.Delivery) (err error) {
		defer sqlerr.Recover(&err)
		p := left[0]
		p.encoded, p.Remote = d.Encoded, d.Decode(p.columns)
		for _, merged := range left[1:d.Chunks] {
			p.size += merged.size
		}
		left = left[d.Chunks:]
		r.arrivals <- arrival{chunk: p, last: len(left) == 0, wire: d.WireBytes}
		return nil
	})
	if len(left) > 0 {
		r.arrivals <- arrival{err: block.Lost(left[0].id.Output, req.address, err)}
	}
}

func (r *run) receive(ctx context.Context, consume func(Chunk) error) error {
	start := time.Now()
	a := <-r.arrivals // cancellation ends every request, and so this wait
	r.Metrics.Wait += time.Since(start)
	if err := ctx.Err(); err != nil {
		return err
	}
	if a.err != nil {
		return a.err
	}
	defer r.budget.release(a.chunk.size)
	r.Metrics.WireBytes += a.wire
	r.underWay -= vector.Bit(a.last)
	return consume(a.chunk)
}
