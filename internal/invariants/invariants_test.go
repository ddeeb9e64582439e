package invariants

import (
	"slices"
	"testing"
)

func TestOnlyACheckedBuildPoisons(t *testing.T) {
	buffer := make([]byte, 9)
	Poison(buffer)
	if isPoisoned := !slices.Contains(buffer, 0); isPoisoned != Enabled {
		t.Errorf("the buffer is %v", buffer)
	}
}
