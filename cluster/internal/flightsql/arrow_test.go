package flightsql

import (
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

func TestAValueComesBackFromArrowAsItWas(t *testing.T) {
	for name, text := range map[string]string{
		"bool": "t", "int2": "-7", "int8": "9007199254740993", "float4": "0.1", "float8": "1e-300", "text": "ü",
		"bytea":     `\x00ff`,
		"date":      "1969-12-31",
		"time":      "23:59:59.000001",
		"numeric":   "1.000000000000000000000000000000000000000001",
		"timestamp": "1500-01-01 00:00:00.5", "timestamptz": "2024-06-01 10:00:00+00",
	} {
		kind, err := types.Named(name)
		storagetest.Must(t, err)
		value, err := types.Parse(kind, text)
		storagetest.Must(t, err)
		b := vector.NewBatch([]types.Type{kind})
		b.Cols[0].AppendValue(value)
		b.Len = 1
		got := ""
		storagetest.Must(t, eachRecord(schemaOf([]tabular.Field{{Type: kind}}), b, types.Standard,
			func(r arrow.Record) error {
				params, err := parameterRow(r, 0, []types.Type{kind}, types.Standard)
				if err == nil {
					got = types.Standard.Text(params[0].Type, params[0].Value)
				}
				return err
			}))
		if got != text {
			t.Errorf("the %s %s came back as %s", name, text, got)
		}
	}
}
