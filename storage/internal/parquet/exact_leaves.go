package parquet

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file keeps exact values within structs and maps. There the second chunk belongs to one leaf, so that the leaf
// can be read alone. It has the leaf's own levels, and one more level of definition for the entries that have text.

// isInner reports whether the leaf lies within a struct or a map, and stands for another type than its own.
func (l *leaf) isInner() bool { return l.full.Kind != types.Unknown }

// exactPart describes the leaf's second chunk.
func (l *leaf) exactPart() *leaf {
	if !l.isInner() {
		return exactLeaf
	}
	part := *exactLeaf
	part.defined, part.repeated = l.defined+1, l.repeated
	return &part
}

// split returns the two parts of a leaf's entries. The second is nil if no entry needs it.
func (l *entries) split() (nearest, exact *entries, err error) {
	values, texts := split(l.values, l.nearest)
	nearest = l.holding(values, l.defined)
	if l.isRequired && nearest.values.Len < values.Len {
		return nil, nil, sqlerr.New(sqlerr.NumericOutOfRange, "a key of a map does not fit the type %s", l.nearest)
	}
	if texts != nil {
		exact = l.holding(texts, l.defined+1)
	}
	return nearest, exact, nil
}

// holding returns the entries with other values, which are present at a level and NULL at the one below it.
func (l *entries) holding(values *vector.Vector, level int32) *entries {
	other := *l
	other.values, other.defined = values, level
	if values.Valid == nil && level == l.defined {
		return &other
	}
	other.values, other.definitions = vector.New(values.Type), slices.Clone(l.definitions)
	next := 0
	for i, definition := range l.definitions {
		if definition < l.defined {
			continue
		}
		other.definitions[i] = level - 1
		if !values.IsNull(next) {
			other.definitions[i] = level
			other.values.AppendValue(values.Peek(next))
		}
		next++
	}
	return &other
}

// join fills v with the values that a leaf stands for, from the entries that its cursors have taken.
func (a *assembler) join(v *vector.Vector, l *leaf, level int32) error {
	var nearest vector.Vector
	var exact *vector.Vector
	a.cursor(l).fill(&nearest, level)
	if c := a.exact[l.number]; c != nil {
		exact = new(vector.Vector)
		c.fill(exact, level)
		if exact.Len != nearest.Len {
			return errLevels
		}
	}
	return Join(v, l.full, &nearest, exact)
}
