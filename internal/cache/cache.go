// Package cache keeps values within a number of bytes.
package cache

import (
	"math/rand/v2"
	"sync"
)

// Cache is safe for concurrent use.
//
// It evicts the least used of a few entries taken at random. Evicting the least recently used one would
// give no hit at all to a query that reads, again and again, a little more than fits.
type Cache[K comparable, V any] struct {
	mu           sync.Mutex
	limit, bytes int64
	index        map[K]int
	entries      []entry[K, V]
	evicted      func(K, V)
}

type entry[K comparable, V any] struct {
	key   K
	value V
	bytes int64
	// uses counts the hits, and falls whenever the entry is spared.
	uses uint8
}

// New returns a cache of at most limit bytes.
func New[K comparable, V any](limit int64) *Cache[K, V] {
	return &Cache[K, V]{limit: limit, index: map[K]int{}}
}

// Get returns the value of a key, if it is kept.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	const mostUses = 3
	c.mu.Lock()
	defer c.mu.Unlock()
	i, ok := c.index[key]
	if !ok {
		return value, false
	}
	e := &c.entries[i]
	e.uses = min(e.uses+1, mostUses)
	return e.value, true
}

// Put keeps a value that takes so many bytes, unless it is larger than the whole cache.
func (c *Cache[K, V]) Put(key K, value V, bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i, ok := c.index[key]; ok {
		c.remove(i)
	}
	if bytes > c.limit {
		return
	}
	for c.bytes+bytes > c.limit {
		c.evict()
	}
	c.index[key] = len(c.entries)
	c.entries = append(c.entries, entry[K, V]{key: key, value: value, bytes: bytes})
	c.bytes += bytes
}

// OnEviction names what takes the entries that must make room. Call it before c is used.
func (c *Cache[K, V]) OnEviction(evicted func(K, V)) { c.evicted = evicted }

// Evict drops one entry, and reports whether there was one.
func (c *Cache[K, V]) Evict() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.entries) == 0 {
		return false
	}
	c.evict()
	return true
}

func (c *Cache[K, V]) evict() {
	i := c.victim()
	if c.evicted != nil {
		c.evicted(c.entries[i].key, c.entries[i].value)
	}
	c.remove(i)
}

// Bytes returns the size of all that is kept.
func (c *Cache[K, V]) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

func (c *Cache[K, V]) victim() int {
	a, b := rand.N(len(c.entries)), rand.N(len(c.entries))
	if c.entries[b].uses < c.entries[a].uses {
		a, b = b, a
	}
	if spared := &c.entries[b]; spared.uses > 0 {
		spared.uses--
	}
	return a
}

func (c *Cache[K, V]) remove(i int) {
	removed, last := c.entries[i], len(c.entries)-1
	c.entries[i] = c.entries[last]
	c.index[c.entries[i].key] = i
	c.entries[last] = entry[K, V]{}
	c.entries = c.entries[:last]
	delete(c.index, removed.key)
	c.bytes -= removed.bytes
}
