package export

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"

	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestACompressedFileIsWholeOnceItIsClosed(t *testing.T) {
	fields := []tabular.Field{{Name: "n", Type: types.Of(types.Int8)}}
	format, err := copyformat.New(map[string][]string{"compression": {"gzip"}}, copyformat.CSV, fields, types.Standard)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	encoder, err := NewEncoder(&file, format, fields, 2, 0)
	if err != nil {
		t.Fatal(err)
	}
	b := vector.NewBatch([]types.Type{fields[0].Type})
	b.Cols[0].AppendValue(types.IntValue(7))
	b.Len = 1
	if err := errors.Join(encoder.Write(b), encoder.Close()); err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := io.ReadAll(reader); err != nil || string(text) != "n\n7\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
