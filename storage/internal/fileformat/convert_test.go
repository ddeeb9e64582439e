package fileformat

import (
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestOnlyConversionsThatKeepValuesAreFaithful(t *testing.T) {
	for pair, want := range map[string]bool{
		"int > bigint": true, "bigint > int": true, "int > float8": true, "real > float8": true,
		"date > timestamp":            true,
		"numeric(5,1) > numeric(9,3)": true, "bytea > text": true, "text > uuid": true, "int[] > bigint[]": true,
		"float8 > int": false, "bigint > float8": false, "float8 > real": false, "timestamp > date": false,
		"numeric(9,3) > numeric(9,1)": false, "numeric(9,3) > bigint": false, "int > boolean": false,
		"int > text": false, "text > int": false, "int > int[]": false, "bigint > timestamp": false,
	} {
		from, to, _ := strings.Cut(pair, " > ")
		stored, _ := types.ParseType(from)
		declared, _ := types.ParseType(to)
		if isFaithful(stored, declared) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func TestBytesInATextColumnAreItsText(t *testing.T) {
	c, _ := NewConversion(types.Of(types.Bytea), types.Of(types.Text))
	v := vector.New(types.Of(types.Bytea))
	v.AppendBytes([]byte("Zoë"))
	if out, err := c.Apply(v); err != nil || out.Value(0).Str != "Zoë" {
		t.Errorf("got %v, %v", out, err)
	}
	v.AppendBytes([]byte{0xff})
	if _, err := c.Apply(v); err == nil {
		t.Error("bytes that are no text passed")
	}
}

func TestANameSaysItsFormat(t *testing.T) {
	for name, want := range map[string]Format{
		"a.PARQUET": Parquet, "a.tsv.gz": CSV, "a.jsonl.zst": JSON, "a.gz": "", "csv": "",
	} {
		if got := Of(name); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
