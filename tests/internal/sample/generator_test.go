package sample

import "testing"

func TestASeedNamesOneQuery(t *testing.T) {
	const seeds = 200
	distinct := map[Query]bool{}
	for seed := range uint64(2 * seeds) {
		distinct[Generate(seed%seeds)] = true
	}
	if len(distinct) != seeds {
		t.Errorf("%d seeds, each taken twice, gave %d queries", seeds, len(distinct))
	}
}
