package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Format names the format of a sink whose files are part of no table.
const Format = "export"

// Layout describes how an export's files are written.
type Layout struct {
	// Options are COPY's, and Implied is the format if they name none.
	Options map[string][]string
	Implied string
	// Settings holds those that say how values are written.
	Settings map[string]string
}

// Encode returns the sink's Layout.
func (l Layout) Encode() string {
	text, _ := json.Marshal(l) // It holds only strings.
	return string(text)
}

// writer implements tableformat.Writer.
type writer struct {
	store object.Store
	sink  tabular.Sink
	// keys and data are the indexes of the partition columns and of those that the files hold.
	keys, data []int
	stored     []tabular.Field
	done       []*tableformat.File

	// These belong to the file being written, if there is one.
	key      *vector.Batch
	file     *tableformat.File
	out      *object.Output
	buffered *bufio.Writer
	encoder  *Encoder

	keyView, dataView vector.Batch
}

// NewWriter makes a file for each run of rows of one partition.
func NewWriter(store object.Store, sink tabular.Sink) tableformat.Writer {
	w := &writer{store: store, sink: sink}
	for i, f := range sink.Fields {
		if f.Partition {
			w.keys = append(w.keys, i)
		} else {
			w.data, w.stored = append(w.data, i), append(w.stored, f)
		}
	}
	return w
}

func (w *writer) Write(ctx context.Context, b *vector.Batch) error {
	keys, data, run := w.keyView.Project(b, w.keys), w.dataView.Project(b, w.data), vector.Blank(len(w.data))
	var to int
	for from := 0; from < b.Len; from = to {
		if w.file == nil || !vector.SameRow(keys, from, w.key, 0) {
			if err := cmp.Or(w.endFile(), w.startFile(ctx, keys, from)); err != nil {
				return err
			}
		}
		to = from + 1
		for to < b.Len && vector.SameRow(keys, to, w.key, 0) {
			to++
		}
		run.Slice(data, from, to)
		if err := w.encoder.Write(run); err != nil {
			return err
		}
	}
	return nil
}

var (
	suffixes = map[string]string{
		copyformat.Parquet: ".parquet", copyformat.CSV: ".csv", copyformat.JSON: ".json", copyformat.Text: ".tsv",
		copyformat.Binary: ".bin",
	}
	codecSuffixes = map[string]string{"gzip": ".gz", "zstd": ".zst"}
)

// escape keeps a text within one part of a path, and unlike the name that stands for NULL.
func escape(text string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	if text == tableformat.HiveNull {
		return "%5F" + escaped[1:]
	}
	return escaped
}

func (w *writer) startFile(ctx context.Context, keys *vector.Batch, row int) error {
	var layout Layout
	if err := json.Unmarshal([]byte(w.sink.Layout), &layout); err != nil {
		return err
	}
	locale := types.LocaleOf(func(name string) string { return layout.Settings[name] })
	format, err := copyformat.New(layout.Options, layout.Implied, w.stored, locale)
	if err != nil {
		return err
	}
	var name string
	for i, column := range w.keys {
		f, value := w.sink.Fields[column], tableformat.HiveNull
		if v := keys.Cols[i].Value(row); !v.Null && f.Type.Kind == types.Bool {
			value = strconv.FormatBool(v.IsTrue())
		} else if !v.Null {
			value = escape(types.Standard.Text(f.Type, v))
		}
		name += escape(f.Name) + "=" + value + "/"
	}
	name += tableformat.FilePrefix(w.sink) + uuid.NewString() + suffixes[format.Name]
	if format.Name != copyformat.Parquet {
		name += codecSuffixes[format.Compression]
	}
	file := &tableformat.File{URI: strings.ReplaceAll(name, "%", "%25")}
	w.out, err = tableformat.NewOutput(ctx, w.store, w.sink.Folder, file)
	if err != nil {
		return err
	}
	w.file, w.key, w.buffered = file, vector.NewBatch(keys.Types()), bufio.NewWriterSize(w.out, 256<<10)
	w.key.AppendRows(keys, []int32{int32(row)})
	w.encoder, err = NewEncoder(w.buffered, format, w.stored, 1, w.sink.Budget)
	return err
}

func (w *writer) endFile() error {
	if w.file == nil {
		return nil
	}
	defer w.out.Abort()
	file := w.file
	w.file = nil
	if err := cmp.Or(w.encoder.Close(), w.buffered.Flush()); err != nil {
		return err
	}
	w.done = append(w.done, file)
	return w.out.Commit()
}

func (w *writer) Footprint() int64 {
	if w.file == nil {
		return 0
	}
	return w.encoder.Footprint()
}

func (w *writer) Close() (done []*tableformat.File, err error) {
	err = w.endFile()
	if err == nil {
		done, w.done = w.done, nil
	}
	return done, err
}

func (w *writer) Abort(ctx context.Context) {
	if w.file != nil {
		w.out.Abort()
	}
	tableformat.Discard(ctx, w.store, w.sink.Folder, w.done)
}
