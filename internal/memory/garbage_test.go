package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestOnlyALargeReservationNearTheLimitCollects(t *testing.T) {
	forced := func() uint32 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.NumForcedGC
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(512 * MB)))
	for size, want := range map[Size]uint32{MB: 0, 32 * MB: 0, 512 * MB: 1} {
		before := forced()
		if !NewPool(int64(GB)).Reserve("a test").TryResize(int64(size)) {
			t.Fatalf("%s was refused", size)
		}
		if got := forced() - before; got != want {
			t.Errorf("reserving %s forced %d collections, want %d", size, got, want)
		}
	}
}
