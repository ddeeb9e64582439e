// Package invariants says whether this build makes the checks that cost too much for ordinary use.
package invariants

// Poison overwrites a buffer that is about to be used again, so that whoever still reads it gets plainly wrong data.
// It does nothing in an ordinary build.
func Poison(buffer []byte) {
	const garbage = 0xDB
	for i := 0; Enabled && i < len(buffer); i++ {
		buffer[i] = garbage
	}
}
