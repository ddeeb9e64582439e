package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/zarrowdb/zarrow/cluster"
)

// ballast is never touched, so it takes no memory. It only makes the collector, which runs when the heap
// has doubled, wait longer: between queries almost nothing is live, and it would run every few megabytes.
var ballast []byte

// tuneRuntime fits Go's runtime to the resources, where the environment leaves that open.
func tuneRuntime(r cluster.Resources) {
	const mostBallast, headroom = 256 << 20, 64 << 20
	if os.Getenv("GOGC") == "" && r.Memory > 0 {
		ballast = make([]byte, min(r.Memory/8, mostBallast))
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(r.Memory + max(r.Memory/10, headroom) + int64(len(ballast)))
	}
	// With a thread only for each task, a client's message or a short query's task would wait for one to be preempted.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), min(2*r.Cores, 4*runtime.NumCPU())))
	}
}
