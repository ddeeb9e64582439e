package fetch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const (
	chunkSize = 800
	latency   = time.Second
)

var columns = []types.Type{types.Of(types.Int8)}

// network is workers whose every chunk takes latency to arrive. It keeps its own count of the bytes in flight.
type network struct {
	stores map[string]*block.Store
	blocks []block.Block
	// damaged, if set, tells which chunks fail their checksum.
	damaged func(block.ChunkID) bool

	mu             sync.Mutex
	asked          []string
	inFlight, peak int
}

// newNetwork gives the worker "here" and some others one block each. Every row of a chunk holds the chunk's own number.
func newNetwork(t *testing.T, others, chunksEach int) *network {
	t.Helper()
	n := &network{stores: map[string]*block.Store{}}
	for w := range others + 1 {
		address := fmt.Sprint("there", w)
		if w == 0 {
			address = "here"
		}
		n.stores[address] = block.NewStore(address, t.TempDir(), memory.NewPool(1<<30), memory.NewPool(1<<40))
		output := n.stores[address].NewOutput(block.Quota{})
		for i := range chunksEach {
			b := &vector.Batch{Cols: []*vector.Vector{new(vector.Vector)}, Len: chunkSize / 8}
			b.Cols[0].Repeat(columns[0], types.IntValue(int64(w*chunksEach+i)), b.Len)
			if err := output.Add(0, b); err != nil {
				t.Fatal(err)
			}
		}
		status, err := output.Commit(block.OutputID{Task: int32(w)})
		if err != nil {
			t.Fatal(err)
		}
		n.blocks = status.AppendBlocks(n.blocks, 0, 1)
	}
	return n
}

func (n *network) count(address string, bytes int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.inFlight += bytes
	if bytes > 0 {
		n.asked, n.peak = append(n.asked, address), max(n.peak, n.inFlight)
	}
}

func (n *network) Fetch(ctx context.Context, request block.Request, receive func(block.Delivery) error) error {
	address, chunks := request.Address, request.Chunks
	n.count(address, chunkSize*len(chunks))
	for _, id := range chunks {
		select {
		case <-time.After(latency):
		case <-ctx.Done():
			return ctx.Err()
		}
		b, _ := n.stores[address].Load(id, columns)
		encoded, _ := block.Encode(b)
		if n.damaged != nil && n.damaged(id) {
			return block.ErrChecksum
		}
		if err := receive(block.Delivery{Encoded: encoded, Chunks: 1}); err != nil {
			return err
		}
	}
	return nil
}

func (*network) Locate(context.Context, string, []block.OutputID, int32, int32) ([]block.Block, error) {
	return nil, errors.ErrUnsupported
}

// fetch reads everything as the worker "here", spending work on each chunk. It returns the chunks' numbers as they
// came.
func (n *network) fetch(ctx context.Context, limit int64, work time.Duration) (got []int, metrics Metrics, err error) {
	f := &Fetcher{Remote: n, MaxInFlight: limit, Local: func(address string) *block.Store {
		return map[string]*block.Store{"here": n.stores["here"]}[address]
	}}
	err = f.Fetch(ctx, n.blocks, columns, func(p Chunk) error {
		b, err := p.Load()
		time.Sleep(work)
		if p.Remote != nil {
			n.count("", -chunkSize)
		}
		got = append(got, int(b.Cols[0].Value(0).Int()))
		return err
	})
	return got, f.Metrics, err
}

func TestBytesInFlightStayWithinTheCapUntilConsumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 10 * chunkSize
		n := newNetwork(t, 4, 20)
		// A slow consumer, so that what has arrived piles up.
		got, metrics, err := n.fetch(t.Context(), limit, 3*latency)
		slices.Sort(got)
		if err != nil || len(got) != 100 || len(slices.Compact(got)) != 100 {
			t.Fatalf("got %d chunks, %v", len(got), err)
		}
		if n.peak != limit || metrics.PeakInFlight != limit {
			t.Errorf("the peak was %d, and reported as %d; want %d", n.peak, metrics.PeakInFlight, limit)
		}
		if len(n.asked) != 40 {
			t.Errorf("%d requests, want 40 of a fifth of the cap each", len(n.asked))
		}
	})
}

func TestAChunkLargerThanTheCapTravelsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 2, 3)
		if got, _, err := n.fetch(t.Context(), 1, 0); err != nil || len(got) != 9 || n.peak != chunkSize {
			t.Errorf("got %d chunks with a peak of %d, %v", len(got), n.peak, err)
		}
	})
}

func TestLocalBlocksAreReadDirectlyWhileRemoteOnesAreUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 2, 3)
		got, metrics, err := n.fetch(t.Context(), 1<<20, latency/4)
		if err != nil || slices.Contains(n.asked, "here") || !slices.Equal(got[:3], []int{0, 1, 2}) {
			t.Errorf("asked %v and got %v, %v", n.asked, got, err)
		}
		// Had the requests waited for the local work, the first wait would be a whole latency and not a quarter.
		want := Metrics{
			LocalBlocks: 1, RemoteBlocks: 2, LocalBytes: 3 * chunkSize, RemoteBytes: 6 * chunkSize,
			PeakInFlight: 6 * chunkSize, Wait: latency * 5 / 4,
		}
		if metrics != want {
			t.Errorf("got %+v, want %+v", metrics, want)
		}
	})
}

func TestRequestsGoInRandomOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, first := newNetwork(t, 4, 1), map[string]bool{}
		for range 200 {
			n.asked = nil
			if _, _, err := n.fetch(t.Context(), chunkSize, 0); err != nil { // one at a time, so that the order shows
				t.Fatal(err)
			}
			first[n.asked[0]] = true
		}
		if len(first) != 4 {
			t.Errorf("only %v were ever asked first", first)
		}
	})
}

func TestADamagedChunkNamesItsOutputAndNothingComesTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 2, 4)
		n.damaged = func(id block.ChunkID) bool { return id.Output.Task == 2 && id.Index == 2 }
		got, _, err := n.fetch(t.Context(), 1<<20, 0)
		lost, _ := errors.AsType[*block.FetchError](err)
		if !errors.Is(err, block.ErrChecksum) || lost.Output.Task != 2 || lost.Address != "there2" {
			t.Errorf("got %v", err)
		}
		slices.Sort(got)
		if slices.Contains(got, 10) || len(slices.Compact(slices.Clone(got))) != len(got) {
			t.Errorf("got chunks %v", got)
		}
	})
}

func TestCancellingEndsEveryRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		ctx, cancel := context.WithTimeout(t.Context(), latency/2)
		defer cancel()
		if _, _, err := newNetwork(t, 3, 5).fetch(ctx, 1<<20, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestFetchAllGivesEachRowOnceAndMergesSmallChunks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const copies, chunksEach = 600, 3
		n := newNetwork(t, 1, chunksEach)
		f := &Fetcher{Remote: n, MaxInFlight: chunkSize, Local: func(address string) *block.Store {
			return map[string]*block.Store{"here": n.stores["here"]}[address]
		}}
		batches, err := f.FetchAll(t.Context(), slices.Repeat(n.blocks, copies), columns, []int{0}, team.New(4))
		if err != nil {
			t.Fatal(err)
		}
		rows := make([]int, 2*chunksEach)
		for _, b := range batches {
			for _, chunk := range vector.Values[int64](b.Cols[0]) {
				rows[chunk]++
			}
		}
		if want := slices.Repeat([]int{copies * chunkSize / 8}, 2*chunksEach); !slices.Equal(rows, want) {
			t.Errorf("the chunks gave %v rows, want %v", rows, want)
		}
		if len(batches) > 10 || f.Metrics.LocalBlocks != copies || f.Metrics.RemoteBlocks != copies {
			t.Errorf("%d batches, and the metrics %+v", len(batches), f.Metrics)
		}
	})
}
