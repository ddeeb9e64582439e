package exchange

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/exchange/internal/fetch"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Node is one worker's end of all exchanges: its block store and its way to the others. It is safe for concurrent use.
type Node struct {
	store        *block.Store
	memory, disk *memory.Pool
	quotas       *quotas
	remote       block.Sources
	shuffleStore block.ShuffleStore
	local        map[string]*block.Store
}

// Dialer returns a shared connection to another node.
type Dialer func(address string) (grpc.ClientConnInterface, error)

// NewNode returns the node that others know by address. Finished blocks may take half of the budget, and go to scratch
// beyond it, within disk.
func NewNode(address, scratch string, budget, disk *memory.Pool, dial Dialer, objects object.Store) *Node {
	store := block.NewStore(address, scratch, budget.Share(2), disk)
	budget.OnPressure(store.Evict)
	disk.OnPressure(store.EvictFile)
	shuffleStore := block.ShuffleStore{Objects: objects}
	return &Node{
		store: store, memory: budget, disk: disk, quotas: newQuotas(budget, disk),
		remote: block.Sources{Workers: &block.Client{Dial: dial}, Store: shuffleStore}, shuffleStore: shuffleStore,
		local: map[string]*block.Store{address: store},
	}
}

// Address returns the name by which others know the node.
func (n *Node) Address() string { return n.store.Address() }

// Serve offers the node's blocks on a gRPC server.
func (n *Node) Serve(server grpc.ServiceRegistrar) { n.store.Serve(server) }

// ReadDirectly makes the blocks of another node in this process local to n. Call it before n is used.
func (n *Node) ReadDirectly(other *Node) { n.local[other.Address()] = other.store }

// Remove discards all of a query's outputs.
func (n *Node) Remove(query QueryID) { n.store.Remove(query) }

// RemoveOutput discards one output.
func (n *Node) RemoveOutput(id OutputID) { n.store.RemoveOutput(id) }

// PutCached lets other queries get a committed output, for as long as there is room for it.
func (n *Node) PutCached(id OutputID, label Label) { n.store.PutCached(id, label) }

// GetCached makes a cached output a query's own, under id.
func (n *Node) GetCached(label Label, id OutputID) (*Status, error) {
	return n.store.GetCached(label, id)
}

// HasOutputs reports whether any query has one here.
func (n *Node) HasOutputs() bool { return n.store.HasOutputs() }

// Labels lists the cached outputs.
func (n *Node) Labels() []Label { return n.store.Labels() }

// IdleBytes returns the memory and the disk space of the cached outputs that no query uses.
func (n *Node) IdleBytes() (memory, disk int64) { return n.store.IdleBytes() }

// ScratchBytes returns the size of the files that queries have in the scratch folder.
func (n *Node) ScratchBytes() int64 {
	_, idle := n.IdleBytes()
	return max(n.disk.Used()-idle, 0)
}

// Save copies a committed output to a path in the shuffle store, and returns its address there.
func (n *Node) Save(ctx context.Context, id OutputID, label Label, path string) (string, error) {
	return n.shuffleStore.Save(ctx, n.store, id, label, path)
}

// Describe reads what an object in the shuffle store holds. The status has no ID.
func (n *Node) Describe(ctx context.Context, file object.Info) (*Status, Label, error) {
	return n.shuffleStore.Describe(ctx, file)
}

// Task is one task's use of a node. It belongs to one goroutine.
type Task struct {
	// Memory is what it reserves from. Its owner may put a part of that in its place, to tell its users apart.
	Memory *memory.Pool
	// Cancelled, if set, returns why the task must stop. Long sorts ask it.
	Cancelled func() error
	// ExpectedRows, if positive, guesses how many rows it will write, so that their buffers need not grow.
	ExpectedRows int64

	node    *Node
	quota   block.Quota
	fetcher fetch.Fetcher
	spilled int64
}

// NewTask starts a task that may have maxInFlight bytes requested and not yet consumed.
func (n *Node) NewTask(maxInFlight int64, quota Quota) *Task {
	local := func(address string) *block.Store { return n.local[address] }
	allowed := n.quotas.allowance(quota, n.memory, n.disk)
	return &Task{
		Memory: n.memory.Under(allowed.memory), node: n, quota: block.Quota{Memory: allowed.blocks, Disk: allowed.disk},
		fetcher: fetch.Fetcher{Local: local, Remote: n.remote, MaxInFlight: maxInFlight},
	}
}

// SetCompression says when the task asks other workers to compress what they send it.
func (t *Task) SetCompression(c Compression) { t.fetcher.Compression = c }

// Metrics returns what the task has read, and the bytes that it has written to disk.
func (t *Task) Metrics() (read ReadMetrics, spilled int64) { return t.fetcher.Metrics, t.spilled }

// Reserve opens a reservation in the node's budget.
func (t *Task) Reserve(holder string) *memory.Reservation { return t.Memory.Reserve(holder) }

// NewBuffer returns an empty buffer, which its owner must Reset.
func (t *Task) NewBuffer() *Buffer { return t.node.store.NewBuffer(t.quota) }

// Fetch emits the blocks' chunks as they arrive. Unlike most, these batches may be kept, though not changed.
func (t *Task) Fetch(ctx context.Context, blocks []Block, columns []types.Type, emit vector.Emit) error {
	return t.fetcher.FetchMerged(ctx, blocks, columns, func(p fetch.Chunk) error { return emitChunk(p, emit) })
}

// FetchAll returns some columns of all the blocks' rows, in batches that may be kept. The team shares the work.
func (t *Task) FetchAll(
	ctx context.Context, blocks []Block, columns []types.Type, ordinals []int, members *team.Team,
) ([]*vector.Batch, error) {
	return t.fetcher.FetchAll(ctx, blocks, columns, ordinals, members)
}

// stream is Fetch for a reader that keeps no batch. It joins small chunks, since a batch costs each operator something.
func (t *Task) stream(ctx context.Context, blocks []Block, columns []types.Type, emit vector.Emit) error {
	const smallRows, leastBlocks = vector.BatchSize / 16, 8
	least := smallRows * vector.Bit(len(blocks) >= leastBlocks)
	return inFullerBatches(func(emit vector.Emit) error {
		return t.fetcher.FetchMerged(ctx, blocks, columns, func(p fetch.Chunk) error {
			defer p.Recycle()
			return emitChunk(p, emit)
		})
	}, columns, least, emit)
}

func emitChunk(p fetch.Chunk, emit vector.Emit) error {
	b, err := p.Load()
	if err != nil {
		return err
	}
	return emit(b)
}

func (t *Task) cancelled() error {
	if t.Cancelled == nil {
		return nil
	}
	return t.Cancelled()
}

// discard frees an output that served the task as scratch space.
func (t *Task) discard(o *block.Output) {
	t.spilled += o.Spilled()
	o.Discard()
}

// Locate asks the holders of some outputs, listed by address, for their blocks of the partitions from from up to to.
func (n *Node) Locate(ctx context.Context, outputs map[string][]OutputID, from, to int32) ([]Block, error) {
	const callsAtOnce = 32
	// In a random order, so that reducers do not all start with the same worker.
	addresses := slices.Collect(maps.Keys(outputs))
	found := make([][]Block, len(addresses))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(callsAtOnce)
	for i, address := range addresses {
		calls.Go(func() (err error) {
			if store := n.local[address]; store != nil {
				found[i], err = store.Locate(outputs[address], from, to)
			} else {
				found[i], err = n.remote.Locate(ctx, address, outputs[address], from, to)
			}
			return err
		})
	}
	err := calls.Wait()
	if len(found) == 1 {
		return found[0], err
	}
	return slices.Concat(found...), err
}

// Adopt copies another node's output into this one's scratch folder, and commits it under id.
func (n *Node) Adopt(ctx context.Context, id OutputID, from *Status) (*Status, error) {
	chunks := make([]ChunkID, len(from.Sizes))
	for i := range chunks {
		chunks[i] = ChunkID{Output: from.ID, Index: int32(i)}
	}
	copied := n.store.NewOutput(block.Quota{})
	request := block.Request{Address: from.Address, Chunks: chunks, Sizes: from.Sizes}
	err := n.remote.Fetch(ctx, request, func(d block.Delivery) error {
		d.CRC = simd.Checksum(0, d.Data) // The checksum that came with it covered more.
		return copied.AddEncoded(int(from.Partitions[copied.Len()]), from.Sizes[copied.Len()], d.Encoded)
	})
	if err != nil {
		copied.Discard()
		return nil, &FetchError{Output: from.ID, Address: from.Address, Cause: err}
	}
	status, err := copied.Commit(id)
	if err == nil {
		status.Rows = from.Rows
	}
	return status, err
}
