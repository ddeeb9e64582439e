package demo

import (
	"os"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/cluster"
)

func TestTheDemoShufflesAndLeavesNothing(t *testing.T) {
	var out strings.Builder
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	err := Run(t.Context(), &out, cluster.Resources{Cores: 2, Memory: 256 << 20, Scratch: scratch})
	left, _ := os.ReadDir(scratch)
	if err != nil || !strings.Contains(out.String(), "hash exchange") || len(left) > 0 {
		t.Errorf("it left %v and said %s: %v", left, out.String(), err)
	}
}
