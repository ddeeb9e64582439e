package eval

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// selector returns those of rows for which a condition is true. rows rise and are not empty.
// The result may be rows itself, and is otherwise good until the next call.
//
// A function that returns one is not inlined, since the compiler would then inline nothing within the selector.
type selector func(b *vector.Batch, rows []int32) ([]int32, error)

// Filter returns the rows of a batch that pass, rising, and good until the next call. It belongs to one goroutine.
type Filter func(b *vector.Batch) ([]int32, error)

func newSelector(e *plan.Expr, layout []plan.ColID, m mode) selector {
	switch {
	case e.Equal(plan.True):
		return func(_ *vector.Batch, rows []int32) ([]int32, error) { return rows, nil }
	case e.Op == plan.OpAnd:
		return allOf(e.Args, layout, m)
	case e.Op == plan.OpOr && (m.plain || onlyStringColumn(e) == nil):
		return anyOf(e.Args, layout, m)
	}
	if isNullTest(e) {
		return byValidity(slices.Index(layout, e.Args[0].Col), false)
	} else if e.IsCall(function.Not) && isNullTest(e.Args[0]) {
		return byValidity(slices.Index(layout, e.Args[0].Args[0].Col), true)
	}
	if w, ok := windowOf(e); ok {
		return w.selector(layout)
	}
	column, outcome, value, ok := e.Comparison()
	if ok && outcome == function.Less|function.Greater && column.Type.IsWord() && value.Bits.IsNarrow() {
		return differentFrom(value.Int(), slices.Index(layout, column.Col))
	}
	if ok && outcome == function.Less|function.Greater && column.Type.Kind == types.Text && value.Str == "" {
		return notEmpty(slices.Index(layout, column.Col))
	}
	if outcome, ok := function.Comparisons[e.Func]; ok && isWordColumn(e.Args[0]) && isWordColumn(e.Args[1]) {
		return compareColumns(outcome, slices.Index(layout, e.Args[0].Col), slices.Index(layout, e.Args[1].Col))
	}
	return whereTrue(newPartial(e, layout, m))
}

func isNullTest(e *plan.Expr) bool { return e.IsCall(function.IsNull) && e.Args[0].Op == plan.OpColumn }

// byValidity selects the rows in which a column is not NULL, or else those in which it is.
//
//go:noinline
func byValidity(column int, wantsValues bool) selector {
	var out []int32
	var wanted vector.Bitmap
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		valid := b.Cols[column].Valid
		if valid == nil {
			return rows[:len(rows)*vector.Bit(wantsValues)], nil
		}
		out, wanted = vector.Resize(out, len(rows)), append(wanted[:0], valid...)
		for i := 0; !wantsValues && i < len(wanted); i++ {
			wanted[i] = ^wanted[i]
		}
		if len(rows) == b.Len {
			return simd.SelectBits(out, wanted), nil
		}
		kept, n := out, 0
		for _, row := range rows {
			kept[n] = row
			n += vector.Bit(wanted.Has(int(row)))
		}
		return kept[:n], nil
	}
}

func isWordColumn(e *plan.Expr) bool { return e.Op == plan.OpColumn && e.Type.IsWord() }

//go:noinline
func whereTrue(p *partial) selector {
	var out []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		v, err := p.run(b, rows)
		if err != nil {
			return nil, err
		}
		out = vector.Resize(out, len(rows))
		kept, n := out, 0
		if v.Valid == nil && bytes.IndexByte(v.Data[:len(rows)], 1) < 0 {
			return nil, nil
		} else if v.Valid == nil {
			for i, passed := range v.Data[:len(rows)] {
				kept[n] = rows[i]
				n += int(passed)
			}
			return kept[:n], nil
		}
		for i, row := range rows {
			kept[n] = row
			n += int(v.Data[i]) & vector.Bit(v.Valid.Has(i))
		}
		return kept[:n], nil
	}
}

func allOf(conds []*plan.Expr, layout []plan.ColID, m mode) selector {
	var selectors []selector
	for len(conds) > 0 {
		if both := asOneTest(conds); both != nil {
			selectors, conds = append(selectors, newSelector(both, layout, m)), conds[2:]
			continue
		}
		w, ok := windowOf(conds[0])
		if !ok {
			selectors, conds = append(selectors, newSelector(conds[0], layout, m)), conds[1:]
			continue
		}
		for conds = conds[1:]; len(conds) > 0; conds = conds[1:] {
			next, ok := windowOf(conds[0])
			if !ok || next.column != w.column {
				break
			}
			w.lo, w.hi = max(w.lo, next.lo), min(w.hi, next.hi)
		}
		selectors = append(selectors, w.selector(layout))
	}
	return func(b *vector.Batch, rows []int32) (_ []int32, err error) {
		for i := 0; i < len(selectors) && len(rows) > 0 && err == nil; i++ {
			rows, err = selectors[i](b, rows)
		}
		return rows, err
	}
}

// asOneTest returns the first two conditions with their subject computed once, if they compare the same result of a
// function, as BETWEEN does.
func asOneTest(conds []*plan.Expr) *plan.Expr {
	isComparison := func(e *plan.Expr) bool { return e.Op == plan.OpCall && function.Comparisons[e.Func] != 0 }
	if len(conds) < 2 || !isComparison(conds[0]) || !isComparison(conds[1]) {
		return nil
	}
	subject := conds[0].Args[0]
	if len(subject.Args) == 0 || !subject.Equal(conds[1].Args[0]) || subject.IsVolatile() {
		return nil
	}
	it := &plan.Expr{Op: plan.OpSubject, Type: subject.Type}
	body := plan.And(
		plan.Predicate(conds[0].Func, it, conds[0].Args[1]), plan.Predicate(conds[1].Func, it, conds[1].Args[1]),
	)
	return &plan.Expr{Op: plan.OpLet, Type: plan.Boolean, Args: []*plan.Expr{subject, body}}
}

func anyOf(conds []*plan.Expr, layout []plan.ColID, m mode) selector {
	selectors := make([]selector, len(conds))
	for i, cond := range conds {
		selectors[i] = newSelector(cond, layout, m)
	}
	var open, out []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		open = append(open[:0], rows...)
		for i := 0; i < len(selectors) && len(open) > 0; i++ {
			passed, err := selectors[i](b, open)
			if err != nil {
				return nil, err
			}
			open = without(open[:0], open, passed)
		}
		out = without(out[:0], rows, open)
		return out, nil
	}
}

// window is the condition that a column's rank lies from lo to hi.
type window struct {
	column plan.ColID
	lo, hi int64
}

func windowOf(e *plan.Expr) (window, bool) {
	column, outcome, value, ok := e.Comparison()
	if !ok || outcome == function.Less|function.Greater {
		return window{}, false
	}
	w, x := window{column: column.Col, lo: math.MinInt64, hi: math.MaxInt64}, value.Int()
	if column.Type.Kind.IsFloat() {
		x = types.FloatRank(value.Float())
	} else if !column.Type.IsWord() || !value.Bits.IsNarrow() {
		return window{}, false
	}
	strict := int64(vector.Bit(outcome&function.Equal == 0))
	if outcome&function.Less == 0 {
		w.lo = x + strict
	}
	if outcome&function.Greater == 0 {
		w.hi = x - strict
	}
	return w, x != math.MinInt64 && x != math.MaxInt64
}

//go:noinline
func (w window) selector(layout []plan.ColID) selector {
	index := slices.Index(layout, w.column)
	var out []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		v := b.Cols[index]
		out = vector.Resize(out, len(rows))
		switch {
		case w.lo > w.hi:
			return nil, nil
		case v.Layout == types.F64:
			return v.DropNulls(selectFloats(out, vector.Values[float64](v), rows, w.lo, w.hi)), nil
		case v.Layout == types.I32:
			return v.DropNulls(selectWindow(out, vector.Values[int32](v), rows, w.lo, w.hi)), nil
		default:
			return v.DropNulls(selectWindow(out, vector.Values[int64](v), rows, w.lo, w.hi)), nil
		}
	}
}

func selectWindow[T vector.Word](out []int32, values []T, rows []int32, lo, hi int64) []int32 {
	if len(rows) == len(values) {
		return simd.SelectRange(out, values, lo, hi)
	}
	n, span := 0, uint64(hi-lo)
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(uint64(int64(values[row])-lo) <= span)
	}
	return out[:n]
}

func selectFloats(out []int32, values []float64, rows []int32, lo, hi int64) []int32 {
	n, span := 0, uint64(hi-lo)
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(uint64(types.FloatRank(values[row])-lo) <= span)
	}
	return out[:n]
}

//go:noinline
func differentFrom(constant int64, column int) selector {
	var out []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		v := b.Cols[column]
		out = vector.Resize(out, len(rows))
		if v.Layout == types.I32 {
			return v.DropNulls(selectOthers(out, vector.Values[int32](v), rows, constant)), nil
		}
		return v.DropNulls(selectOthers(out, vector.Values[int64](v), rows, constant)), nil
	}
}

// notEmpty needs only the lengths of the strings, or in a lasting dictionary the code of the empty one.
//
//go:noinline
func notEmpty(column int) selector {
	var out, emptyCodes []int32
	var stamp uint64
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		v := b.Cols[column]
		out = vector.Resize(out, len(rows))
		kept, entries, n := out, cmp.Or(v.Dict, v), 0
		offsets := entries.Offsets
		if v.Dict != nil && entries.Stamp != 0 {
			if entries.Stamp != stamp {
				stamp, emptyCodes = entries.Stamp, findEmpty(emptyCodes[:0], offsets)
			}
			if len(emptyCodes) <= 1 {
				return v.DropNulls(selectOthers(kept, v.Codes, rows, int64(append(emptyCodes, -1)[0]))), nil
			}
		}
		for _, row := range rows {
			entry := row
			if v.Dict != nil {
				entry = v.Codes[row]
			}
			kept[n] = row
			n += vector.Bit(offsets[entry] != offsets[entry+1])
		}
		return v.DropNulls(kept[:n]), nil
	}
}

func findEmpty(codes []int32, offsets []int64) []int32 {
	for i, end := range offsets[1:] {
		if offsets[i] == end {
			codes = append(codes, int32(i))
		}
	}
	return codes
}

func selectOthers[T vector.Word](out []int32, values []T, rows []int32, constant int64) []int32 {
	if len(rows) == len(values) && int64(T(constant)) == constant {
		return simd.SelectOthers(out, values, T(constant))
	}
	n := 0
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(int64(values[row]) != constant)
	}
	return out[:n]
}

//go:noinline
func compareColumns(outcome function.Outcome, left, right int) selector {
	var out []int32
	var scratchA, scratchB []int64
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		x, y := b.Cols[left], b.Cols[right]
		out = vector.Resize(out, len(rows))
		var kept []int32
		if x.Layout == types.I32 && y.Layout == types.I32 {
			kept = selectCompared(out, vector.Values[int32](x), vector.Values[int32](y), rows, outcome)
		} else {
			kept = selectCompared(out, x.Int64s(&scratchA), y.Int64s(&scratchB), rows, outcome)
		}
		return y.DropNulls(x.DropNulls(kept)), nil
	}
}

func selectCompared[T vector.Word](out []int32, x, y []T, rows []int32, outcome function.Outcome) []int32 {
	var passes [4]int
	for sign := -1; sign <= 1; sign++ {
		passes[sign+1] = vector.Bit(outcome.Holds(sign))
	}
	n := 0
	for _, row := range rows {
		out[n] = row
		n += passes[(vector.Bit(x[row] >= y[row])+vector.Bit(x[row] > y[row]))&3]
	}
	return out[:n]
}
