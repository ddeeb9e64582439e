package memory

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory. It only makes the collector, which runs when the heap
// has doubled, wait longer: between queries almost nothing is live, and it would run every few megabytes.
var ballast []byte

// FitCollector fits Go's garbage collector to a process's budget, where the environment leaves that open.
func FitCollector(budget int64, cores int) {
	// Garbage comes faster with more cores, and collections should not come as much more often.
	const leastBallast, ballastPerCore, headroom = 256 << 20, 16 << 20, 64 << 20
	if os.Getenv("GOGC") == "" && budget > 0 {
		ballast = make([]byte, min(budget/8, max(ballastPerCore*int64(cores), leastBallast)))
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + max(budget/10, headroom) + int64(len(ballast)))
	}
}
