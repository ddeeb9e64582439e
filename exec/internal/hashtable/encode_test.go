package hashtable

import (
	"strconv"
	"testing"

	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestEncodeKeepsEveryString(t *testing.T) {
	const rows, values = 100_000, 200
	// Each range of rows has values that the others lack, and a few NULLs.
	strings := vector.New(types.Of(types.Text))
	for i := range rows {
		strings.AppendValue(types.Value{Str: strconv.Itoa(i * values / rows), Null: i%7 == 0})
	}
	for _, members := range []*team.Team{nil, team.New(5)} {
		if Encode(strings, values/2, members) != nil {
			t.Error("more strings than allowed were encoded")
		}
		coded := Encode(strings, 2*values, members)
		for i := range rows {
			if !vector.Same(coded, i, strings, i) {
				t.Fatalf("row %d is %v, want %v", i, coded.Value(i), strings.Value(i))
			}
		}
	}
}
