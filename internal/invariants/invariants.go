// Package invariants says whether this build makes the checks that cost too much for ordinary use.
package invariants
