//go:build !race

package invariants

// Enabled is set in builds with the race detector.
const Enabled = false
