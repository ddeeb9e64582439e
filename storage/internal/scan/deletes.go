package scan

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
)

// Deletes is one source of a file's deleted rows. It is a deletion vector, unless it IsListed or has Keys.
type Deletes struct {
	Path string `json:",omitempty"`
	// A deletion vector has Size bytes, between its length at Offset and its checksum. Or else it is Inline.
	// For a Parquet file, Size is the file's.
	Offset, Size int64
	Inline       []byte `json:",omitempty"`
	// IsListed marks a Parquet file that lists positions, in which the data file has the name Of.
	IsListed bool   `json:",omitempty"`
	Of       string `json:",omitempty"`
	// Keys are the columns of a Parquet file whose rows delete those that are equal to them.
	Keys []tabular.Field `json:",omitempty"`
}

func (s *FileSet) guardDeletes(m *File) error {
	for _, d := range m.Deletes {
		if d.Path == "" {
			continue
		}
		if err := s.Guard(d.Path); err != nil {
			return err
		}
	}
	return nil
}

// deleted is what one source holds. It does not change.
type deleted struct {
	// positions holds the rows' numbers by their file's name, which for a deletion vector is empty.
	positions map[string]*roaring64.Bitmap
	keys      map[string]struct{}
	bytes     int64
}

func (f *Files) load(ctx context.Context, source Deletes) (d *deleted, err error) {
	source.Of = ""
	key, _ := json.Marshal(source) // every part of it has a form
	if d, ok := f.deletes.Get(string(key)); ok {
		return d, nil
	}
	d = &deleted{positions: map[string]*roaring64.Bitmap{}, bytes: int64(len(key))}
	switch {
	case source.Keys != nil:
		err = f.loadKeys(ctx, source, d)
	case source.IsListed:
		err = f.loadPositions(ctx, source, d)
	default:
		d.positions[""], err = f.loadVector(ctx, source)
	}
	if err != nil {
		return nil, object.Failure("read", cmp.Or(source.Path, "a deletion vector in the log"), err)
	}
	for name, rows := range d.positions {
		d.bytes += int64(len(name)) + int64(rows.GetSizeInBytes())
	}
	f.deletes.Put(string(key), d, d.bytes)
	return d, nil
}

var errVector = errors.New("damaged deletion vector")

func (f *Files) loadVector(ctx context.Context, source Deletes) (*roaring64.Bitmap, error) {
	const word, largest = 4, 1 << 30
	if source.Inline != nil {
		return decodeVector(source.Inline)
	}
	if source.Size < 0 || source.Size > largest {
		return nil, errVector
	}
	end := source.Offset + word + source.Size + word
	file, err := f.Store.Open(ctx, object.Info{Path: source.Path, Size: end})
	if err != nil {
		return nil, err
	}
	raw, err := io.ReadAll(io.NewSectionReader(file, source.Offset, end-source.Offset))
	if err := cmp.Or(err, file.Close()); err != nil {
		return nil, err
	}
	if int64(len(raw)) != end-source.Offset || int64(binary.BigEndian.Uint32(raw)) != source.Size {
		return nil, errVector
	}
	body := raw[word : len(raw)-word]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(raw[len(raw)-word:]) {
		return nil, fmt.Errorf("%w: it fails its checksum", errVector)
	}
	return decodeVector(body)
}

// decodeVector reads the portable form, or the one that Delta first had: a 32-bit bitmap for each high word in turn.
func decodeVector(data []byte) (*roaring64.Bitmap, error) {
	const word, portable, native = 4, 1681511377, 1681511376
	rows := roaring64.New()
	if len(data) < 2*word {
		return nil, errVector
	}
	if binary.LittleEndian.Uint32(data) == portable {
		if len(data) < 3*word || binary.LittleEndian.Uint64(data[word:]) > uint64(len(data)) {
			return nil, errVector
		}
		_, err := rows.ReadFrom(bytes.NewReader(data[word:]))
		return rows, cmp.Or(err, rows.Validate())
	}
	order := binary.ByteOrder(binary.LittleEndian)
	if binary.BigEndian.Uint32(data) == native {
		order = binary.BigEndian
	} else if order.Uint32(data) != native {
		return nil, errVector
	}
	rest := bytes.NewBuffer(data[2*word:])
	for high := range uint64(order.Uint32(data[word:])) {
		low := roaring.New()
		rest.Next(word) // The bitmap knows its own length.
		if _, err := low.ReadFrom(rest); err != nil {
			return nil, err
		}
		for row := range roaring.Values(low) {
			rows.Add(high<<32 | uint64(row))
		}
	}
	return rows, nil
}

// eachDeleteBatch reads some columns of a Parquet file of deletes.
func (f *Files) eachDeleteBatch(ctx context.Context, source Deletes, fields []tabular.Field, emit vector.Emit) error {
	file := &File{Info: object.Info{Path: source.Path, Size: source.Size}, Format: fileformat.Parquet}
	set := FileSet{
		Table: &tabular.Table{Fields: fields}, Files: f, Guard: object.AllowAll, Members: []*File{file}, Declared: true,
	}
	set.Describe(ctx, set.Members)
	for _, field := range fields {
		if file.Err == nil && file.Field(field.Name) == nil {
			return fmt.Errorf(`damaged file of deletes: it lacks the column "%s"`, field.Name)
		}
	}
	return f.EachBatch(ctx, set.Finish(ctx), emit)
}

func (f *Files) loadPositions(ctx context.Context, source Deletes, d *deleted) error {
	fields := []tabular.Field{
		{Name: "file_path", Type: types.Of(types.Text)}, {Name: "pos", Type: types.Of(types.Int8)},
	}
	return f.eachDeleteBatch(ctx, source, fields, func(b *vector.Batch) error {
		for i := range b.Len {
			rows := d.positions[string(b.Cols[0].Bytes(i))]
			if rows == nil {
				rows = roaring64.New()
				d.positions[string(b.Cols[0].Bytes(i))] = rows
			}
			rows.Add(uint64(b.Cols[1].Peek(i).Int()))
		}
		return nil
	})
}

func (f *Files) loadKeys(ctx context.Context, source Deletes, d *deleted) error {
	const perKey = 48
	d.keys = map[string]struct{}{}
	var key []byte
	return f.eachDeleteBatch(ctx, source, source.Keys, func(b *vector.Batch) error {
		for i := range b.Len {
			key = appendKey(key[:0], b.Cols, i)
			d.keys[string(key)], d.bytes = struct{}{}, d.bytes+int64(len(key))+perKey
		}
		return nil
	})
}

// appendKey appends bytes that are the same for equal rows. NULL equals NULL.
func appendKey(dst []byte, columns []*vector.Vector, row int) []byte {
	for _, v := range columns {
		dst = append(dst, byte(vector.Bit(v.IsNull(row))))
		if !v.IsNull(row) {
			start := len(dst)
			dst = types.AppendKey(dst, v.Type, v.Peek(row))
			dst = binary.AppendUvarint(dst, uint64(len(dst)-start))
		}
	}
	return dst
}

// deletion takes the deleted rows out of a split's batches.
type deletion struct {
	positions *roaring64.Bitmap
	tests     []equalityTest
	bytes     int64

	// live lists the rows of the batch that are left.
	live, picked []int32
	key          []byte
}

// equalityTest deletes the rows whose values in some of the reader's columns are among the keys.
type equalityTest struct {
	columns []int
	keys    map[string]struct{}
}

// newDeletion returns too the fields to read: those given, and then those that equality deletes compare.
func (f *Files) newDeletion(
	ctx context.Context, sources []Deletes, fields []tabular.Field,
) (*deletion, []tabular.Field, error) {
	d, wanted := &deletion{positions: roaring64.New()}, len(fields)
	fields = slices.Clip(fields)
	for _, source := range sources {
		loaded, err := f.load(ctx, source)
		if err != nil {
			return nil, nil, err
		}
		d.bytes += loaded.bytes
		if rows := loaded.positions[source.Of]; rows != nil {
			d.positions.Or(rows.Clone()) // Or may share, and then change, what it is given.
		}
		test := equalityTest{keys: loaded.keys}
		for _, key := range source.Keys {
			i := slices.IndexFunc(fields[wanted:], func(f tabular.Field) bool { return f.Stored() == key.Stored() })
			if i < 0 {
				i, fields = len(fields)-wanted, append(fields, key)
			}
			test.columns = append(test.columns, wanted+i)
		}
		if len(test.keys) > 0 {
			d.tests = append(d.tests, test)
		}
	}
	return d, fields, nil
}

func (d *deletion) footprint() int64 {
	if d == nil {
		return 0
	}
	return d.bytes
}

// findLive returns how many of a new batch's n rows are left. first is the number of its first row.
func (d *deletion) findLive(
	first uint64, n int, column func(i int, rows []int32) (*vector.Vector, error),
) (_ int, err error) {
	deleted := d.positions.Iterator()
	deleted.AdvanceIfNeeded(first)
	d.live = d.live[:0]
	for row := range int32(n) {
		if deleted.HasNext() && deleted.PeekNext() == first+uint64(row) {
			deleted.Next()
		} else {
			d.live = append(d.live, row)
		}
	}
	for i := 0; i < len(d.tests) && len(d.live) > 0; i++ {
		test, values := d.tests[i], make([]*vector.Vector, len(d.tests[i].columns))
		for c, index := range test.columns {
			values[c], err = column(index, d.live)
			if err != nil {
				return 0, err
			}
		}
		kept := d.live[:0]
		for at, row := range d.live {
			d.key = appendKey(d.key[:0], values, at)
			if _, isDeleted := test.keys[string(d.key)]; !isDeleted {
				kept = append(kept, row)
			}
		}
		d.live = kept
	}
	return len(d.live), nil
}

// stored turns numbers among the live rows into numbers within the batch.
func (d *deletion) stored(rows []int32) []int32 {
	d.picked = vector.Resize(d.picked, len(rows))
	vector.Gather(d.picked, d.live, rows)
	return d.picked
}

// DeletedPositions returns the numbers of the rows that deletion vectors have taken out of a file.
func (f *Files) DeletedPositions(ctx context.Context, file *File) (*roaring64.Bitmap, error) {
	d, _, err := f.newDeletion(ctx, file.Deletes, nil)
	if err != nil {
		return nil, err
	}
	return d.positions, nil
}
