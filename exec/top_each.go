package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// groupTopRows holds the first few rows of each group, of those that it has seen.
type groupTopRows struct {
	order   []vector.SortKey
	keep    int
	grouper *hashtable.Grouper
	// held has the top rows, among rows that have been overtaken since it was last compacted.
	held, spare *vector.Batch
	// slots has keep entries for each group: its top rows in order, and then hashtable.None.
	slots       []int32
	count, seen int
	rows        []int32
}

func (l *groupTopRows) of(group int32) []int32 { return l.slots[int(group)*l.keep:][:l.keep] }

func (l *groupTopRows) add(b, keys *vector.Batch) {
	groups := l.grouper.Assign(keys)
	for len(l.slots) < l.keep*l.grouper.Len() {
		l.slots = append(l.slots, hashtable.None)
	}
	l.seen, l.rows = l.seen+b.Len, l.rows[:0]
	for row, group := range groups[:b.Len] {
		last := l.of(group)[l.keep-1]
		if last == hashtable.None || vector.CompareRows(l.order, b, row, l.held, int(last)) < 0 {
			l.rows = append(l.rows, int32(row))
		}
	}
	first := l.held.Len
	l.held.AppendRows(b, l.rows)
	for i, row := range l.rows {
		l.insert(l.of(groups[row]), first+i)
	}
	if l.held.Len > 4*l.count+vector.BatchSize {
		l.compact()
	}
}

func (l *groupTopRows) insert(top []int32, row int) {
	for at, other := range top {
		if other == hashtable.None || vector.CompareRows(l.order, l.held, row, l.held, int(other)) < 0 {
			l.count += vector.Bit(top[l.keep-1] == hashtable.None)
			copy(top[at+1:], top[at:])
			top[at] = int32(row)
			return
		}
	}
}

func (l *groupTopRows) compact() {
	l.rows = slices.Grow(l.rows[:0], l.count)
	for i, row := range l.slots {
		if row != hashtable.None {
			l.slots[i] = int32(len(l.rows))
			l.rows = append(l.rows, row)
		}
	}
	l.spare.Reset()
	l.spare.AppendRows(l.held, l.rows)
	l.held, l.spare = l.spare, l.held
}

func (l *groupTopRows) footprint() int64 {
	const bytesPerSlot = 4
	return 2*max(l.held.Footprint(), l.spare.Footprint()) + l.grouper.Footprint() + bytesPerSlot*int64(cap(l.slots))
}

// thin drops rows that cannot be among the first of their group, so that a sort after it has less to do.
// It starts anew when it is full, and lets everything pass once it finds that it drops few.
func (p *pipeline) thin(n *plan.Limit, want []plan.ColID, emit vector.Emit) error {
	const mostRows = 1 << 18
	layout := layoutFor(n, want)
	per, wanted := eval.Ordinals(n.Per, layout), eval.Ordinals(want, layout)
	reservation := p.shuffle.Reserve("the first rows of each group")
	defer reservation.Release()
	fresh := func() *groupTopRows {
		return &groupTopRows{
			order:   plan.SortKeys(n.Thin, layout),
			keep:    int(n.Count),
			grouper: hashtable.NewGrouper(p.columns.Types(n.Per)),
			held:    vector.NewBatch(p.columns.Types(layout)), spare: vector.NewBatch(p.columns.Types(layout)),
		}
	}
	var keys, out vector.Batch
	show := func(b *vector.Batch) error { return emit(out.Project(b, wanted)) }
	l := fresh()
	flush := func() error {
		defer reservation.Release()
		l.compact()
		return l.held.Chunks(bounded(show))
	}
	err := p.runFor(n, n.Input, layout, func(b *vector.Batch) error {
		if l == nil {
			return show(b)
		}
		l.add(b, keys.Project(b, per))
		if l.count < mostRows && reservation.TryResize(l.footprint()) {
			return nil
		}
		err := flush()
		if 2*l.count > l.seen {
			l = nil
		} else {
			l = fresh()
		}
		return err
	})
	if err != nil || l == nil {
		return err
	}
	return flush()
}
