package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowmemory "github.com/apache/arrow/go/v17/arrow/memory"
	arrowparquet "github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// checkpointInterval returns how many versions lie between checkpoints.
func (s *snapshot) checkpointInterval() int64 {
	const usual = 100
	stated, err := strconv.ParseInt(s.metadata.property("delta.checkpointInterval"), 10, 64)
	if err != nil || stated < 1 {
		return usual
	}
	return stated
}

var checkpointSchema = func() *arrow.Schema {
	text := arrow.BinaryTypes.String
	long := arrow.PrimitiveTypes.Int64
	integer := arrow.PrimitiveTypes.Int32
	flag := arrow.FixedWidthTypes.Boolean
	texts, lookup := arrow.ListOf(text), arrow.MapOf(text, text)
	field := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	group := func(name string, fields ...arrow.Field) arrow.Field { return field(name, arrow.StructOf(fields...)) }
	deleted := group("deletionVector", field("storageType", text), field("pathOrInlineDv", text),
		field("offset", integer), field("sizeInBytes", integer), field("cardinality", long))
	return arrow.NewSchema([]arrow.Field{
		group(
			"protocol",
			field("minReaderVersion", integer),
			field("minWriterVersion", integer),
			field("readerFeatures", texts),
			field("writerFeatures", texts),
		),
		group("metaData", field("id", text), field("name", text), field("description", text), group(
			"format", field("provider", text), field("options", lookup),
		),
			field("schemaString", text), field("partitionColumns", texts), field("configuration", lookup),
			field("createdTime", long)),
		group("add", field("path", text), field(
			"partitionValues", lookup,
		), field("size", long), field("modificationTime", long),
			field("dataChange", flag), field("stats", text), field("tags", lookup), deleted),
		group("remove", field("path", text), field("deletionTimestamp", long), field("dataChange", flag), deleted),
		group("txn", field("appId", text), field("version", long), field("lastUpdated", long)),
	}, nil)
}()

// actions lists what a checkpoint must hold.
func (s *snapshot) actions() []action {
	all := []action{{Protocol: s.protocol}, {Metadata: s.metadata}}
	for _, f := range s.files {
		all = append(all, action{Add: additionOf(f, false)})
	}
	stated, _ := s.retention(0) // one that cannot be read stops VACUUM too
	remembered, seen := max(stated, tableformat.MaxRetention), tableformat.Keys(s.files)
	for _, t := range slices.Backward(s.tombstones) {
		if !seen[t.key()] && time.Since(time.UnixMilli(t.Removed)) < remembered {
			all = append(all, action{Remove: &tombstone{Path: t.Path, Removed: t.Removed, Deleted: t.Deleted}})
		}
		seen[t.key()] = true
	}
	clear(seen)
	for _, p := range slices.Backward(s.progress) {
		if !seen[p.App] {
			all = append(all, action{Progress: p})
		}
		seen[p.App] = true
	}
	if s.position > 0 {
		all = append(all, action{Progress: &progress{ownApp + s.owner, s.position, &never}})
	}
	return all
}

func (s *snapshot) NeedsCheckpoint() bool {
	return s.version > 0 && s.version%s.checkpointInterval() == 0
}

// Checkpoint writes a version as one file, from which readers can start.
func (l *tableLog) Checkpoint(ctx context.Context, version tableformat.Snapshot) error {
	s := own(version)
	actions, builder := s.actions(), array.NewRecordBuilder(arrowmemory.DefaultAllocator, checkpointSchema)
	for _, a := range actions {
		text, _ := json.Marshal(a) // every part of it has a form
		for i, f := range checkpointSchema.Fields() {
			value, _ := jsonb.Member(string(text), f.Name)
			if err := appendJSON(builder.Field(i), value); err != nil {
				return err
			}
		}
	}
	var data bytes.Buffer
	table := array.NewTableFromRecords(checkpointSchema, []arrow.Record{builder.NewRecord()})
	properties := arrowparquet.NewWriterProperties(
		arrowparquet.WithCompression(compress.Codecs.Snappy), arrowparquet.WithStats(false),
	)
	if err := pqarrow.WriteTable(table, &data, 1<<17, properties, pqarrow.DefaultWriterProps()); err != nil {
		return err
	}
	if err := object.Put(
		ctx, l.store, l.path(fmt.Sprintf("%020d.checkpoint.parquet", s.version)), data.Bytes(),
	); err != nil {
		return err
	}
	return object.Put(
		ctx, l.store, l.path("_last_checkpoint"), fmt.Appendf(nil, `{"version":%d,"size":%d}`, s.version, len(actions)),
	)
}

// appendJSON differs from Arrow's own in taking a map as an object.
func appendJSON(builder array.Builder, value string) (err error) {
	if jsonb.KindOf(value) == jsonb.Null {
		builder.AppendNull()
		return nil
	}
	switch b := builder.(type) {
	case *array.StructBuilder:
		b.Append(true)
		fields, _ := b.Type().(*arrow.StructType)
		for i, f := range fields.Fields() {
			member, _ := jsonb.Member(value, f.Name)
			err = errors.Join(err, appendJSON(b.FieldBuilder(i), member))
		}
	case *array.MapBuilder:
		b.Append(true)
		for key, member := range jsonb.Members(value) {
			err = errors.Join(err, appendJSON(b.KeyBuilder(), jsonb.Quote(key)), appendJSON(b.ItemBuilder(), member))
		}
	case *array.ListBuilder:
		b.Append(true)
		for element := range jsonb.Elements(value) {
			err = errors.Join(err, appendJSON(b.ValueBuilder(), element))
		}
	case *array.StringBuilder:
		b.Append(jsonb.Text(value))
	default:
		err = b.AppendValueFromString(value)
	}
	return err
}
