package parquet

import (
	"cmp"
	"io"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// assembler makes child vectors of a nested field's leaves, after "Dremel: Interactive Analysis of Web-Scale Datasets".
type assembler struct {
	shape *shape
	// cursors has one for each leaf, and after them those of exact, which read the second chunks of some leaves.
	cursors []*cursor
	exact   map[int]*cursor
	// variants holds, for each of those, the struct that it is stored as.
	variants map[*shape]*vector.Vector
	// hasAdded is set if some struct has fields that the type lacks, so that it must be passed on flat.
	hasAdded bool

	// batch holds the rows from first up to next.
	first, next      int64
	batch, out, flat vector.Vector
	err              error
}

func newAssembler(file io.ReaderAt, s *shape, chunks []chunk) *assembler {
	a := &assembler{shape: s, first: -1, variants: map[*shape]*vector.Vector{}, exact: map[int]*cursor{}}
	for _, l := range s.leaves {
		c := new(cursor)
		c.reset(file, l, chunks[l.number])
		a.cursors = append(a.cursors, c)
	}
	for _, l := range s.leaves {
		if second := chunks[l.number].exact; second != nil && l.isInner() {
			c := new(cursor)
			c.reset(file, l.exactPart(), *second)
			a.cursors, a.exact[l.number] = append(a.cursors, c), c
		}
	}
	a.batch.Nest(s.typ())
	a.prepare(&a.batch, s)
	return a
}

// prepare adds to a nested vector what its type does not say.
func (a *assembler) prepare(v *vector.Vector, s *shape) {
	if s.form == formVariant {
		stored := *s
		stored.form, v = formStruct, new(vector.Vector)
		v.Nest(stored.typ())
		a.variants[s] = v
	}
	for i, child := range s.kept() {
		a.prepare(v.Children.Vectors[i], child)
	}
	for _, name := range s.added {
		v.Children.AddField(name)
		a.hasAdded = true
	}
}

func (a *assembler) cursor(l *leaf) *cursor { return a.cursors[l.number-a.shape.leaves[0].number] }

func (a *assembler) read(start, end int64, rows []int32) (*vector.Vector, error) {
	for a.first != start && a.err == nil {
		a.first = a.next
		a.next = end
		if a.first < start {
			a.next = min(start, a.first+vector.BatchSize)
		}
		for _, c := range a.cursors {
			a.err = cmp.Or(a.err, c.takeRows(int(a.next-a.first)))
		}
		if a.first == start && a.err == nil {
			a.err = a.assemble(&a.batch, a.shape, place{}, int(end-start))
		}
	}
	if a.err != nil {
		return nil, a.err
	}
	v := &a.batch
	if len(rows) < v.Len {
		a.out.Pick(v, rows)
		v = &a.out
	}
	if v.CopiedBytes() > maxPageBytes {
		return nil, errTooLarge
	}
	if a.hasAdded {
		return v.Flat(&a.flat), nil
	}
	return v, nil
}

// place says which entries begin a row of a part: those that are defined to one level and repeat at no deeper one
// than another. They are the levels of the innermost list or map around it.
type place struct{ defined, repeated int32 }

// assemble fills v from the entries that the cursors have taken. They must make so many rows.
func (a *assembler) assemble(v *vector.Vector, s *shape, at place, rows int) error {
	switch s.form {
	case formValue:
		if l := s.leaves[0]; !l.isInner() {
			a.cursor(l).fill(v, at.defined)
		} else if err := a.join(v, l, at.defined); err != nil {
			return err
		}
	case formVariant:
		stored := a.variants[s]
		if err := a.assembleGroup(stored, s, at, rows); err != nil {
			return err
		}
		return decodeVariants(v, stored)
	default:
		return a.assembleGroup(v, s, at, rows)
	}
	if v.Len != rows {
		return errLevels
	}
	return nil
}

func (a *assembler) assembleGroup(v *vector.Vector, s *shape, at place, rows int) error {
	c, t := v.Children, &a.cursor(s.leaves[0]).taken
	inner := at
	if c.Form != types.Struct {
		inner = place{defined: s.defined + 1, repeated: s.repeated}
	}
	v.SetRows(rows)
	c.Offsets = c.Offsets[:0]
	row, entries := 0, 0
	for i, definition := range t.definitions {
		if definition >= at.defined && t.repetitions[i] <= at.repeated {
			if row == rows {
				return errLevels
			}
			if definition < s.defined {
				v.SetNull(row)
			}
			c.Offsets, row = append(c.Offsets, int64(entries)), row+1
		}
		entries += vector.Bit(definition >= inner.defined && t.repetitions[i] <= inner.repeated)
	}
	c.Offsets = append(c.Offsets, int64(entries))
	if row != rows {
		return errLevels
	}

	kept := s.kept()
	for i, child := range c.Vectors {
		if i >= len(kept) {
			child.Repeat(child.Type, types.Null, entries)
		} else if err := a.assemble(child, kept[i], inner, entries); err != nil {
			return err
		}
	}
	return nil
}
