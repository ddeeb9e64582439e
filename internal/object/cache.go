package object

import (
	"context"
	"hash/crc32"
	"os"
	"sync"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/cache"
	"github.com/zarrowdb/zarrow/internal/memory"
)

// CacheKey names some bytes of one version of a file.
type CacheKey struct {
	Path, Version string
	Offset        int64
	// Decoded marks what a reader has made of the bytes there, such as a decompressed page.
	Decoded bool
}

// Cache keeps file data between queries. It is safe for concurrent use, and a nil Cache keeps nothing.
//
// What it has in memory counts against a budget, and is the first thing to go when that is short.
// The blocks of remote objects then move to a local disk.
type Cache struct {
	memory *cache.Cache[CacheKey, []byte]
	disk   *diskCache

	mu          sync.Mutex
	reservation *memory.Reservation
	// hits and misses count look-ups.
	hits, misses atomic.Int64
}

// NewCache returns a cache that takes at most half of a budget, and diskBytes in a folder.
func NewCache(budget *memory.Pool, folder string, diskBytes int64) *Cache {
	c := &Cache{disk: newDiskCache(folder, diskBytes), reservation: budget.Reserve("the data cache")}
	c.memory = cache.New[CacheKey, []byte](budget.Limit() / 2)
	c.memory.OnEviction(func(key CacheKey, data []byte) {
		if !key.Decoded {
			c.disk.put(key, data)
		}
	})
	budget.OnPressure(c.relieve)
	return c
}

type withoutCache struct{}

// WithoutCache makes the files that are opened with a context neither use the cache nor add to it.
func WithoutCache(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutCache{}, true)
}

// IsWithoutCache reports whether a context comes from WithoutCache.
func IsWithoutCache(ctx context.Context) bool { return ctx.Value(withoutCache{}) != nil }

// For returns the cache, or nil if a file that is opened with ctx is not to use it.
func (c *Cache) For(ctx context.Context, file Info) *Cache {
	if IsWithoutCache(ctx) || file.Version == "" {
		return nil
	}
	return c
}

// Get returns bytes that the caller must not change.
func (c *Cache) Get(key CacheKey) (data []byte, ok bool) {
	if c == nil {
		return nil, false
	}
	data, ok = c.memory.Get(key)
	if !ok && !key.Decoded {
		data, ok = c.disk.get(key)
	}
	if data != nil {
		c.hits.Add(1)
	} else {
		c.misses.Add(1)
	}
	return data, ok
}

// Put keeps bytes that nobody will change.
func (c *Cache) Put(key CacheKey, data []byte) {
	const perEntry = 160
	if c == nil {
		return
	}
	c.memory.Put(key, data, int64(cap(data))+perEntry)
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.reservation.TakeIfFree(c.memory.Bytes()) {
		if !c.memory.Evict() {
			break
		}
	}
}

// relieve gives some memory back, and reports whether there was any.
func (c *Cache) relieve() (relieved bool) {
	const step = 1 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.reservation.Bytes()
	for c.memory.Bytes() > before-step {
		if !c.memory.Evict() {
			break
		}
	}
	c.reservation.TakeIfFree(min(c.memory.Bytes(), before))
	return c.reservation.Bytes() < before
}

// Usage returns the bytes in memory, and how many look-ups have found their data and how many have not.
func (c *Cache) Usage() (bytes, hits, misses int64) {
	if c == nil {
		return 0, 0, 0
	}
	return c.memory.Bytes(), c.hits.Load(), c.misses.Load()
}

// Close frees the file on disk.
func (c *Cache) Close() { c.disk.close() }

// diskCache keeps blocks in the slots of one file, and overwrites the oldest. The file has no name, so it goes with
// the process. A disk that fails only makes it miss.
type diskCache struct {
	folder string
	limit  int

	mu    sync.Mutex
	file  *os.File
	slots []diskSlot
	next  int
	index map[CacheKey]int
}

type diskSlot struct {
	key      CacheKey
	length   int
	checksum uint32
}

func newDiskCache(folder string, bytes int64) *diskCache {
	return &diskCache{folder: folder, limit: int(bytes / blockBytes), index: map[CacheKey]int{}}
}

func (d *diskCache) put(key CacheKey, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, isKept := d.index[key]; isKept || d.limit == 0 {
		return
	}
	if d.file == nil {
		file, err := os.CreateTemp(d.folder, "zarrow-cache-")
		if err != nil {
			d.limit = 0
			return
		}
		d.file = file
		_ = os.Remove(file.Name()) // It stays open.
	}
	slot := diskSlot{key: key, length: len(data), checksum: crc32.ChecksumIEEE(data)}
	if d.next == len(d.slots) {
		d.slots = append(d.slots, slot)
	}
	delete(d.index, d.slots[d.next].key)
	d.slots[d.next], d.index[key] = slot, d.next
	_, _ = d.file.WriteAt(data, int64(d.next)*blockBytes) // The checksum finds a failure.
	d.next = (d.next + 1) % d.limit
}

func (d *diskCache) get(key CacheKey) ([]byte, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i, ok := d.index[key]
	if !ok {
		return nil, false
	}
	data := make([]byte, d.slots[i].length)
	_, err := d.file.ReadAt(data, int64(i)*blockBytes)
	return data, err == nil && crc32.ChecksumIEEE(data) == d.slots[i].checksum
}

func (d *diskCache) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.limit = 0
	if d.file != nil {
		_ = d.file.Close() // Nothing in it is needed.
	}
}
