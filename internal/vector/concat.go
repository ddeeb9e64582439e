package vector

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Concat copies batches into one, which has room for one more row. The team's members copy different batches.
func Concat(columns []types.Type, batches []*Batch, t *team.Team) *Batch {
	out := NewBatch(columns)
	starts := make([]int, len(batches))
	for i, b := range batches {
		starts[i] = out.Len
		out.Len += b.Len
	}
	if t.Parts(out.Len) == 1 {
		t = nil
	}
	var jobs []func()
	for c, v := range out.Cols {
		parts := make([]*Vector, len(batches))
		for i, b := range batches {
			parts[i] = b.Cols[c]
		}
		jobs = append(jobs, v.prepareConcat(parts, starts, out.Len)...)
	}
	t.Each(len(jobs), func(i int) { jobs[i]() })
	return out
}

// prepareConcat sizes an empty vector for some parts, and returns the jobs that fill it.
func (v *Vector) prepareConcat(parts []*Vector, starts []int, rows int) (jobs []func()) {
	isEncoded := func(p *Vector) bool { return p.Layout != v.Layout || p.Dict != nil || p.Children != nil }
	if slices.ContainsFunc(parts, isEncoded) {
		return []func(){func() {
			for _, p := range parts {
				v.Append(p)
			}
		}}
	}
	var bytes int64
	for i, p := range parts {
		at := bytes
		jobs = append(jobs, func() { v.copyPart(p, starts[i], at) })
		if v.Layout == types.Bytes {
			bytes += p.stringBytes()
		} else {
			bytes += int64(p.Len * v.Layout.Width())
		}
	}
	// The buffers are not cleared, which one member would have to do alone.
	v.Len, v.Data = rows, resizeBytes(nil, int(bytes)+v.Layout.Width())[:bytes]
	if v.Layout == types.Bytes {
		v.Offsets = View[int64](resizeBytes(nil, 8*(rows+2)))[:rows+1]
		v.Offsets[0] = 0
	}
	// Neighbouring parts share words of the bitmap, so one job copies all the NULLs.
	return append(jobs, func() {
		for i, p := range parts {
			v.copyNulls(starts[i], p, 0, p.Len)
		}
	})
}

// copyPart copies the values of src to the rows from start on, and to the bytes from at on.
func (v *Vector) copyPart(src *Vector, start int, at int64) {
	if v.Layout != types.Bytes {
		copy(v.Data[at:], src.Data[:src.Len*v.Layout.Width()])
		return
	}
	copy(v.Data[at:], src.Data[src.Offsets[0]:src.Offsets[src.Len]])
	shift := at - src.Offsets[0]
	for i, end := range src.Offsets[1 : src.Len+1] {
		v.Offsets[start+1+i] = end + shift
	}
}
