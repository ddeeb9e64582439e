package hashtable

import (
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// codeMap remembers the number that each of a dictionary's codes was found to have.
type codeMap struct {
	// numbers has None for a code that has not been met.
	numbers []int32
	unknown []int32
	// firsts holds one row for each code among the unknown ones.
	firsts []int32
}

func (m *codeMap) reset(codes int) {
	m.numbers = vector.Resize(m.numbers[:0], codes)
	for i := range m.numbers {
		m.numbers[i] = None
	}
}

// lookUp fills dst with the codes' numbers. find gives those of the rows whose codes are new.
func (m *codeMap) lookUp(dst, codes []int32, find func(rows []int32) []int32) {
	vector.Gather(dst, m.numbers, codes)
	m.unknown = simd.SelectRange(vector.Resize(m.unknown, len(codes)), dst[:len(codes)], None, None)
	if len(m.unknown) == 0 {
		return
	}
	m.firsts = vector.Resize(m.firsts, len(m.unknown))
	numbers, firsts, n := m.numbers, m.firsts, 0
	for _, row := range m.unknown {
		firsts[n] = row
		n += vector.Bit(numbers[codes[row]] == None)
		numbers[codes[row]] = 0
	}
	for i, number := range find(firsts[:n]) {
		numbers[codes[firsts[i]]] = number
	}
	for _, row := range m.unknown {
		dst[row] = numbers[codes[row]]
	}
}
