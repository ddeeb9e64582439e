package object

import (
	"context"
	"io"
	"slices"
)

// DecodedCache is an open file that keeps what its reader makes of its bytes, such as decompressed pages.
// A nil one keeps nothing.
type DecodedCache struct {
	File
	cache    *Cache
	info     Info
	counters *Counters
}

// WithDecoded gives a file a DecodedCache, unless it is not to use the cache.
func (c *Cache) WithDecoded(ctx context.Context, file File, info Info) File {
	if c.For(ctx, info) == nil {
		return file
	}
	return &DecodedCache{file, c, info, countersOf(ctx)}
}

// DecodedOf returns a file's DecodedCache, or nil if it has none.
func DecodedOf(file io.ReaderAt) *DecodedCache {
	d, _ := file.(*DecodedCache)
	return d
}

func (d *DecodedCache) key(offset int64) CacheKey {
	return CacheKey{Path: d.info.Path, Version: d.info.Version, Offset: offset, Decoded: true}
}

// Get returns what was made of the bytes at an offset, or nil. The caller must not change it.
func (d *DecodedCache) Get(offset int64) []byte {
	if d == nil {
		return nil
	}
	data, _ := d.cache.Get(d.key(offset))
	if data != nil {
		d.counters.countHit()
	}
	return data
}

// Offer keeps a copy only when it is offered for the second time, so that what is read once costs next to nothing.
func (d *DecodedCache) Offer(offset int64, data []byte) {
	if d == nil {
		return
	}
	if _, isKnown := d.cache.memory.Get(d.key(offset)); isKnown {
		d.cache.Put(d.key(offset), slices.Clone(data))
	} else {
		d.cache.Put(d.key(offset), nil)
	}
}
