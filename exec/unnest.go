package exec

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// unnester holds the rows that are waiting to be emitted.
type unnester struct {
	sets *eval.Program
	// added has a column for each set, and then the ordinal. Row i repeats row sources[i] of the input.
	added    *vector.Batch
	sources  []int32
	ordinals []int64
	shown    *pairing
	emit     vector.Emit
	rests    []string
	// Row i of added is also entry elements[i] of picked, if that is set.
	picked   *vector.Vector
	elements []int32
}

func (p *pipeline) unnest(n *plan.Unnest, want []plan.ColID, emit vector.Emit) error {
	layout := plan.SetOf(layoutFor(n, want)...).Minus(n.Added()).IDs()
	u := &unnester{
		sets:  eval.Compile(n.Sets, layout, p.meter()),
		added: vector.NewBatch(append(p.columns.Types(n.Cols), types.Of(types.Int8))),
		shown: newPairing(want, layout, append(slices.Clip(n.Cols), n.Ordinal)), emit: emit,
	}
	// One row's sets may be large, so rows are taken a few at a time until they have proved small.
	const smallSets = 1 << 20
	part, stride := vector.Blank(len(layout)), 1
	return p.run(n.Input, layout, func(b *vector.Batch) error {
		for from := 0; from < b.Len; from += part.Len {
			part.Slice(b, from, min(from+stride, b.Len))
			sets, err := u.sets.Run(part)
			if err == nil {
				err = cmp.Or(p.ctx.Err(), u.expand(part, sets))
			}
			if err != nil {
				return err
			}
			stride = min(2*stride, vector.BatchSize)
			if sets.Size() > smallSets {
				stride = max(stride/4, 1)
			}
		}
		return nil
	})
}

// expandStrings is expand for the commonest case: one set, whose elements are strings.
func (u *unnester) expandStrings(b *vector.Batch, arrays *vector.Vector) error {
	for row := range b.Len {
		if arrays.IsNull(row) {
			continue
		}
		rest := vector.String(arrays.Bytes(row))
		for ordinal := int64(1); rest != ""; ordinal++ {
			var element string
			var isNull bool
			element, isNull, rest = types.CutBytes(rest)
			elements := u.added.Cols[0]
			elements.Data = append(elements.Data, element...)
			elements.EndString()
			if isNull {
				elements.SetNull(elements.Len - 1)
			}
			if err := u.endRow(b, row, ordinal); err != nil {
				return err
			}
		}
	}
	return u.flush(b)
}

// expandChildren is expand for one set whose elements are in a child vector, from which they are picked.
func (u *unnester) expandChildren(b *vector.Batch, arrays *vector.Vector) error {
	defer func() { u.picked = nil }()
	for row := range b.Len {
		if arrays.IsNull(row) {
			continue
		}
		lists, at := arrays.Entry(row)
		u.picked = lists.Children.Vectors[0]
		from, to := lists.Children.Entries(at)
		for entry := from; entry < to; entry++ {
			u.elements = append(u.elements, int32(entry))
			if err := u.endRow(b, row, int64(entry-from+1)); err != nil {
				return err
			}
		}
	}
	return u.flush(b)
}

// endRow completes a row whose elements have been added.
func (u *unnester) endRow(b *vector.Batch, source int, ordinal int64) error {
	u.sources, u.ordinals = append(u.sources, int32(source)), append(u.ordinals, ordinal)
	if len(u.sources) < vector.BatchSize {
		return nil
	}
	return u.flush(b)
}

func (u *unnester) expand(b, sets *vector.Batch) error {
	if len(sets.Cols) == 1 && sets.Cols[0].IsNested() {
		return u.expandChildren(b, sets.Cols[0])
	}
	if len(sets.Cols) == 1 && u.added.Cols[0].Layout == types.Bytes {
		return u.expandStrings(b, sets.Cols[0])
	}
	for row := range b.Len {
		u.rests = u.rests[:0]
		for _, set := range sets.Cols {
			u.rests = append(u.rests, set.Peek(row).Str)
		}
		for ordinal := int64(1); slices.ContainsFunc(u.rests, func(rest string) bool { return rest != "" }); ordinal++ {
			for i, rest := range u.rests {
				u.rests[i] = appendFirst(u.added.Cols[i], rest)
			}
			if err := u.endRow(b, row, ordinal); err != nil {
				return err
			}
		}
	}
	return u.flush(b)
}

// appendFirst moves an array's first element, or NULL if it has none, to a vector.
func appendFirst(v *vector.Vector, array string) (rest string) {
	element := types.Value{Null: true}
	switch {
	case array == "":
	case v.Layout == types.Bytes:
		element.Str, element.Null, rest = types.CutBytes(array)
	default:
		element, rest = types.CutElement(v.Type, array)
	}
	v.AppendFrom(&element)
	return rest
}

func (u *unnester) flush(b *vector.Batch) error {
	u.added.Len = len(u.sources)
	if u.added.Len == 0 {
		return nil
	}
	defer u.added.Reset()
	if u.picked != nil {
		u.added.Cols[0].Pick(u.picked, u.elements)
		u.elements = u.elements[:0]
	}
	sources := u.sources
	copy(vector.Extend[int64](u.added.Cols[len(u.added.Cols)-1], len(sources)), u.ordinals)
	u.sources, u.ordinals = u.sources[:0], u.ordinals[:0]
	return u.emit(u.shown.pair(b, sources, u.added, vector.Identity(len(sources))))
}
