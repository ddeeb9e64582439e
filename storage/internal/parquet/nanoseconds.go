package parquet

import (
	"slices"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file is about the leaves that hold nanoseconds although their SQL types end at microseconds: durations, times of
// day and INT96, whose years are too many for a timestamp in nanoseconds.

func (l *leaf) isFinerThanItsType() bool {
	return l.physical == parquet.Types.Int96 || (l.unit == unitNanos && !l.typ.Kind.IsNano())
}

// micros converts nanoseconds. Unless it has been asked to, it drops no digit, since that could merge values.
func (l *leaf) micros(nanos int64) (int64, error) {
	if nanos%types.NanosPerMicro != 0 && !l.truncates {
		const message = `its column "%s" has nanoseconds, which the type %s cannot hold`
		return 0, sqlerr.New(sqlerr.DatetimeOverflow, message, l.name, l.typ).
			WithHint("To drop them, use read_parquet with the option microseconds => true.")
	}
	return types.FloorDiv(nanos, types.NanosPerMicro), nil
}

// InMicroseconds returns a footer whose readers drop the digits that their types cannot hold.
func (f *Footer) InMicroseconds() *Footer {
	if !f.hasFinerLeaves {
		return f
	}
	coarse := *f
	coarse.shapes = map[string]*shape{}
	for path, s := range f.shapes {
		coarse.shapes[path] = s.truncating()
	}
	return &coarse
}

func (s *shape) truncating() *shape {
	copied := *s
	if l := s.flat(); l != nil {
		copied.leaves = []*leaf{new(*l)}
		copied.leaves[0].truncates = true
		return &copied
	}
	copied.children, copied.leaves = slices.Clone(s.children), nil
	for i, child := range s.children {
		copied.children[i] = child.truncating()
		copied.leaves = append(copied.leaves, copied.children[i].leaves...)
	}
	return &copied
}
