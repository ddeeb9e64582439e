package copyformat

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const endMarker = `\.`

// Rejected is a line that cannot be read. Column is empty if no single one is at fault.
type Rejected struct {
	Line                    int64
	Column, Reason, Content string
}

// decoder gathers rows into batches.
type decoder struct {
	*Format
	batch *vector.Batch
	emit  vector.Emit
	// setAside, if set, takes the lines that cannot be read.
	setAside func(Rejected) error
	line     int64
	// row holds the values read so far of the present one, and culprit names the column that has failed, if any.
	row     []types.Value
	culprit string
}

func (f *Format) newDecoder(emit vector.Emit) *decoder {
	d := &decoder{Format: f, batch: vector.Blank(len(f.fields)), emit: emit, setAside: f.Reject}
	for i, field := range f.fields {
		d.batch.Cols[i].Reset(field.Type)
	}
	return d
}

// Decode emits all the rows of in. An error in them names the line, and the column if it can.
func (f *Format) Decode(in io.Reader, emit vector.Emit) error {
	if f.Name != Binary {
		return f.decodeChunks(in, emit)
	}
	d := f.newDecoder(emit)
	if err := d.readBinary(bufio.NewReader(in)); err != nil {
		return err
	}
	return d.flush()
}

func (d *decoder) fault(format string, args ...any) error {
	return sqlerr.In(sqlerr.New(sqlerr.BadCopyFormat, format, args...), "line %d", d.line)
}

// add notes a value, unless reading it has failed.
func (d *decoder) add(column int, v types.Value, err error) error {
	f := &d.fields[column]
	if err == nil {
		v, err = types.Fit(f.Type, v, false)
	}
	if err == nil && v.Null && f.NotNull {
		err = sqlerr.New(sqlerr.NotNullViolation, "null value violates not-null constraint")
	}
	d.row = append(d.row[:column], v)
	if err != nil {
		d.culprit = f.Name
	}
	return err
}

// reject sets a line aside if that is wanted. Otherwise it returns the error, with its line.
func (d *decoder) reject(err error, content []byte) error {
	column := d.culprit
	d.culprit = ""
	switch {
	case d.setAside != nil:
		return d.setAside(Rejected{d.line, column, err.Error(), string(bytes.TrimRight(content, "\r\n"))})
	case column != "":
		return sqlerr.In(err, "line %d, column %s", d.line, column)
	default:
		return sqlerr.In(err, "line %d", d.line)
	}
}

func (d *decoder) endRow() error {
	const maxBytes = 16 << 20
	for i, v := range d.row {
		d.batch.Cols[i].AppendValue(v)
	}
	d.batch.Len++
	if d.batch.Len < vector.BatchSize && d.batch.Size() < maxBytes {
		return nil
	}
	return d.flush()
}

func (d *decoder) flush() error {
	if d.batch.Len == 0 {
		return nil
	}
	defer d.batch.Reset()
	return d.emit(d.batch)
}

// readLines reads whole lines, and reports whether it has met the end marker.
func (d *decoder) readLines(data []byte, hasHeader bool) (hasEnded bool, err error) {
	s := csv.Scanner{Dialect: d.dialect, Data: data}
	var fields []csv.Field
	for atHeader := hasHeader; s.More(); atHeader = false {
		start := s.At
		d.line++
		fields, err = s.Record(fields[:0])
		if err != nil {
			return false, d.fault("%v", err)
		}
		if d.Name == Text {
			fields = rejoin(s.Data, fields)
		}
		if len(fields) == 1 && !fields[0].Quoted && s.Text(fields[0]) == endMarker {
			return true, d.flush()
		}
		fault := d.readRow(&s, fields, s.Data[start:s.At], atHeader)
		switch {
		case fault != nil && atHeader:
			err = sqlerr.In(fault, "line %d", d.line)
		case fault != nil:
			err = d.reject(fault, s.Data[start:s.At])
		case !atHeader:
			err = d.endRow()
		}
		if err != nil {
			return false, err
		}
		d.line += max(csv.Lines(s.Data[start:s.At])-1, 0)
	}
	return false, d.flush()
}

// rejoin undoes the splits at delimiters that a backslash protects.
func rejoin(data []byte, fields []csv.Field) []csv.Field {
	joined := fields[:1]
	for _, f := range fields[1:] {
		last := &joined[len(joined)-1]
		if text := data[last.From:last.To]; (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1 {
			last.To = f.To
		} else {
			joined = append(joined, f)
		}
	}
	return joined
}

func (d *decoder) readRow(s *csv.Scanner, fields []csv.Field, line []byte, isHeader bool) error {
	isNamed := func(a csv.Field, b tabular.Field) bool { return s.Text(a) == b.Name }
	switch invalid := pgbinary.CheckText(line); {
	case invalid != nil, isHeader && !d.match:
		return invalid
	case len(fields) > len(d.fields):
		return sqlerr.New(sqlerr.BadCopyFormat, "extra data after last expected column")
	case len(fields) < len(d.fields):
		return sqlerr.New(sqlerr.BadCopyFormat, `missing data for column "%s"`, d.fields[len(fields)].Name)
	case isHeader && !slices.EqualFunc(fields, d.fields, isNamed):
		return sqlerr.New(sqlerr.BadCopyFormat, "column name mismatch in header line")
	case isHeader:
		return nil
	}
	for i, field := range fields {
		text, v, err := s.Text(field), types.Null, error(nil)
		if text != d.null || (field.Quoted && !d.isForced("force_null", i)) ||
			(!field.Quoted && d.isForced("force_not_null", i)) {
			if d.Name == Text && strings.Contains(text, `\`) {
				text, err = unescape(text)
			}
			if err == nil {
				v, err = d.locale.Parse(d.fields[i].Type, text)
			}
		}
		if err := d.add(i, v, err); err != nil {
			return err
		}
	}
	return nil
}

var escape = regexp.MustCompile(`(?s)\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|.)`)

func unescape(text string) (string, error) {
	text = escape.ReplaceAllStringFunc(text, func(match string) string {
		digits, base := match[1:], 8
		if letter := strings.IndexByte(letters, match[1]); letter >= 0 {
			return controls[letter : letter+1]
		} else if match[1] == 'x' {
			digits, base = match[2:], 16
		}
		if n, err := strconv.ParseUint(digits, base, 16); err == nil {
			return string([]byte{byte(n)})
		}
		return match[1:]
	})
	return text, pgbinary.CheckText([]byte(text))
}

// binaryInput keeps its first error, and gives zeros from then on.
type binaryInput struct {
	*bufio.Reader
	buffer []byte
	err    error
}

func (in *binaryInput) take(n int) []byte {
	in.buffer = vector.Resize(in.buffer[:0], n)
	if in.err == nil {
		_, in.err = io.ReadFull(in, in.buffer)
	}
	if in.err != nil {
		clear(in.buffer)
	}
	return in.buffer
}

func (in *binaryInput) int32() int { return int(int32(binary.BigEndian.Uint32(in.take(4)))) }

func (d *decoder) readBinary(source *bufio.Reader) error {
	in := &binaryInput{Reader: source}
	if string(in.take(len(binarySignature))) != binarySignature || in.int32()>>16 != 0 {
		return sqlerr.New(sqlerr.BadCopyFormat, "COPY file signature not recognized")
	}
	_, in.err = in.Discard(in.int32())
	for d.line++; in.err == nil; d.line++ {
		count := int(int16(binary.BigEndian.Uint16(in.take(2))))
		if count == -1 {
			in.take(1)
		}
		switch {
		case in.err == io.EOF: //nolint:errorlint // a reader gives it unwrapped
			return nil
		case in.err == nil && count != len(d.fields):
			return d.fault("row field count is %d, expected %d", count, len(d.fields))
		}
		if err := d.addBinaryRow(in); err != nil {
			return err
		}
	}
	if errors.Is(in.err, io.EOF) || errors.Is(in.err, io.ErrUnexpectedEOF) {
		return d.fault("unexpected end of the data")
	}
	return in.err
}

func (d *decoder) parseBinary(t types.Type, raw []byte) (_ types.Value, err error) {
	if d.Charset != nil {
		raw, err = pgbinary.Recode(t, raw, d.Charset.Decode)
	}
	if err != nil {
		return types.Null, err
	}
	return pgbinary.Parse(t, raw)
}

// addBinaryRow leaves an error of the input in it.
func (d *decoder) addBinaryRow(in *binaryInput) error {
	for i := range d.fields {
		v, err := types.Null, error(nil)
		if size := in.int32(); size < -1 || size > csv.MaxRecord {
			return d.fault("a field of %d bytes is beyond the limit of 64MB", size)
		} else if size >= 0 {
			v, err = d.parseBinary(d.fields[i].Type, in.take(size))
			v.Str = strings.Clone(v.Str) // The next field takes the buffer.
		}
		if in.err != nil {
			break
		}
		if err := d.add(i, v, err); err != nil {
			return d.reject(err, nil)
		}
	}
	if in.err == nil {
		return d.endRow()
	}
	return nil
}
