package cache

import "testing"

func TestALoopALittleTooLargeStillMostlyHits(t *testing.T) {
	const fitting, keys, rounds = 1000, 1100, 10
	c, hits := New[int, int](10*fitting), 0
	for i := range keys * rounds {
		key := i % keys
		if value, ok := c.Get(key); !ok {
			c.Put(key, -key, 10)
		} else {
			hits++
			if value != -key {
				t.Fatalf("key %d has %d", key, value)
			}
		}
	}
	if c.Bytes() != 10*fitting || hits < keys*rounds/2 {
		t.Errorf("%d bytes, %d hits", c.Bytes(), hits)
	}
	c.Put(-1, 0, 10*fitting+1)
	if _, ok := c.Get(-1); ok {
		t.Error("it keeps what is larger than itself")
	}
}
