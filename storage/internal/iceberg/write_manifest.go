package iceberg

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/hamba/avro/v2"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file writes manifests and their lists. Their schemas carry field ids, and a manifest's differs with its
// partition spec, so the records are encoded field by field.

// The states of an entry in its manifest.
const (
	existing = iota
	added
	deleted
)

func avroField(id int, name, avroType string) string {
	if strings.HasPrefix(avroType, "?") {
		return fmt.Sprintf(`{"name":"%s","field-id":%d,"type":["null",%s],"default":null}`, name, id, avroType[1:])
	}
	return fmt.Sprintf(`{"name":"%s","field-id":%d,"type":%s}`, name, id, avroType)
}

func avroRecord(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":"%s","fields":[%s]}`, name, strings.Join(fields, ","))
}

func avroBounds(id int, name string) string {
	pair := avroRecord(
		fmt.Sprintf("k%d_v%d", id+1, id+2), avroField(id+1, "key", `"int"`), avroField(id+2, "value", `"bytes"`),
	)
	return avroField(id, name, `?{"type":"array","logicalType":"map","items":`+pair+`}`)
}

// partitionType is how one of a partition's values is written.
type partitionType struct {
	avro string
	// primitive is the Avro type beneath any logical one, and size is that of a fixed one.
	primitive string
	size      int
	values    types.Type
}

func (v *version) partitionType(p partitionField) partitionType {
	t := types.Of(types.Int4)
	switch name, _ := p.transform(); name {
	case "day":
		t = types.Of(types.Date)
	case "identity", "truncate", "void":
		for _, s := range v.Schemas { // A type can only have been widened.
			if source := findField(s.Fields, p.Source); source != nil {
				t = source.Type.leaf()
			}
		}
	}
	logical := func(primitive, attributes string, size int) partitionType {
		if size > 0 {
			attributes += fmt.Sprintf(`,"name":"fixed_%d","size":%d`, p.ID, size)
		}
		return partitionType{fmt.Sprintf(`{"type":"%s","logicalType":%s}`, primitive, attributes), primitive, size, t}
	}
	switch t.Kind {
	case types.Date:
		return logical("int", `"date"`, 0)
	case types.Time:
		return logical("long", `"time-micros"`, 0)
	case types.Timestamp, types.Timestamptz:
		return logical("long", fmt.Sprintf(`"timestamp-micros","adjust-to-utc":%t`, t.Kind == types.Timestamptz), 0)
	case types.UUID:
		return logical("fixed", `"uuid"`, 16)
	case types.Numeric:
		size := len(encodeValue(t, types.Value{Bits: types.Pow10[t.Precision]}))
		return logical("fixed", fmt.Sprintf(`"decimal","precision":%d,"scale":%d`, t.Precision, t.Scale), size)
	case types.Bytea:
		return partitionType{`"bytes"`, "bytes", 0, t}
	default:
		return partitionType{`"` + typeNames[t.Kind] + `"`, typeNames[t.Kind], 0, t}
	}
}

// write takes a value in the binary form of bounds, which may be that of a narrower type.
func (t partitionType) write(w *avro.Writer, raw []byte) {
	w.WriteLong(int64(vector.Bit(raw != nil)))
	if raw == nil {
		return
	}
	switch {
	case t.primitive == "int" || t.primitive == "long":
		n, _ := decodeValue(types.Of(types.Int8), raw)
		w.WriteLong(n.Int())
	case t.primitive == "string" || t.primitive == "bytes":
		w.WriteBytes(raw)
	case t.primitive == "double" && len(raw) == 4:
		w.WriteDouble(float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))))
	default:
		sign := bytes.Repeat([]byte{byte(int8(raw[0]) >> 7)}, max(t.size-len(raw), 0))
		_, _ = w.Write(append(sign, raw...)) // It only buffers.
	}
}

// manifest is a manifest file that is being made. Its entries all have the same partition spec.
type manifest struct {
	spec    partitionSpec
	entries []*entry
	states  []int64
}

func (m *manifest) add(e *entry, state int64) {
	m.entries, m.states = append(m.entries, e), append(m.states, state)
}

// encodeManifest returns a manifest of a snapshot, and its record in the list without its path.
func (v *version) encodeManifest(m *manifest, s *snapshot) ([]byte, manifestFile) {
	var columns []string
	var kinds []partitionType
	for _, p := range m.spec.Fields {
		kinds = append(kinds, v.partitionType(p))
		columns = append(columns, avroField(int(p.ID), avroName(p), "?"+kinds[len(kinds)-1].avro))
	}
	file := avroRecord("r2", avroField(134, "content", `"int"`), avroField(100, "file_path", `"string"`),
		avroField(101, "file_format", `"string"`), avroField(102, "partition", avroRecord("r102", columns...)),
		avroField(103, "record_count", `"long"`), avroField(104, "file_size_in_bytes", `"long"`),
		avroBounds(125, "lower_bounds"), avroBounds(128, "upper_bounds"))
	layout := avroRecord("manifest_entry", avroField(0, "status", `"int"`), avroField(1, "snapshot_id", `?"long"`),
		avroField(3, "sequence_number", `?"long"`), avroField(4, "file_sequence_number", `?"long"`),
		avroField(2, "data_file", file))

	w := avro.NewWriter(nil, 0)
	counts := map[string]int64{"min_sequence_number": s.Sequence, "added_snapshot_id": s.ID}
	for i, e := range m.entries {
		stamps := []int64{s.ID, e.sequence, e.added}
		switch m.states[i] {
		case added:
			stamps = []int64{s.ID, s.Sequence, s.Sequence}
		case existing:
			stamps[0], counts["min_sequence_number"] = e.snapshot, min(counts["min_sequence_number"], e.sequence)
		}
		counts[stateNames[m.states[i]]+"_files_count"]++
		counts[stateNames[m.states[i]]+"_rows_count"] += e.rows
		w.WriteLong(m.states[i])
		for _, n := range stamps {
			w.WriteLong(1) // the branch of the union
			w.WriteLong(n)
		}
		e.write(w, kinds)
	}
	spec, _ := json.Marshal(append([]partitionField{}, m.spec.Fields...)) // Every part of these has a form.
	current, _ := json.Marshal(schema{
		Type: "struct", ID: v.CurrentSchema, Fields: v.layoutOf(new(tabular.Sink)).Fields,
	})
	data := container(w.Buffer(), len(m.entries), map[string]string{
		"avro.schema": layout, "schema": string(current), "partition-spec": string(spec),
		"partition-spec-id": fmt.Sprint(m.spec.ID), "format-version": "2", "content": "data",
	})
	listed := manifestFile{
		length: int64(len(data)), spec: m.spec.ID, sequenceNumber: s.Sequence, listed: m.summary(kinds),
	}
	for name, count := range counts {
		listed.listed[name] = count
	}
	return data, listed
}

var stateNames = []string{added: "added", existing: "existing", deleted: "deleted"}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// avroName need not be the partition field's own, since readers go by ids.
func avroName(p partitionField) string {
	if plainName.MatchString(p.Name) {
		return p.Name
	}
	return fmt.Sprint("_", p.ID)
}

func (e *entry) write(w *avro.Writer, kinds []partitionType) {
	w.WriteLong(holdsData)
	w.WriteString(e.path)
	w.WriteString("PARQUET")
	for i, t := range kinds {
		t.write(w, e.partition[i])
	}
	w.WriteLong(e.rows)
	w.WriteLong(e.size)
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(e.bounds)), func(id int32) bool {
		return e.bounds[id].lower == nil || e.bounds[id].upper == nil
	})
	for side := range 2 {
		writeArray(w, len(ids), func(i int) {
			w.WriteInt(ids[i])
			w.WriteBytes([][]byte{e.bounds[ids[i]].lower, e.bounds[ids[i]].upper}[side])
		})
	}
}

// writeArray writes one that could have been null.
func writeArray(w *avro.Writer, length int, item func(i int)) {
	w.WriteLong(1)
	if length > 0 {
		w.WriteLong(int64(length))
	}
	for i := range length {
		item(i)
	}
	w.WriteLong(0)
}

// summary encloses the manifest's partitions. It has none if some of their values cannot be compared.
func (m *manifest) summary(kinds []partitionType) record {
	var all []any
	for i, t := range kinds {
		summary, r := map[string]any{}, tabular.Range{}
		for _, e := range m.entries {
			value, ok := decodeValue(t.values, e.partition[i])
			switch own := (tabular.Range{Known: true, Min: value, Max: value}); {
			case e.partition[i] == nil:
				summary["contains_null"] = true
			case !ok:
				return record{}
			case r.Known:
				r = r.Union(t.values, own)
			default:
				r = own
			}
		}
		if r.Known {
			summary["lower_bound"], summary["upper_bound"] = encodeValue(t.values, r.Min), encodeValue(t.values, r.Max)
		}
		all = append(all, summary)
	}
	return record{"partitions": all}
}

// listedNumbers are the fields of a manifest list after the first few, with their ids and types.
var listedNumbers = []struct {
	id             int
	name, avroType string
}{
	{516, "min_sequence_number", `"long"`}, {503, "added_snapshot_id", `"long"`},
	{504, "added_files_count", `"int"`}, {505, "existing_files_count", `"int"`}, {506, "deleted_files_count", `"int"`},
	{512, "added_rows_count", `"long"`}, {513, "existing_rows_count", `"long"`}, {514, "deleted_rows_count", `"long"`},
}

func encodeList(list []manifestFile, s *snapshot) []byte {
	fields := []string{
		avroField(500, "manifest_path", `"string"`), avroField(501, "manifest_length", `"long"`),
		avroField(502, "partition_spec_id", `"int"`),
		avroField(517, "content", `"int"`),
		avroField(515, "sequence_number", `"long"`),
	}
	for _, f := range listedNumbers {
		fields = append(fields, avroField(f.id, f.name, f.avroType))
	}
	summary := avroRecord("r508", avroField(509, "contains_null", `"boolean"`),
		avroField(510, "lower_bound", `?"bytes"`), avroField(511, "upper_bound", `?"bytes"`))
	fields = append(fields, avroField(507, "partitions", `?{"type":"array","element-id":508,"items":`+summary+`}`))

	w := avro.NewWriter(nil, 0)
	for _, m := range list {
		w.WriteString(m.path)
		for _, n := range []int64{m.length, m.spec, m.content, m.sequenceNumber} {
			w.WriteLong(n)
		}
		for _, f := range listedNumbers { // Older writers call the counts added_data_files_count, and so on.
			w.WriteLong(cmp.Or(
				m.listed.integer(f.name), m.listed.integer(strings.Replace(f.name, "_files", "_data_files", 1)),
			))
		}
		writeSummaries(w, m.listed.list("partitions"))
	}
	return container(w.Buffer(), len(list), map[string]string{
		"avro.schema": avroRecord("manifest_file", fields...), "format-version": "2",
		"snapshot-id": fmt.Sprint(s.ID), "sequence-number": fmt.Sprint(s.Sequence),
	})
}

func writeSummaries(w *avro.Writer, summaries []any) {
	if len(summaries) == 0 {
		w.WriteLong(0)
		return
	}
	writeArray(w, len(summaries), func(i int) {
		r := recordOf(summaries[i])
		w.WriteBool(r["contains_null"] == true)
		for _, name := range []string{"lower_bound", "upper_bound"} {
			partitionType{primitive: "bytes"}.write(w, r.bytes(name))
		}
	})
}

// container returns an Avro file of so many records.
func container(records []byte, count int, properties map[string]string) []byte {
	w, marker := avro.NewWriter(nil, 0), uuid.New()
	properties["avro.codec"] = "null"
	_, _ = w.Write([]byte("Obj\x01")) // It only buffers.
	w.WriteLong(int64(len(properties)))
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		w.WriteString(key)
		w.WriteString(properties[key])
	}
	w.WriteLong(0)
	_, _ = w.Write(marker[:])
	if count > 0 {
		w.WriteLong(int64(count))
		w.WriteBytes(records)
		_, _ = w.Write(marker[:])
	}
	return w.Buffer()
}
