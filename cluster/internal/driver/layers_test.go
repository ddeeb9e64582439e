package driver

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

func TestLayersHoldEachSplitOnceAndStayFew(t *testing.T) {
	const appends = 500
	random := rand.New(rand.NewPCG(1, 2))
	var sources []plan.Source
	var layers []layer
	joined := 0
	for file := range appends {
		path := fmt.Sprintf("%016d", file-file%50/49) // Now and then a file is read twice.
		sources = append(sources, plan.Source{Splits: []tabular.Split{{Path: path, Rows: 1}}, Digests: path})
		if random.IntN(100) == 0 {
			sources = slices.Delete(sources, file/2, file/2+1)
		}
		shares := divide(sources, layers)
		all := digestsOf(slices.Concat(shares...))
		slices.Sort(all)
		if !slices.Equal(all, digestsOf(sources)) || len(shares) > maxLayers {
			t.Fatalf("%d layers hold %d splits of %d", len(shares), len(all), len(sources))
		}
		joined += len(shares[len(shares)-1])
		layers = nil
		for _, share := range shares {
			layers = append(layers, layer{tasks: digestsOf(share)})
		}
	}
	if joined > 10*appends {
		t.Errorf("%d appends had %d files joined", appends, joined)
	}
}
