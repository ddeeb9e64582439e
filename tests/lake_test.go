package tests

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/hamba/avro/v2/ocf"
	"github.com/jackc/pgx/v5"
)

// foreignTables is a data folder in which a test writes tables as other engines would.
type foreignTables struct {
	*testing.T
	folder string
	conn   *pgx.Conn
}

func newForeignTables(t *testing.T) foreignTables {
	folder := t.TempDir()
	return foreignTables{t, folder, connect(t, serve(t, "--data", folder).DSN())}
}

func (l foreignTables) put(name string, data []byte) {
	path := filepath.Join(l.folder, name)
	must(l, os.MkdirAll(filepath.Dir(path), 0o700))
	must(l, os.WriteFile(path, data, 0o600))
}

// parquet writes a query's rows, and returns the file's size.
func (l foreignTables) parquet(name, query string) int64 {
	l.put(name, nil)
	ask(l, l.conn, "copy ("+query+") to '"+name+"'")
	info, err := os.Stat(filepath.Join(l.folder, name))
	must(l, err)
	return info.Size()
}

// vector writes a deletion vector at offset 1, in the form that Delta and Iceberg share, and returns its size.
func (l foreignTables) vector(name string, rows ...uint64) int64 {
	const magic = 1681511377
	bitmap, err := roaring64.BitmapOf(rows...).ToBytes()
	must(l, err)
	body := append(binary.LittleEndian.AppendUint32(nil, magic), bitmap...)
	data := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(body))), body...)
	l.put(name, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(body)))
	return int64(len(body))
}

func (l foreignTables) avro(name, schema string, records ...map[string]any) {
	var data bytes.Buffer
	encoder, err := ocf.NewEncoder(schema, &data)
	must(l, err)
	for _, r := range records {
		must(l, encoder.Encode(r))
	}
	must(l, encoder.Close())
	l.put(name, data.Bytes())
}

func TestDeltaWithDeletionVectorsAndMappedColumns(t *testing.T) {
	l := newForeignTables(t)
	size := l.parquet("d/a.parquet", "select n::int4 as c1, 'x' as id from generate_series(0, 9999) n")
	const schema = `{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"long\",\"nullable\":true,` +
		`\"metadata\":{\"delta.columnMapping.id\":1,\"delta.columnMapping.physicalName\":\"c1\"}}]}`
	const features = `["deletionVectors","columnMapping","typeWidening"]`
	file := fmt.Sprintf(`"path":"a.parquet","size":%d,"partitionValues":{},"stats":"{\"numRecords\":10000}"`, size)
	l.put("d/_delta_log/00000000000000000000.json", []byte(strings.Join([]string{
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":` + features + `}}`,
		`{"metaData":{"id":"1","format":{"provider":"parquet"},"schemaString":"` + schema +
			`","configuration":{"delta.columnMapping.mode":"name"}}}`,
		`{"add":{` + file + `}}`,
	}, "\n")))
	const deletion = `{"remove":{%s}}` + "\n" + `{"add":{%[1]s,"deletionVector":{"storageType":"p",` +
		`"pathOrInlineDv":"file://%s/d/v.bin","offset":1,"sizeInBytes":%d,"cardinality":3}}}`
	vectorSize := l.vector("d/v.bin", 0, 5000, 9999)
	l.put("d/_delta_log/00000000000000000001.json", fmt.Appendf(nil, deletion, file, l.folder, vectorSize))
	expect(t, l.conn, "select count(*) from d", "9997")
	expect(t, l.conn, "select min(id), max(id), pg_typeof(max(id)) from d", "1 | 9998 | bigint")
	expect(t, l.conn, "select sum(id) from d where id between 4999 and 5001", "10000")
	expect(t, l.conn, "select count(id) from read_delta('d', version => 0)", "10000")
	expectError(t, l.conn, "select * from read_delta('d', version => 2)", "22023", "2")

	// The copy's log names a vector that is outside its server's folders.
	other := newForeignTables(t)
	must(t, os.CopyFS(other.folder, os.DirFS(l.folder)))
	expectError(t, other.conn, "select sum(id) from d", "42501", "v.bin")
}

func TestAnAdoptedTableWithMappedColumnsIsWritten(t *testing.T) {
	for _, mode := range []string{"name", "id"} {
		l := newForeignTables(t)
		field := func(name, kind string, id int) string {
			return fmt.Sprintf(`{"name":"%s","type":%s,"nullable":true,"metadata":{"delta.columnMapping.id":%d,`+
				`"delta.columnMapping.physicalName":"col-%[3]d"}}`, name, kind, id)
		}
		structOf := func(fields ...string) string {
			return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
		}
		schema := structOf(
			field("k", `"long"`, 1), field("part", `"string"`, 2), field("s", structOf(field("a b", `"long"`, 4)), 3),
		)
		l.put("d/_delta_log/00000000000000000000.json", fmt.Appendf(nil,
			`{"protocol":{"minReaderVersion":2,"minWriterVersion":5}}`+"\n"+
				`{"metaData":{"id":"1","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":["part"],`+
				`"configuration":{"delta.columnMapping.mode":"%s","delta.columnMapping.maxColumnId":"4"}}}`,
			schema, mode))
		ask(t, l.conn, `create table t () with (location = 'd');
			insert into t values (1, 'x', '{"a b": 10}'), (2, 'y', null), (3, 'y', '{"a b": 30}');
			update t set k = k + 10 where part = 'y'; delete from t where k = 12`)
		ask(t, l.conn, `alter table t add at timestamp, add tags text[]; alter table t rename k to id`)
		ask(t, l.conn, `insert into t (id, part, at, tags) values (4, 'z', '2020-01-02', '{a}')`)
		const want = `1 | x | {"a b": 10} | NULL | NULL` + "\n" + `4 | z | NULL | 2020-01-02 00:00:00 | {a}` + "\n" +
			`13 | y | {"a b": 30} | NULL | NULL`
		expect(t, l.conn, "select * from t order by 1", want)
		expect(t, l.conn, "select * from read_delta('d') order by 1", want)
		expect(t, l.conn, `select s."a b" from t where id = 13 and part = 'y'`, "30")
		expect(t, l.conn, `select distinct "col-1", "col-3" from read_parquet('d/col-2=x/*.parquet')`,
			`1 | {"col-4": 10}`)
		log, err := os.ReadFile(filepath.Join(l.folder, "d/_delta_log/00000000000000000002.json"))
		must(t, err)
		for _, part := range []string{`"readerFeatures":["columnMapping","timestampNtz"]`, `.maxColumnId":"204"`} {
			if !strings.Contains(string(log), part) {
				t.Errorf("the log lacks %s:\n%s", part, log)
			}
		}
	}
}

const (
	manifestSchema = `{"type":"record","name":"manifest_entry","fields":[{"name":"status","type":"int"},
	{"name":"data_file","type":{"type":"record","name":"r2","fields":[{"name":"content","type":"int"},
	{"name":"file_path","type":"string"},{"name":"file_format","type":"string"},{"name":"record_count","type":"long"},
	{"name":"file_size_in_bytes","type":"long"},{"name":"referenced_data_file","type":"string","default":""},
	{"name":"content_offset","type":"long","default":0},{"name":"content_size_in_bytes","type":"long","default":0},
	{"name":"equality_ids","type":{"type":"array","items":"int"},"default":[]}]}}]}`
	manifestListSchema = `{"type":"record","name":"manifest_file","fields":[{"name":"manifest_path","type":"string"},
	{"name":"content","type":"int"},{"name":"sequence_number","type":"long"}]}`
)

// icebergTable is the table i, which was written at another place and then moved.
type icebergTable struct {
	foreignTables
	manifests []map[string]any
	snapshots []string
}

const icebergHome = "s3://elsewhere/i/"

// commit adds a snapshot with one more file. Its id and its time in seconds are its number.
func (i *icebergTable) commit(content int, name, format string, rows, size int64, file map[string]any) {
	n := len(i.snapshots) + 1
	file["content"], file["file_path"], file["file_format"] = content, icebergHome+name, format
	file["record_count"], file["file_size_in_bytes"] = rows, size
	manifest, list := fmt.Sprintf("metadata/m%d.avro", n), fmt.Sprintf("metadata/snap-%d.avro", n)
	i.avro("i/"+manifest, manifestSchema, map[string]any{"status": 1, "data_file": file})
	i.manifests = append(i.manifests, map[string]any{
		"manifest_path": icebergHome + manifest, "content": min(content, 1), "sequence_number": int64(n),
	})
	i.avro("i/"+list, manifestListSchema, i.manifests...)
	const snapshot = `{"snapshot-id":%d,"timestamp-ms":%d000,"manifest-list":"%s"}`
	i.snapshots = append(i.snapshots, fmt.Sprintf(snapshot, n, n, icebergHome+list))
	const metadata = `{"format-version":3,"location":"s3://elsewhere/i","current-snapshot-id":%d,"snapshots":[%s],
	"schemas":[{"fields":[{"id":1,"name":"id","type":"long"},{"id":2,"name":"kind","type":"string"},
	{"id":3,"name":"added","type":"int","initial-default":7}]}]}`
	i.put(fmt.Sprintf("i/metadata/v%d.metadata.json", n), fmt.Appendf(nil, metadata, n, strings.Join(i.snapshots, ",")))
}

func TestIcebergDeletesAndSnapshots(t *testing.T) {
	const holdsData, holdsPositions, holdsKeys = 0, 1, 2
	i := &icebergTable{foreignTables: newForeignTables(t)}
	add := func(content int, name string, rows int64, query string, file map[string]any) {
		i.commit(content, name, "PARQUET", rows, i.parquet("i/"+name, query), file)
	}
	holds := func(ids string) {
		t.Helper()
		expect(t, i.conn, "select string_agg(id::text, ' ' order by id) from i", ids)
		expect(t, i.conn, "select count(*) from i", fmt.Sprint(len(strings.Fields(ids))))
	}
	const rows = "select n as id, nullif(n %% 3, 0)::text as kind from generate_series(%d, %d) n"
	add(holdsData, "a.parquet", 8, fmt.Sprintf(rows, 0, 7), map[string]any{})
	holds("0 1 2 3 4 5 6 7")
	expect(t, i.conn, "select distinct added from i", "7")

	const positions = "select * from (values ('" + icebergHome + "a.parquet', 1::int8), ('other', 2)) v(file_path, pos)"
	add(holdsPositions, "p.parquet", 2, positions, map[string]any{})
	holds("0 2 3 4 5 6 7")
	add(holdsKeys, "e.parquet", 1, "select null::text as kind", map[string]any{"equality_ids": []int{2}})
	holds("2 4 5 7")
	add(holdsData, "b.parquet", 2, fmt.Sprintf(rows, 8, 9), map[string]any{})
	holds("2 4 5 7 8 9") // An equality delete spares the rows that come after it.

	size := i.vector("i/v.puffin", 1, 4)
	i.commit(holdsPositions, "v.puffin", "PUFFIN", 2, size+9, map[string]any{
		"referenced_data_file":  icebergHome + "a.parquet",
		"content_offset":        int64(1),
		"content_size_in_bytes": size + 8,
	})
	holds("2 5 7 8 9")
	expect(t, i.conn, "select count(*) from read_iceberg('i', version => 2)", "7")
	expect(t, i.conn, "select count(*) from read_iceberg('i', timestamp => '1970-01-01 00:00:03.5+00')", "4")
	expect(t, i.conn, "select count(*) from read_iceberg('i/metadata/v1.metadata.json')", "8")

	i.commit(holdsData, "c.orc", "ORC", 1, 1, map[string]any{})
	expectError(t, i.conn, "select * from i", "0A000", "ORC")
}
