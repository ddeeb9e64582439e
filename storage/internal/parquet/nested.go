package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// cursor walks a leaf's entries, each of which has two levels and perhaps a value.
type cursor struct {
	pages
	definitions, repetitions []int32
	unpacked                 []int32
	at, value                int
	err                      error
}

var errLevels = errors.New("damaged page: its levels do not fit its schema")

// ready makes an entry current, and reports false if there are no more.
func (c *cursor) ready() bool {
	for c.err == nil && c.at == len(c.definitions) && c.stream.remaining() > 0 {
		c.err = c.loadEntries()
	}
	return c.err == nil && c.at < len(c.definitions)
}

func decodeLevels(dst []int32, data []byte, greatest int32, n int) ([]int32, error) {
	dst = vector.Resize(dst[:0], n)
	if greatest == 0 {
		clear(dst)
		return dst, nil
	}
	r := runs{data: data, width: bits.Len32(uint32(greatest))}
	return dst, r.read(dst)
}

func (c *cursor) loadEntries() error {
	h, err := c.nextData()
	if err != nil {
		return err
	}
	page, err := c.split(h)
	if err == nil {
		c.repetitions, err = decodeLevels(c.repetitions, page.repetitions, c.leaf.repeated, h.values)
	}
	if err == nil {
		c.definitions, err = decodeLevels(c.definitions, page.definitions, c.leaf.defined, h.values)
	}
	present := 0
	for _, level := range c.definitions {
		present += vector.Bit(level >= c.leaf.defined)
	}
	c.at, c.value = 0, 0
	if err != nil || present == 0 {
		return err
	}
	if !h.isCoded() {
		return c.loadPlain(h, page.values, present)
	}
	c.unpacked = vector.Resize(c.unpacked[:0], present)
	err = c.startCodes(page.values)
	if err == nil {
		err = cmp.Or(c.codes.read(c.unpacked), c.checkCodes(c.unpacked))
	}
	if err == nil {
		c.decoded.Pick(&c.dictionary, c.unpacked)
	}
	return err
}

// take moves past an entry, and returns its value if it has one.
func (c *cursor) take() types.Value {
	if !c.ready() {
		c.err = cmp.Or(c.err, errLevels)
		return types.Null
	}
	c.at++
	if c.definitions[c.at-1] < c.leaf.defined {
		return types.Null
	}
	c.value++
	return c.decoded.Peek(c.value - 1)
}

// assembler reads a nested field row by row, after "Dremel: Interactive Analysis of Web-Scale Datasets".
type assembler struct {
	shape   *shape
	typ     types.Type
	cursors []*cursor
	// batch holds the rows from first up to next.
	first, next int64
	batch, out  vector.Vector
	err         error
}

func newAssembler(file io.ReaderAt, s *shape, chunks []chunk) *assembler {
	a := &assembler{shape: s, typ: s.typ(), first: -1}
	for _, l := range s.leaves {
		c := new(cursor)
		c.reset(file, l, chunks[l.number])
		a.cursors = append(a.cursors, c)
	}
	return a
}

func (a *assembler) cursor(l *leaf) *cursor { return a.cursors[l.number-a.shape.leaves[0].number] }

func (a *assembler) read(start, end int64, rows []int32) (*vector.Vector, error) {
	for a.first != start && a.err == nil {
		a.first = a.next
		a.batch.Reset(a.typ)
		until := end
		if a.next < start {
			until = min(start, a.next+vector.BatchSize)
		}
		for ; a.next < until && a.err == nil; a.next++ {
			a.appendRow()
		}
	}
	if a.err != nil {
		return nil, a.err
	}
	a.out.Pick(&a.batch, rows)
	return &a.out, nil
}

func (a *assembler) appendRow() {
	switch s := a.shape; {
	case a.appendPlainList():
		return
	case !a.reaches(s, s.defined):
		a.batch.AppendValue(types.Null)
	case s.form == formList:
		a.repeat(s, func() int {
			element := s.children[0]
			a.batch.Data = types.AppendElement(a.batch.Data, a.batch.Type.Element(), a.value(element))
			return len(a.batch.Data)
		})
		a.batch.EndString()
	default:
		a.batch.AppendValue(a.value(s))
	}
	for _, c := range a.cursors {
		a.err = cmp.Or(c.err, a.err)
	}
	a.checkSize(len(a.batch.Data))
}

// appendPlainList takes the usual row in one step: a list of plain values, of which none is NULL, within one page.
func (a *assembler) appendPlainList() bool {
	s, c := a.shape, a.cursors[0]
	if s.form != formList || s.children[0].flat() == nil || c.at == len(c.definitions) || c.err != nil {
		return false
	}
	end := c.at
	for end < len(c.definitions) && c.definitions[end] == c.leaf.defined && (end == c.at || c.repetitions[end] > 0) {
		end++
	}
	if end == c.at || end == len(c.definitions) || c.repetitions[end] > 0 {
		return false
	}
	for ; c.at < end; c.at, c.value = c.at+1, c.value+1 {
		if c.decoded.Layout == types.Bytes {
			a.batch.Data = types.AppendString(a.batch.Data, vector.String(c.decoded.Bytes(c.value)))
		} else {
			a.batch.Data = types.AppendElement(a.batch.Data, c.decoded.Type, c.decoded.Peek(c.value))
		}
		a.checkSize(len(a.batch.Data))
		if a.err != nil {
			break
		}
	}
	a.batch.EndString()
	return true
}

func (a *assembler) checkSize(bytes int) {
	if bytes > maxPageBytes {
		a.err = sqlerr.New(sqlerr.ProgramLimitExceeded, "its values exceed 1GB for one batch of rows")
	}
}

// reaches reports whether the next entry of s is defined to a level. If not, it moves past the entry.
func (a *assembler) reaches(s *shape, level int32) bool {
	if c := a.cursor(s.leaves[0]); c.ready() && c.definitions[c.at] >= level {
		return true
	}
	for _, l := range s.leaves {
		a.cursor(l).take()
	}
	return false
}

// repeat calls read for each entry of a list or map that is not NULL. read returns the bytes that it has made so far.
func (a *assembler) repeat(s *shape, read func() int) {
	c := a.cursor(s.leaves[0])
	for more := a.reaches(s, s.defined+1); more; more = a.err == nil && c.ready() && c.repetitions[c.at] >= s.repeated {
		a.checkSize(read())
	}
}

// value reads a leaf's value, or anything else as jsonb.
func (a *assembler) value(s *shape) types.Value {
	if l := s.flat(); l != nil {
		return a.cursor(l).take()
	}
	if !a.reaches(s, s.defined) {
		return types.Null
	}
	text, err := jsonb.Canonical(vector.String(a.appendJSON(nil, s)))
	a.err = cmp.Or(a.err, err)
	return types.TextValue(text)
}

func (a *assembler) appendJSON(dst []byte, s *shape) []byte {
	switch {
	case s.form == formValue:
		return types.Standard.AppendJSON(dst, s.leaves[0].typ, a.value(s))
	case !a.reaches(s, s.defined):
		return append(dst, "null"...)
	case s.form == formVariant:
		return a.appendVariant(dst, s)
	}
	brackets := "{}"
	if s.form == formList {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	if s.form == formStruct {
		for _, child := range s.children {
			start := len(dst)
			dst = append(a.appendJSON(append(jsonb.AppendString(dst, child.name), ':'), child), ',')
			if child.isDropped {
				dst = dst[:start]
			}
		}
		for _, name := range s.added {
			dst = append(jsonb.AppendString(dst, name), ":null,"...)
		}
	} else {
		a.repeat(s, func() int {
			if s.form == formMap {
				dst = append(jsonb.AppendString(dst, jsonb.Text(string(a.appendJSON(nil, s.children[0])))), ':')
			}
			dst = append(a.appendJSON(dst, s.children[len(s.children)-1]), ',')
			return len(dst)
		})
	}
	return append(bytes.TrimSuffix(dst, []byte{','}), brackets[1])
}
