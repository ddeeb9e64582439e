package memory

import (
	"runtime/debug"
	"runtime/metrics"
)

// collectBefore frees garbage if a large allocation would otherwise take the process past the runtime's memory limit.
// The collector keeps up with small allocations, but a few large ones can land on top of a full heap before it has run.
func collectBefore(bytes int64) {
	const least, shareOfLimit = 8 * int64(MB), 32
	if bytes < least {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/gomemlimit:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	limit := samples[0].Value.Uint64()
	used := samples[1].Value.Uint64() - samples[2].Value.Uint64()
	if uint64(bytes) >= limit/shareOfLimit && used+uint64(bytes) > limit {
		debug.FreeOSMemory()
	}
}
