package inverted

import (
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func texts(all ...string) *vector.Vector {
	v := vector.New(types.Of(types.Text))
	for _, s := range all {
		v.AppendBytes([]byte(s))
	}
	return v
}

func TestPatternsAndTextsFindEachOtherAndLittleElse(t *testing.T) {
	patterns, pages := texts("shop/%", "%/cart", "%", "%shop/a_t%"), texts("shop/cart", "blog/shop/art", "about")
	for isPartOnRight, want := range map[bool][][]int32{
		true:  {{0, 1, 2}, {2, 3}, {2}},
		false: {{0}, {0}, {0, 1, 2}, {1}},
	} {
		built, probed := patterns, pages
		if !isPartOnRight {
			built, probed = pages, patterns
		}
		search := &plan.Containment{Pattern: function.LikePattern, IsPartOnRight: isPartOnRight}
		f := New(search, built, make([]int32, built.Len), nil).NewFinder(nil)
		for row := range probed.Len {
			if got := f.Find(probed, row, 0, vector.Identity(built.Len)); !slices.Equal(got, want[row]) {
				t.Errorf("%s finds %v, want %v", probed.Bytes(row), got, want[row])
			}
		}
	}
}
