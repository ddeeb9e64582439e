package parquet

import (
	"cmp"
	"errors"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// cursor walks a leaf's entries, each of which has two levels and perhaps a value.
type cursor struct {
	pages
	definitions, repetitions []int32
	// unpacked holds the codes of the page's values if isCoded is set. Otherwise decoded holds the values.
	unpacked  []int32
	isCoded   bool
	at, value int
	err       error

	// taken is what the last call of takeRows has moved past.
	taken entryRun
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
	c.at, c.value, c.isCoded = 0, 0, h.isCoded()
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
	return err
}

// entryRun is the entries of some rows.
type entryRun struct {
	definitions, repetitions []int32
	// codes has one for each value. It is an entry of the dictionary, until a page that has none puts them in values.
	codes  []int32
	values vector.Vector
	// indexes is scratch.
	indexes []int32
}

var errTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "its values exceed 1GB for one batch of rows")

// takeRows moves the entries of n rows to c.taken.
func (c *cursor) takeRows(n int) error {
	const mostEntries = maxPageBytes / 16
	t := &c.taken
	t.definitions, t.repetitions, t.codes = t.definitions[:0], t.repetitions[:0], t.codes[:0]
	t.values.Reset(c.leaf.typ)
	for (n > 0 || c.leaf.repeated > 0) && c.ready() { // The last row may go on in the next page.
		end, present := c.at, 0
		for ; end < len(c.repetitions) && (n > 0 || c.repetitions[end] > 0); end++ {
			n -= vector.Bit(c.repetitions[end] == 0)
			present += vector.Bit(c.definitions[end] >= c.leaf.defined)
		}
		t.definitions = append(t.definitions, c.definitions[c.at:end]...)
		t.repetitions = append(t.repetitions, c.repetitions[c.at:end]...)
		if len(t.definitions) > mostEntries || !c.takeValues(present) {
			return errTooLarge
		}
		c.at = end
		if end < len(c.repetitions) {
			break
		}
	}
	if n > 0 || (len(t.repetitions) > 0 && t.repetitions[0] > 0) {
		return cmp.Or(c.err, errLevels)
	}
	return c.err
}

// takeValues reports false if they are too large.
func (c *cursor) takeValues(n int) bool {
	t, from := &c.taken, c.value
	c.value += n
	if n == 0 {
		return true
	}
	if c.isCoded && t.values.Len == 0 {
		t.codes = append(t.codes, c.unpacked[from:c.value]...)
		return true
	}
	var earlier, next vector.Vector
	if t.values.Len == 0 && len(t.codes) > 0 {
		earlier.Pick(&c.dictionary, t.codes)
	}
	if c.isCoded {
		next.Pick(&c.dictionary, c.unpacked[from:c.value])
	} else {
		next.Slice(&c.decoded, from, c.value)
	}
	if t.values.Size()+earlier.CopiedBytes()+next.CopiedBytes() > maxPageBytes {
		return false
	}
	if earlier.Len > 0 {
		t.values.Append(&earlier)
	}
	t.values.Append(&next)
	return true
}

// fill resets out to a value or NULL for each entry taken that is defined to a level.
func (c *cursor) fill(out *vector.Vector, level int32) {
	t, source := &c.taken, &c.dictionary
	codes := t.codes
	if t.values.Len > 0 {
		source, codes = &t.values, vector.Identity(t.values.Len)
	}
	t.indexes = t.indexes[:0]
	next := 0
	for _, definition := range t.definitions {
		switch {
		case definition >= c.leaf.defined:
			t.indexes, next = append(t.indexes, codes[next]), next+1
		case definition >= level:
			t.indexes = append(t.indexes, 0)
		}
	}
	if next == 0 {
		out.Repeat(c.leaf.typ, types.Null, len(t.indexes))
		return
	}
	out.Pick(source, t.indexes)
	for i, row := 0, 0; next < len(t.indexes) && i < len(t.definitions); i++ {
		if definition := t.definitions[i]; level <= definition && definition < c.leaf.defined {
			out.SetNull(row)
		}
		row += vector.Bit(t.definitions[i] >= level)
	}
}
