package memory

import (
	"runtime/debug"
	"testing"
)

func TestTheBallastGrowsWithTheCoresButNotPastAShareOfTheBudget(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	defer debug.FreeOSMemory()
	defer func() { ballast = nil }()
	for _, c := range []struct {
		budget, want Size
		cores        int
	}{{8 * GB, 256 * MB, 2}, {8 * GB, 512 * MB, 32}, {GB, 128 * MB, 32}} {
		FitCollector(int64(c.budget), c.cores)
		if limit := Size(debug.SetMemoryLimit(-1)); Size(len(ballast)) != c.want || limit <= c.budget+c.want {
			t.Errorf("%+v: a ballast of %s under a limit of %s", c, Size(len(ballast)), limit)
		}
	}
}
