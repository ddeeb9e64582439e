package memory

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Size is a number of bytes, written with PostgreSQL's units, which are powers of 1024.
type Size int64

// The units.
const (
	KB Size = 1 << (10 * (iota + 1))
	MB
	GB
	TB
)

var units = []struct {
	name string
	size Size
}{{"TB", TB}, {"GB", GB}, {"MB", MB}, {"kB", KB}, {"B", 1}}

// ParseSize reads a size such as 512MB, 1.5GB or 4096.
func ParseSize(text string) (Size, error) {
	number, unit := strings.ToUpper(strings.TrimSpace(text)), Size(1)
	for _, u := range units {
		if rest, ok := strings.CutSuffix(number, strings.ToUpper(u.name)); ok {
			number, unit = strings.TrimSpace(rest), u.size
			break
		}
	}
	value, err := strconv.ParseFloat(number, 64)
	value *= float64(unit)
	if err != nil || math.IsNaN(value) || value < 0 || value >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size: write a number with B, kB, MB, GB or TB", text)
	}
	return Size(value), nil
}

// Exact writes the size in the largest unit that divides it.
func (s Size) Exact() string {
	for _, u := range units {
		if s != 0 && s%u.size == 0 {
			return fmt.Sprintf("%d%s", s/u.size, u.name)
		}
	}
	return "0"
}

// String rounds the size for reading.
func (s Size) String() string {
	for _, u := range units {
		if s >= u.size {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(s)/float64(u.size)), ".0") + u.name
		}
	}
	return "0B"
}
