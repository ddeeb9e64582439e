package delta

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

type protocol struct {
	Reader         int      `json:"minReaderVersion"`
	Writer         int      `json:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

const timestampNtz = "timestampNtz"

// mappingReader is the version that implies column mapping.
const mappingReader = 2

// The versions from which features are listed by name.
const (
	listingReader = 3
	listingWriter = 7
)

var (
	readable = []string{
		timestampNtz, "columnMapping", "vacuumProtocolCheck", "deletionVectors", "v2Checkpoint",
		"typeWidening", "typeWidening-preview",
		"variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
	}
	writable = slices.Concat(readable, legacyFeatures)
	// legacyFeatures are those that the writer versions before the listing one imply, and legacyCounts says how many
	// of them each version has.
	legacyFeatures = []string{
		"appendOnly", "invariants", "checkConstraints", "changeDataFeed", "generatedColumns", "columnMapping",
		"identityColumns",
	}
	legacyCounts = [listingWriter]int{2, 2, 2, 3, 5, 6, 7}
)

// protocolFor returns the lowest protocol that allows some fields, and is no lower than the present one, if any.
func protocolFor(present *protocol, fields []schemaField) *protocol {
	present = cmp.Or(present, &protocol{Reader: 1, Writer: 2})
	needsFeature := func(f schemaField) bool { return bytes.Contains(f.Type, []byte(`"timestamp_ntz"`)) }
	if !slices.ContainsFunc(fields, needsFeature) || slices.Contains(present.ReaderFeatures, timestampNtz) {
		return present
	}
	readerFeatures, writerFeatures := present.ReaderFeatures, present.WriterFeatures
	if present.Reader == mappingReader {
		readerFeatures = []string{"columnMapping"}
	}
	if present.Writer < listingWriter {
		writerFeatures = legacyFeatures[:legacyCounts[max(present.Writer, 0)]]
	}
	writerFeatures = append(slices.Clip(writerFeatures), timestampNtz)
	return &protocol{
		listingReader, listingWriter, append(slices.Clip(readerFeatures), timestampNtz), writerFeatures,
	}
}

func lacks(feature string) error { return sqlerr.Unsupported(`the Delta table feature "%s"`, feature) }

func checkFeatures(wanted, known []string) error {
	for _, feature := range wanted {
		if !slices.Contains(known, feature) {
			return lacks(feature)
		}
	}
	return nil
}

func (s *snapshot) checkReadable() error {
	switch mapping := s.mappingMode(); {
	case s.protocol.Reader > listingReader:
		return sqlerr.Unsupported("Delta's reader version %d", s.protocol.Reader)
	case mapping != "" && mapping != "name" && mapping != "id":
		return sqlerr.Unsupported(`Delta's column mapping mode "%s"`, mapping)
	case s.metadata.Format.Provider != "parquet":
		return sqlerr.Unsupported(`a Delta table of "%s" files`, s.metadata.Format.Provider)
	default:
		return checkFeatures(s.protocol.ReaderFeatures, readable)
	}
}

// CheckWritable refuses a table to which another engine has added something that a writer must respect.
func (s *snapshot) CheckWritable() error {
	switch {
	case s.version < 0:
		return nil
	case s.protocol.Writer > listingWriter:
		return sqlerr.Unsupported("writing to a table of Delta's writer version %d", s.protocol.Writer)
	case strings.Contains(s.metadata.Schema, `"delta.identity.`):
		return lacks("identityColumns")
	case s.foreignColumn != "":
		return sqlerr.Unsupported(
			`writing to a table with the type that another engine gave its column "%s"`, s.foreignColumn,
		)
	default:
		return checkFeatures(s.protocol.WriterFeatures, writable)
	}
}

func (s *snapshot) CheckChange(c *tableformat.Change) error {
	if s.version >= 0 && len(c.Removed) > 0 && !c.Rearranges && s.metadata.property("delta.appendOnly") == "true" {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "the table is append-only")
	}
	return s.CheckWritable()
}
