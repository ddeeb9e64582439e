package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file reads the Avro files that list a snapshot's manifests, and each manifest's files.

// What a manifest or a file holds.
const (
	holdsData = iota
	holdsPositionDeletes
	holdsEqualityDeletes
)

type manifestFile struct {
	path           string
	length, spec   int64
	content        int64
	sequenceNumber int64
	// listed is the whole record, which the next snapshot's list repeats.
	listed record
	// partitions encloses the values of each field of the spec.
	partitions []bounds
}

type bounds struct{ lower, upper []byte }

// entry is a file that a manifest lists as part of the table.
type entry struct {
	path, format        string
	content, size, rows int64
	spec, sequence      int64
	// snapshot is the one that added it, and added is that one's sequence number.
	snapshot, added int64
	// partition holds the values of the spec's fields, in the binary form of bounds. nil is NULL.
	partition   [][]byte
	bounds      map[int32]bounds
	equalityIDs []int32
	// Deletes may be for one data file. A deletion vector lies at a place in its own.
	referenced     string
	offset, length int64
	isEncrypted    bool
	// file keeps its form as a tableformat.File, in a version where no deletes apply to it.
	file atomic.Pointer[tableformat.File]
}

// record is an Avro record, whose schema differs from writer to writer.
type record map[string]any

// plain takes a value out of its union, which the library shows as a map from the name of its type.
func plain(value any) any {
	if union, ok := value.(map[string]any); ok && len(union) == 1 {
		for _, inner := range union {
			return inner
		}
	}
	return value
}

func integerOf(value any) (_ int64, ok bool) {
	switch n := plain(value).(type) {
	case int:
		return int64(n), true
	case int64:
		return n, true
	default:
		return 0, false
	}
}

func (r record) integer(name string) int64 {
	n, _ := integerOf(r[name])
	return n
}

func (r record) text(name string) string {
	text, _ := plain(r[name]).(string)
	return text
}

func (r record) bytes(name string) []byte {
	data, _ := plain(r[name]).([]byte)
	return data
}

func (r record) list(name string) []any {
	items, _ := plain(r[name]).([]any)
	return items
}

func recordOf(value any) record {
	fields, _ := value.(map[string]any)
	return fields
}

// eachRecord reads an Avro file. It passes too the names of the fields of the record "partition", if it has one.
func eachRecord(data []byte, visit func(r record, partition []string)) error {
	const largestList = 1 << 24
	config := avro.Config{MaxSliceAllocSize: largestList, MaxByteSliceSize: len(data) + largestList}.Freeze()
	decoder, err := ocf.NewDecoder(
		bytes.NewReader(withoutLogicalTypes(data)),
		ocf.WithDecoderConfig(config),
		ocf.WithDecoderSchemaCache(new(avro.SchemaCache)),
	)
	if err != nil {
		return fmt.Errorf("damaged manifest: %w", err)
	}
	var partition []string
	for _, f := range fieldsOf(decoder.Schema(), "data_file", "partition") {
		partition = append(partition, f.Name())
	}
	for err == nil && decoder.HasNext() {
		var r map[string]any
		err = decoder.Decode(&r)
		if err == nil {
			visit(r, partition)
		}
	}
	err = cmp.Or(err, decoder.Error())
	if err != nil {
		return fmt.Errorf("damaged manifest: %w", err)
	}
	return nil
}

// withoutLogicalTypes hides those in a file's header, so that dates and decimals are decoded as they are stored.
// The other key has the same length, which keeps the header whole.
func withoutLogicalTypes(data []byte) []byte {
	const syncBytes = 16
	if len(data) < syncBytes {
		return data
	}
	header := bytes.Index(data, data[len(data)-syncBytes:])
	return append(bytes.ReplaceAll(data[:header], []byte(`"logicalType"`), []byte(`"ignoredType"`)), data[header:]...)
}

// fieldsOf returns the fields of the record at a path within a schema.
func fieldsOf(s avro.Schema, path ...string) []*avro.Field {
	r, ok := s.(*avro.RecordSchema)
	if !ok {
		return nil
	}
	for _, f := range r.Fields() {
		if len(path) > 0 && f.Name() == path[0] {
			return fieldsOf(f.Type(), path[1:]...)
		}
	}
	if len(path) > 0 {
		return nil
	}
	return r.Fields()
}

// binaryOf returns a partition's value in the binary form of bounds.
func binaryOf(value any) []byte {
	switch x := plain(value).(type) {
	case nil:
		return nil
	case int:
		return binary.LittleEndian.AppendUint32(nil, uint32(x))
	case string:
		return append([]byte{}, x...)
	case []byte:
		return append([]byte{}, x...)
	default: // Other numbers, booleans and fixed arrays.
		data, _ := binary.Append(nil, binary.LittleEndian, x)
		return data
	}
}

func (v *version) readAvro(ctx context.Context, path string, visit func(record, []string)) error {
	data, err := v.read(ctx, path)
	if err == nil {
		err = eachRecord(data, visit)
	}
	return object.Failure("read", path, err)
}

// manifestList returns the snapshot's manifests.
func (v *version) manifestList(ctx context.Context) (list []manifestFile, err error) {
	const bytesEach = 2000
	if v.snapshot == nil {
		return nil, nil
	}
	if v.snapshot.ManifestList == "" {
		for _, uri := range v.snapshot.Manifests {
			list = append(list, manifestFile{path: uri})
		}
		return list, nil
	}
	path, err := v.locate(v.snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(path, " ", v.snapshot.ID, " ", v.snapshot.Millis)
	if list, ok := v.format.lists.Get(key); ok {
		return list, nil
	}
	err = v.readAvro(ctx, path, func(r record, _ []string) {
		m := manifestFile{
			path: r.text("manifest_path"), length: r.integer("manifest_length"), spec: r.integer("partition_spec_id"),
			content: r.integer("content"), sequenceNumber: r.integer("sequence_number"), listed: r,
		}
		for _, summary := range r.list("partitions") {
			m.partitions = append(m.partitions, bounds{
				recordOf(summary).bytes("lower_bound"), recordOf(summary).bytes("upper_bound"),
			})
		}
		list = append(list, m)
	})
	if err == nil {
		v.format.lists.Put(key, list, bytesEach*int64(len(list)))
	}
	return list, err
}

// entries returns the files that a manifest lists, but for those that it lists as removed.
func (v *version) entries(ctx context.Context, m manifestFile) (entries []*entry, err error) {
	const removed, bytesEach, bytesPerBound = 2, 400, 100
	path, err := v.locate(m.path)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(path, " ", m.length, " ", m.sequenceNumber)
	if entries, ok := v.format.manifests.Get(key); ok {
		return entries, nil
	}
	var size int64
	err = v.readAvro(ctx, path, func(r record, partition []string) {
		if r.integer("status") == removed {
			return
		}
		e := entryOf(recordOf(r["data_file"]), partition)
		var isStated bool
		e.sequence, isStated = integerOf(r["sequence_number"])
		if !isStated { // A new file inherits its manifest's.
			e.sequence = m.sequenceNumber
		}
		e.snapshot = cmp.Or(r.integer("snapshot_id"), m.listed.integer("added_snapshot_id"))
		e.spec, e.added = m.spec, cmp.Or(r.integer("file_sequence_number"), e.sequence)
		entries, size = append(entries, e), size+bytesEach+bytesPerBound*int64(len(e.bounds))
	})
	if err == nil {
		v.format.manifests.Put(key, entries, size)
	}
	return entries, err
}

func entryOf(file record, partition []string) *entry {
	e := &entry{
		path:    file.text("file_path"),
		format:  strings.ToLower(file.text("file_format")),
		content: file.integer("content"),
		size:    file.integer("file_size_in_bytes"), rows: file.integer("record_count"), bounds: map[int32]bounds{},
		referenced: file.text("referenced_data_file"), isEncrypted: len(file.bytes("key_metadata")) > 0,
		offset: file.integer("content_offset"), length: file.integer("content_size_in_bytes"),
	}
	for _, name := range partition {
		e.partition = append(e.partition, binaryOf(recordOf(file["partition"])[name]))
	}
	for _, item := range file.list("lower_bounds") {
		e.bounds[int32(recordOf(item).integer("key"))] = bounds{lower: recordOf(item).bytes("value")}
	}
	for _, item := range file.list("upper_bounds") {
		id := int32(recordOf(item).integer("key"))
		e.bounds[id] = bounds{lower: e.bounds[id].lower, upper: recordOf(item).bytes("value")}
	}
	for _, item := range file.list("equality_ids") {
		id, _ := integerOf(item)
		e.equalityIDs = append(e.equalityIDs, int32(id))
	}
	return e
}
