package iceberg

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// The expected hashes are those in appendix B of the Iceberg Table Spec.
func TestBucketHashes(t *testing.T) {
	for want, c := range map[int32]struct {
		kind  types.Kind
		value types.Value
	}{
		2017239379: {types.Int4, types.IntValue(34)},
		1210000089: {types.Text, types.TextValue("iceberg")},
		-653330422: {types.Date, types.IntValue(17486)},
	} {
		if got, ok := hashOf(types.Of(c.kind), c.value); !ok || int32(got) != want {
			t.Errorf("%v has the hash %d, want %d", c.value, int32(got), want)
		}
	}
}

func TestAPartitionAdmitsItsOwnValuesOnly(t *testing.T) {
	number := func(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
	at := func(text string) types.Value {
		moment, _ := time.Parse(time.DateTime, text)
		return types.IntValue(moment.UnixMicro())
	}
	for _, c := range []struct {
		transform string
		kind      types.Kind
		partition []byte
		in, out   types.Value
	}{
		{"identity", types.Int8, number(5), types.IntValue(5), types.IntValue(6)},
		{"truncate[10]", types.Int4, number(20), types.IntValue(29), types.IntValue(30)},
		{"truncate[2]", types.Text, []byte("ab"), types.TextValue("abé"), types.TextValue("ac")},
		{"bucket[16]", types.Int8, number(3), types.IntValue(34), types.IntValue(35)},
		{"year", types.Timestamp, number(54), at("2024-12-31 23:59:59"), at("2025-01-01 00:00:00")},
		{"month", types.Timestamp, number(649), at("2024-02-29 12:00:00"), at("2024-01-31 23:59:59")},
		{"day", types.Date, number(19000), types.IntValue(19000), types.IntValue(19001)},
		{"hour", types.Timestamp, number(25), at("1970-01-02 01:59:59"), at("1970-01-02 02:00:00")},
	} {
		admits := func(v types.Value) bool {
			wanted := tabular.PruningPredicate{Outcome: function.Equal, Values: []types.Value{v}}
			return partitionField{Transform: c.transform}.admits(
				wanted, types.Of(c.kind), bounds{c.partition, c.partition},
			)
		}
		if !admits(c.in) || admits(c.out) {
			t.Errorf("%s admits its own value: %v, and another: %v", c.transform, admits(c.in), admits(c.out))
		}
	}
}
