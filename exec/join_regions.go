package exec

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file sorts a join's right side by the values of a division, and cuts it into regions that each fit in memory.

// region is some neighbours in that order. It has either rows or halves.
type region struct {
	rows   exchange.Run
	halves []*region
	// low and high have, for each value that is compared, the marks of its least and its greatest.
	low, high []int64
	box       boxes.Box
}

// regions is a right side on disk.
type regions struct {
	// root is nil if no row can match.
	root *region
	// rulers has one for each value that is compared.
	rulers []ruler
}

// bytesToBuild is about what some rows would add to a build side.
func (j *join) bytesToBuild(b *vector.Batch) int64 {
	return max(b.Size(), b.CopiedBytes()) + j.indexBytes(b)
}

// drawSample returns about as many of the numbered right rows as a region has, taken evenly from all.
func (d *division) drawSample(right feed, rightRows int) (*vector.Batch, error) {
	const leastBytes = 256 << 10
	mostBytes := max(d.room.Bytes(), leastBytes)
	sample := vector.NewBatch(d.columns.Types(d.right))
	var rows []int32
	return sample, right(func(b *vector.Batch) error {
		own, numbers := splitNumbers(b, d.right)
		stride := uint64(d.bytesToBuild(own)/int64(b.Len)*int64(rightRows)/mostBytes) + 1
		rows = rows[:0]
		for row, number := range numbers {
			if vector.Rehash(uint64(number), 1)%stride == 0 {
				rows = append(rows, int32(row))
			}
		}
		sample.AppendRows(own, rows)
		return nil
	})
}

// drawCurve finds an order in which rows are near those with like boxes.
func (d *division) drawCurve(right feed, rightRows int) error {
	sample, err := d.drawSample(right, rightRows)
	if err != nil {
		return err
	}
	_, operands := d.boxes.Sides()
	values, err := d.computeAll(operands, sample, d.meter(), nil)
	if err != nil {
		return err
	}
	d.curve, d.sample = boxes.NewCurve(d.boxes, values), sample
	return d.meter().Account(0).Hold(d.rankedBytes(d.boxes, sample))
}

// sorted gives those of the numbered right rows that may match, by key and then by the first compared value or along
// a curve. For an as-of join that is the order of nearness.
func (d *division) sorted(right feed, emit vector.Emit) error {
	schema := exchange.Schema{Columns: d.numberedTypes(d.right)}
	if len(d.keys) > 0 {
		schema.Order = append(schema.Order, vector.SortKey{Col: len(schema.Columns)})
		schema.Columns = append(schema.Columns, numberType)
	}
	if len(d.inequalities) > 0 {
		isDesc := d.Keep > 0 && d.Nearest[0].Desc
		schema.Order = append(schema.Order, vector.SortKey{Col: len(schema.Columns), Desc: isDesc})
		schema.Columns = append(schema.Columns, d.inequalities[0].Right.Type)
	}
	compared := len(schema.Order)
	if d.curve != nil {
		schema.Order = append(schema.Order, vector.SortKey{Col: len(schema.Columns)})
		schema.Columns = append(schema.Columns, numberType)
	} else if d.Keep > 0 {
		schema.Order = append(schema.Order, plan.SortKeys(d.Nearest[1:], d.right)...)
	}
	sorter := d.shuffle.NewSorter(schema)
	defer sorter.Close()
	locator, picked := d.newLocator(true), vector.Blank(len(schema.Columns))
	var places vector.Vector
	err := right(func(b *vector.Batch) error {
		if err := locator.locate(b); err != nil {
			return err
		}
		b = withColumns(b, locator.compared[:compared]...)
		if d.curve != nil {
			d.curve.Place(vector.Make[int64](&places, numberType, b.Len), &locator.operands)
			b = withColumns(b, &places)
		}
		picked.Pick(b, locator.rows)
		return sorter.Add(picked)
	})
	if err != nil {
		return err
	}
	return sorter.Drain(d.checked(emit))
}

// cut writes the numbered right rows to a spill with one part.
func (d *division) cut(right feed, spill *exchange.Spill) (*regions, error) {
	c := &cutter{division: d, spill: spill, locator: d.newLocator(true), account: d.meter().Account(0)}
	if err := cmp.Or(d.sorted(right, c.add), c.endRegion()); err != nil {
		return nil, err
	}
	all := new(regions)
	for _, ends := range c.ends {
		ruler := newRuler(ends, false)
		all.rulers = append(all.rulers, ruler)
		for i, r := range c.done {
			r.low, r.high = append(r.low, ruler.measure(ends, 2*i)), append(r.high, ruler.measure(ends, 2*i+1))
		}
	}
	if len(c.done) > 0 {
		all.root = enclosing(c.done)
	}
	return all, nil
}

// enclosing returns the root of a tree over some regions.
func enclosing(leaves []*region) *region {
	if len(leaves) == 1 {
		return leaves[0]
	}
	a, b := enclosing(leaves[:len(leaves)/2]), enclosing(leaves[len(leaves)/2:])
	both := &region{halves: []*region{a, b}, box: a.box.Union(b.box)}
	for i := range a.low {
		both.low, both.high = append(both.low, min(a.low[i], b.low[i])), append(both.high, max(a.high[i], b.high[i]))
	}
	return both
}

// cutter takes sorted rows.
type cutter struct {
	*division
	spill   *exchange.Spill
	locator *locator
	account *meter.Account

	done []*region
	// ends has, for each value that is compared, the least and the greatest in each of those regions.
	ends []*vector.Vector
	// The open region needs so many bytes, and begins at a chunk of the spill. batchEnds is like ends for its batches.
	bytes      int64
	firstChunk int
	box        boxes.Box
	batchEnds  []*vector.Vector
}

func (c *cutter) add(b *vector.Batch) error {
	bytes := c.bytesToBuild(b)
	if c.adapts { // Regions cost little, so they leave ample room for more indexes.
		bytes += bytes / 2
	}
	if c.bytes+bytes > c.room.Bytes() {
		if err := c.endRegion(); err != nil {
			return err
		}
	}
	c.bytes += bytes
	if err := c.locator.locate(b); err != nil {
		return err
	}
	for i, column := range c.locator.compared {
		if i == len(c.ends) {
			c.ends, c.batchEnds = append(c.ends, vector.New(column.Type)), append(c.batchEnds, vector.New(column.Type))
		}
		appendEnds(c.batchEnds[i], column)
	}
	if c.curve != nil {
		c.box = c.box.Union(c.curve.BoxOf(&c.locator.operands))
	}
	return c.spill.Write(0, b, vector.Identity(b.Len))
}

func (c *cutter) endRegion() error {
	if err := c.spill.Flush(); err != nil || c.bytes == 0 {
		return err
	}
	chunks := c.spill.Part(0)
	c.done = append(c.done, &region{rows: slices.Clip(chunks[c.firstChunk:]), box: c.box})
	c.bytes, c.firstChunk, c.box = 0, len(chunks), nil
	for i, column := range c.batchEnds {
		appendEnds(c.ends[i], column)
		column.Reset(column.Type)
	}
	return c.account.Hold((&vector.Batch{Cols: c.ends}).Footprint())
}

// appendEnds appends the least and the greatest value of a column that has no NULL.
func appendEnds(dst, column *vector.Vector) {
	least, greatest := 0, 0
	for row := 1; row < column.Len; row++ {
		if vector.Compare(column, row, column, greatest) > 0 {
			greatest = row
		} else if vector.Compare(column, row, column, least) < 0 {
			least = row
		}
	}
	dst.AppendRows(column, []int32{int32(least), int32(greatest)})
}
