package delta

import (
	"bytes"
	"cmp"
	"encoding/ascii85"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// deletionVector says where the numbers of a file's deleted rows are.
type deletionVector struct {
	// Storage is "u" for a file in the table's folder, "p" for one at a URI, and "i" for bytes within the log.
	Storage     string `json:"storageType"`
	Location    string `json:"pathOrInlineDv"`
	Offset      *int64 `json:"offset,omitempty"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

// id tells a vector from the others of its data file. A file with none has the empty one.
func (v *deletionVector) id() string {
	if v == nil {
		return ""
	}
	return fmt.Sprint("\x00", v.Storage, v.Location, "@", *cmp.Or(v.Offset, new(int64)))
}

// vectorOf returns a file's deletion vector, or nil if it has none.
func vectorOf(f *tableformat.File) (v *deletionVector) {
	if f.Deleted != nil {
		_ = json.Unmarshal(f.Deleted, &v) // It was made from one.
	}
	return v
}

var errVector = sqlerr.New(sqlerr.DataCorrupted, "the Delta log has a damaged reference to a deletion vector")

// uri returns where a vector that is not inline is stored.
func (v *deletionVector) uri() (string, error) {
	const encodedUUID = 20
	if v.Storage == "p" {
		return v.Location, nil
	}
	prefix := len(v.Location) - encodedUUID
	if v.Storage != "u" || prefix < 0 {
		return "", errVector
	}
	id, err := uuid.FromBytes(decodeZ85(v.Location[prefix:]))
	if err != nil {
		return "", errVector
	}
	return path.Join(url.PathEscape(v.Location[:prefix]), "deletion_vector_"+id.String()+".bin"), nil
}

func (v *deletionVector) resolve(folder string) (source scan.Deletes, err error) {
	if v.Storage == "i" {
		data := decodeZ85(v.Location)
		if v.Size <= 0 || v.Size > int64(len(data)) {
			return source, errVector
		}
		return scan.Deletes{Inline: data[:v.Size]}, nil
	}
	const afterVersion = 1
	source = scan.Deletes{Offset: *cmp.Or(v.Offset, new(int64(afterVersion))), Size: v.Size}
	uri, err := v.uri()
	if err == nil {
		source.Path, err = location(folder, uri)
	}
	return source, err
}

const z85Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 gives nothing for a text that is not ZeroMQ's base 85. That is Ascii85 with another alphabet.
func decodeZ85(text string) []byte {
	translated := []byte(text)
	for i, c := range translated {
		digit := strings.IndexByte(z85Alphabet, c)
		if digit < 0 {
			return nil
		}
		translated[i] = '!' + byte(digit)
	}
	data, _ := io.ReadAll(ascii85.NewDecoder(bytes.NewReader(translated))) // Every digit is valid.
	return data
}

func encodeZ85(data []byte) string {
	const group = 4
	var text []byte
	for word := range slices.Chunk(append(data, make([]byte, -len(data)&(group-1))...), group) {
		n := binary.BigEndian.Uint32(word)
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			text = append(text, z85Alphabet[n/unit%85])
		}
	}
	return string(text)
}

// DeleteRows keeps the vector within the log, so it must be small.
func (s *snapshot) DeleteRows(f *tableformat.File, positions *roaring64.Bitmap) *tableformat.File {
	const portable = 1681511377
	isAllowed := s.version >= 0 && slices.Contains(s.protocol.WriterFeatures, "deletionVectors") &&
		s.metadata.property("delta.enableDeletionVectors") == "true"
	if !isAllowed || f.Rows < 0 {
		return nil
	}
	data := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, portable))
	_, _ = positions.WriteTo(data) // A buffer takes it all.
	a := additionOf(f, true)
	a.Deleted = &deletionVector{Storage: "i", Size: int64(data.Len()), Cardinality: int64(positions.GetCardinality())}
	a.Deleted.Location = encodeZ85(data.Bytes())
	// The bounds may now be those of rows that are gone.
	var stats map[string]json.RawMessage
	_ = json.Unmarshal([]byte(a.Stats), &stats) // They have given the count of rows.
	stats["tightBounds"] = json.RawMessage("false")
	text, _ := json.Marshal(stats)
	a.Stats = string(text)
	return a.file()
}
