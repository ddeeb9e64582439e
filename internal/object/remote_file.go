package object

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
)

// An object is read and cached in blocks, so that reads of any ranges find what others have fetched.
const (
	blockBytes = 64 << 10
	// A request is for at most so many blocks, since one connection is slow.
	blocksPerRequest = 32
	// Blocks this close together share a request.
	gapBlocks = 4
	// An object up to this size is fetched whole by its first read.
	smallObject = 1 << 20
)

// block is a part of an object, which is there once done is closed.
type block struct {
	done chan struct{}
	data []byte
	err  error
}

var arrived = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

type remoteFile struct {
	store *buckets
	info  Info
	// cache is nil if the file is not to be kept.
	cache    *Cache
	ctx      context.Context //nolint:containedctx // ReadAt has no place for one
	stop     context.CancelFunc
	fetching sync.WaitGroup

	mu sync.Mutex
	// These hold, by their indexes, the blocks that Prefetch has announced, and those of the last read that it had not.
	announced, latest map[int64]*block
}

func (b *buckets) Open(ctx context.Context, info Info) (File, error) {
	f := &remoteFile{store: b, info: info, cache: b.cache.For(ctx, info)}
	f.ctx, f.stop = context.WithCancel(ctx)
	return f, nil
}

// Close has nothing to check, since every answer has had the version.
func (f *remoteFile) Close() error {
	f.stop()
	f.fetching.Wait()
	return nil
}

// Prefetch starts the requests and does not wait. It lets go of what an earlier call announced and this does not.
func (f *remoteFile) Prefetch(spans []Span) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(spans) > 0 {
		f.announced = f.gather(spans)
	}
	return nil
}

// gather returns the blocks that cover some spans, and fetches those that are nowhere at hand. It needs the lock.
func (f *remoteFile) gather(spans []Span) map[int64]*block {
	if f.info.Size <= smallObject {
		spans = []Span{{0, f.info.Size}}
	}
	blocks := map[int64]*block{}
	var missing []int64
	for _, s := range spans {
		for i := max(s.From, 0) / blockBytes; i*blockBytes < min(s.To, f.info.Size); i++ {
			blocks[i] = cmp.Or(blocks[i], f.announced[i], f.latest[i])
			if blocks[i] != nil {
				continue
			}
			if data, ok := f.cache.Get(f.key(i)); ok {
				blocks[i] = &block{done: arrived, data: data}
				countersOf(f.ctx).countHit()
			} else {
				blocks[i], missing = &block{done: make(chan struct{})}, append(missing, i)
			}
		}
	}
	slices.Sort(missing)
	for len(missing) > 0 {
		n := 1
		for n < len(missing) && missing[n]-missing[n-1] <= gapBlocks && missing[n]-missing[0] < blocksPerRequest {
			n++
		}
		wanted := make([]*block, missing[n-1]-missing[0]+1)
		for _, i := range missing[:n] {
			wanted[i-missing[0]] = blocks[i]
		}
		first := missing[0]
		f.fetching.Go(func() { f.fetch(first, wanted) })
		missing = missing[n:]
	}
	return blocks
}

func (f *remoteFile) key(index int64) CacheKey {
	return CacheKey{Path: f.info.Path, Version: f.info.Version, Offset: index * blockBytes}
}

// fetch reads a run of blocks. Those that are nil only fill a gap.
func (f *remoteFile) fetch(first int64, blocks []*block) {
	from, to := first*blockBytes, min((first+int64(len(blocks)))*blockBytes, f.info.Size)
	data, err := f.store.requests.do(f.ctx, func(ctx context.Context) (parts [][]byte, err error) {
		err = f.store.get(ctx, f.info.Path, from, to-from, func(body io.Reader, version string) (err error) {
			if IsCheckable(f.info.Version) && version != "" && version != f.info.Version {
				return ErrChanged
			}
			parts = nil
			for at := from; err == nil && at < to; at += blockBytes {
				parts = append(parts, make([]byte, min(blockBytes, to-at)))
				_, err = io.ReadFull(body, parts[len(parts)-1])
			}
			return err
		})
		return parts, err
	})
	for i, b := range blocks {
		if b == nil {
			continue
		}
		b.err = err
		if err == nil {
			b.data = data[i]
			f.cache.Put(f.key(first+int64(i)), b.data)
		}
		close(b.done)
	}
}

// Arrival returns nil if all that has been announced is there, and otherwise a wait for that.
func (f *remoteFile) Arrival() (wait func()) {
	f.mu.Lock()
	blocks := f.announced
	f.mu.Unlock()
	for _, b := range blocks {
		select {
		case <-b.done:
		default:
			return func() {
				for _, b := range blocks {
					<-b.done
				}
			}
		}
	}
	return nil
}

// blockAt returns the block that holds the start of a span, and fetches the whole span if it must.
func (f *remoteFile) blockAt(s Span) *block {
	f.mu.Lock()
	defer f.mu.Unlock()
	index := s.From / blockBytes
	if f.announced[index] == nil && f.latest[index] == nil {
		f.latest = f.gather([]Span{s})
	}
	return cmp.Or(f.announced[index], f.latest[index])
}

func (f *remoteFile) ReadAt(dst []byte, offset int64) (n int, err error) {
	end := min(offset+int64(len(dst)), f.info.Size)
	for at := offset; at >= 0 && at < end; at = offset + int64(n) {
		b := f.blockAt(Span{at, end})
		<-b.done
		if b.err != nil {
			return n, b.err
		}
		n += copy(dst[n:], b.data[at%blockBytes:])
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}
