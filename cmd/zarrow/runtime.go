package main

import (
	"os"
	"runtime"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/internal/memory"
)

// tuneRuntime fits Go's runtime to the resources, where the environment leaves that open.
func tuneRuntime(r cluster.Resources) {
	memory.FitCollector(r.Memory, r.Cores)
	// With a thread only for each task, a client's message or a short query's task would wait for one to be preempted.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), min(2*r.Cores, 4*runtime.NumCPU())))
	}
}
