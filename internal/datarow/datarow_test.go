package datarow

import (
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestARowIsTheProtocolsMessage(t *testing.T) {
	number := tabular.Field{Type: types.Of(types.Int4)}
	isBinary := func(i int) bool { return i == 1 }
	format := NewFormat([]tabular.Field{number, number, number}, isBinary, types.Standard, nil)
	b := vector.NewBatch(format.Types)
	b.AppendValues(types.IntValue(12), types.IntValue(13), types.Null)
	got, err := format.NewEncoder().Append(nil, b, 0)
	want, _ := (&pgproto3.DataRow{Values: [][]byte{[]byte("12"), {0, 0, 0, 13}, nil}}).Encode(nil)
	if err != nil || string(got) != string(want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
