package block

import "context"

// Source is a block store as a reader sees it from outside. There are two: Client reads from other workers,
// and ShuffleStore from a shared folder or an object store.
type Source interface {
	// Fetch passes the request's chunks to receive, checked and in order, until one fails.
	Fetch(ctx context.Context, request Request, receive func(Delivery) error) error
	// Locate returns the blocks that some outputs at an address have for the partitions from from up to to.
	Locate(ctx context.Context, address string, outputs []OutputID, from, to int32) ([]Block, error)
}

// Request names some chunks that lie at one address.
type Request struct {
	Address string
	Chunks  []ChunkID
	// Sizes has an entry for each chunk.
	Sizes []uint32
	// MayMerge lets the source send several small chunks as one.
	MayMerge    bool
	Compression Compression
}

// Delivery is one or more chunks that have arrived as a single record.
type Delivery struct {
	Encoded
	Chunks int
	// WireBytes is how much was sent for it.
	WireBytes int64
}

// Sources passes each call to the source that holds its address.
type Sources struct {
	Workers Source
	Store   Source
}

func (s Sources) at(address string) Source {
	if IsStored(address) {
		return s.Store
	}
	return s.Workers
}

// Fetch implements Source.
func (s Sources) Fetch(ctx context.Context, request Request, receive func(Delivery) error) error {
	return s.at(request.Address).Fetch(ctx, request, receive)
}

// Locate implements Source.
func (s Sources) Locate(ctx context.Context, address string, outputs []OutputID, from, to int32) ([]Block, error) {
	return s.at(address).Locate(ctx, address, outputs, from, to)
}
