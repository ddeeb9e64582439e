package main

import "os"

// ballast is never touched, so it takes no memory. It only makes the collector, which runs when the heap
// has doubled, wait longer: between queries almost nothing is live, and it would run every few megabytes.
var ballast []byte //nolint:unused // only its size matters

func paceCollector(budget int64) {
	const most = 256 << 20
	if os.Getenv("GOGC") == "" && budget > 0 {
		ballast = make([]byte, min(budget/8, most))
	}
}
