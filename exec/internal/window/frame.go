package window

import (
	"sort"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// framer finds the frames of one call. values holds those of the frame's expressions.
type framer struct {
	*Functions
	plan.Frame
	values  []*vector.Vector
	account *meter.Account
}

// frame is what is left of a span when some rows are taken out of it. Its parts are in order, and may be empty.
type frame [3]span

func (f frame) size() (rows int) {
	for _, part := range f {
		rows += int(part.to - part.from)
	}
	return rows
}

func (s span) within(o span) span {
	s = (span{max(s.from, o.from), min(s.to, o.to)})
	if s.from >= s.to {
		return span{}
	}
	return s
}

func (f *framer) at(i int32) frame {
	all := f.partitionAt(i)
	whole := all
	if f.Start.Bounded {
		whole.from = f.edge(i, all, f.Start, 0)
	}
	if f.End.Bounded {
		whole.to = f.edge(i, all, f.End, 1)
	}
	if !f.WithoutPeers && !f.WithoutRow {
		return frame{whole.within(all)}
	}
	hole, kept := span{i, i + 1}, span{}
	if !f.WithoutRow {
		kept = hole
	}
	if f.WithoutPeers {
		hole = f.peersAt(i)
	}
	return frame{span{all.from, hole.from}.within(whole), kept.within(whole), span{hole.to, all.to}.within(whole)}
}

// edge returns the first row at an edge, or if past is 1 the first beyond it.
func (f *framer) edge(i int32, all span, e plan.FrameEdge, past int64) int32 {
	switch {
	case f.Unit == plan.ByRow:
		return int32(min(max(int64(i)+e.Offset+past, int64(all.from)), int64(all.to)))
	case e.Value == nil || f.values[0].IsNull(int(i)):
		return f.peers[min(
			max(int64(f.peersOf[i])+e.Offset+past, int64(f.peersOf[all.from])), int64(f.peersOf[all.to-1])+1,
		)]
	}
	keys, limits, order := f.values[0], f.values[1+int(past)*(len(f.values)-2)], f.Order[0]
	return all.from + int32(sort.Search(int(all.to-all.from), func(index int) bool {
		index += int(all.from)
		if keys.IsNull(index) {
			return !order.NullsFirst
		}
		return vector.Compare(keys, index, limits, int(i))*vector.Direction(order.Desc) >= int(past)
	}))
}

func (f *framer) nth(args []*vector.Vector, last bool) (*vector.Vector, error) {
	rows := make([]int32, args[0].Len)
	for i := range rows {
		parts, index := f.at(int32(i)), int32(0)
		rows[i] = int32(len(rows))
		if last {
			index = int32(parts.size()) - 1
		} else if len(args) > 1 {
			index = int32(args[1].Value(i).Int()) - 1
			if index < 0 && !args[1].IsNull(i) {
				return nil, sqlerr.New(sqlerr.InvalidNthValue, "argument of nth_value must be greater than zero")
			}
		}
		for _, part := range parts {
			if 0 <= index && index < part.to-part.from {
				rows[i] = part.from + index
			}
			index -= part.to - part.from
		}
	}
	return picked(rows, args[0]), nil
}
