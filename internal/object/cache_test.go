package object

import (
	"bytes"
	"testing"

	"github.com/zarrowdb/zarrow/internal/memory"
)

func TestTheCacheGivesWayAndKeepsBlocksOnDisk(t *testing.T) {
	const blocks, size = 32, 64 << 10
	budget := memory.NewPool(2 * blocks * size)
	c := NewCache(budget, t.TempDir(), 2*blocks*size)
	defer c.Close()
	block := func(i int) (CacheKey, []byte) {
		return CacheKey{Path: "s3://b/f", Version: "1", Offset: int64(i) * size}, bytes.Repeat([]byte{byte(i)}, size)
	}
	for i := range blocks {
		c.Put(block(i))
	}
	query := budget.Reserve("a query")
	if err := query.Resize(budget.Limit()); err != nil {
		t.Fatal(err)
	}
	if held, _, _ := c.Usage(); held > 0 {
		t.Errorf("it still holds %d bytes", held)
	}
	for i := range blocks {
		key, want := block(i)
		if got, _ := c.Get(key); !bytes.Equal(got, want) {
			t.Errorf("block %d has %d bytes, or the wrong ones", i, len(got))
		}
		key.Version = "2"
		if _, ok := c.Get(key); ok {
			t.Errorf("block %d serves another version", i)
		}
	}
}

func TestWhatIsDecodedIsKeptFromItsSecondUse(t *testing.T) {
	c := NewCache(memory.NewPool(1<<20), t.TempDir(), 0)
	defer c.Close()
	info, page := Info{Path: "/f", Version: "1"}, []byte("page")
	d := DecodedOf(c.WithDecoded(t.Context(), InMemory(nil), info))
	d.Offer(7, page)
	if d.Get(7) != nil {
		t.Error("it was kept at once")
	}
	d.Offer(7, page)
	page[0] = 'r'
	if string(d.Get(7)) != "page" {
		t.Errorf("got %q", d.Get(7))
	}
	if DecodedOf(c.WithDecoded(WithoutCache(t.Context()), InMemory(nil), info)) != nil {
		t.Error("a query without the cache has it")
	}
}
