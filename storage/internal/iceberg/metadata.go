package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// metadata is a table's metadata file. Format 1 has one schema and one partition spec in place of the lists.
type metadata struct {
	FormatVersion   int                 `json:"format-version"`
	Location        string              `json:"location"`
	Schemas         []schema            `json:"schemas"`
	Schema          *schema             `json:"schema"`
	CurrentSchema   int                 `json:"current-schema-id"`
	Specs           []partitionSpec     `json:"partition-specs"`
	Spec            []partitionField    `json:"partition-spec"`
	Properties      map[string]string   `json:"properties"`
	Snapshots       []snapshot          `json:"snapshots"`
	Current         *int64              `json:"current-snapshot-id"`
	DefaultSpec     int64               `json:"default-spec-id"`
	LastColumnID    int32               `json:"last-column-id"`
	LastPartitionID int32               `json:"last-partition-id"`
	LastSequence    int64               `json:"last-sequence-number"`
	Updated         int64               `json:"last-updated-ms"`
	UUID            string              `json:"table-uuid"`
	Refs            map[string]snapshot `json:"refs"`
	// Earlier lists the metadata files before this one, the oldest first.
	Earlier []earlierFile `json:"metadata-log"`
	// Log says which snapshot was the current one from when.
	Log []snapshot `json:"snapshot-log"`
}

type earlierFile struct {
	Path   string `json:"metadata-file"`
	Millis int64  `json:"timestamp-ms"`
}

type snapshot struct {
	ID           int64             `json:"snapshot-id"`
	Parent       *int64            `json:"parent-snapshot-id,omitempty"`
	Sequence     int64             `json:"sequence-number,omitempty"`
	Millis       int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list,omitempty"`
	Manifests    []string          `json:"manifests,omitempty"`
	Schema       *int              `json:"schema-id,omitempty"`
	Summary      map[string]string `json:"summary,omitempty"`
	KeyID        string            `json:"key-id,omitempty"`
}

// Our keys in a snapshot's summary.
const (
	roleKey      = "zarrow.role"
	operationKey = "zarrow.operation"
	blindKey     = "zarrow.blind"
)

// version implements tableformat.Version.
type version struct {
	metadata
	format *Format
	files  *scan.Files
	guard  object.Guard
	// path is the metadata file's, and text is its contents, which has more than is read from it.
	path string
	text json.RawMessage
	// keys are those that a catalog has lent.
	keys string
	// folder is where the table is now, if that is known.
	folder string
	// snapshot is nil for a table that has never had rows.
	snapshot *snapshot
	fields   []tabular.Field
	names    []nameMapping
}

func (v *version) read(ctx context.Context, path string) ([]byte, error) {
	if err := v.guard(path); err != nil {
		return nil, err
	}
	data, _, err := v.files.Store.Read(object.WithKeys(ctx, v.keys), path)
	return data, err
}

func (v *version) parse(data []byte, at tableformat.Travel) (err error) {
	const newestFormat, largest = 3, 1 << 30
	var text io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		text, err = gzip.NewReader(text)
		if err != nil {
			return err
		}
	}
	v.text, err = io.ReadAll(io.LimitReader(text, largest))
	if err := cmp.Or(err, json.Unmarshal(v.text, &v.metadata)); err != nil {
		return fmt.Errorf("damaged Iceberg metadata: %w", err)
	}
	if v.FormatVersion < 1 || v.FormatVersion > newestFormat {
		return sqlerr.Unsupported("Iceberg's format %d", v.FormatVersion)
	}
	if v.Schemas == nil && v.Schema != nil {
		v.Schemas, v.CurrentSchema = []schema{*v.Schema}, v.Schema.ID
	}
	if v.Specs == nil {
		v.Specs = []partitionSpec{{Fields: v.Spec}}
	}
	if names := v.Properties["schema.name-mapping.default"]; names != "" {
		if err := json.Unmarshal([]byte(names), &v.names); err != nil {
			return fmt.Errorf("damaged name mapping: %w", err)
		}
	}
	return v.choose(at)
}

// choose picks the snapshot. An earlier one has the columns of its time.
func (v *version) choose(at tableformat.Travel) error {
	if at.Version == nil && at.Time != nil {
		id, err := tableformat.VersionAt(v.History(), *at.Time)
		if err != nil {
			return err
		}
		at.Version = &id
	}
	if id := cmp.Or(at.Version, v.Current); id != nil && (*id != -1 || at.Version != nil) {
		v.snapshot = v.find(*id)
		if v.snapshot == nil {
			return tableformat.ErrNoVersion(*id)
		}
		if v.snapshot.KeyID != "" {
			return sqlerr.Unsupported("an encrypted Iceberg table")
		}
	}
	schemaID := v.CurrentSchema
	if at.Version != nil && v.snapshot.Schema != nil {
		schemaID = *v.snapshot.Schema
	}
	i := slices.IndexFunc(v.Schemas, func(s schema) bool { return s.ID == schemaID })
	if i < 0 {
		return fmt.Errorf("damaged Iceberg metadata: it has no schema %d", schemaID)
	}
	for _, f := range v.Schemas[i].Fields {
		v.fields = append(v.fields, v.declared(f))
	}
	return nil
}

func (v *version) find(id int64) *snapshot {
	if i := slices.IndexFunc(v.Snapshots, func(s snapshot) bool { return s.ID == id }); i >= 0 {
		return &v.Snapshots[i]
	}
	return nil
}

func (v *version) History() (history []tableformat.Commit) {
	log := v.Log
	if log == nil {
		log = v.Snapshots
	}
	for _, made := range log {
		if s := v.find(made.ID); s != nil {
			history = append(history, tableformat.Commit{
				Version: s.ID, Time: time.UnixMilli(made.Millis), Role: s.Summary[roleKey],
				Operation: cmp.Or(s.Summary[operationKey], strings.ToUpper(s.Summary["operation"])),
			})
		}
	}
	return history
}

// locate returns the path of a file that the metadata names. Those in the table's own folder have moved with it.
func (v *version) locate(uri string) (string, error) {
	plain := func(uri string) string {
		if path, isLocal := strings.CutPrefix(uri, "file:"); isLocal {
			return "/" + strings.TrimLeft(strings.TrimPrefix(path, "//localhost"), "/")
		}
		return strings.TrimPrefix(uri, "./")
	}
	path := plain(uri)
	if rest, isOwn := object.Inside(plain(v.Location), path); isOwn && v.folder != "" && v.Location != "" {
		path = object.Join(v.folder, rest)
	} else if !object.IsAbs(path) {
		path = object.Join(v.folder, path)
	}
	return object.Abs(path)
}
