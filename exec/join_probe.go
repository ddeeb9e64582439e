package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// What is known of a row's matches. They combine by max, as SQL's OR does.
const (
	unmatched uint8 = iota
	perhapsMatched
	matched
)

// joiner streams a join's left side past its build side.
type joiner struct {
	kind        plan.JoinKind
	build       *buildSide
	finder      hashtable.Probe
	keyOrdinals []int
	keys        vector.Batch
	leftTypes   []types.Type
	cancelled   func() error
	// passPart lets the task's progress move within a batch.
	passPart func(from, to float64, work func() error) error
	matches  *matches  // nil if the build side is whole
	searcher *searcher // nil if every row with the key must be tried
	chooser  *chooser  // nil if there is no other way to find partners
	// searches is set if the searcher serves the current batch.
	searches bool
	// triesFewFirst is set if one match settles a left row, so that its other partners need not even be listed.
	triesFewFirst                bool
	unsettled, openRows, openIDs []int32
	emit                         vector.Emit

	*pairTests
	shown *pairing
	// mark is the column that a mark join adds. It stands in for the right side when rows are shown.
	mark vector.Vector

	// leftState covers the current batch, and rightState the build side. Each is nil if the kind has no use for it.
	leftState, rightState []uint8
	keySeen               []bool
	lefts, rights, rows   []int32
}

func newJoiner(
	n *plan.Join, build *buildSide, left, right, want []plan.ColID, columns plan.Columns, m *meter.Meter,
	emit vector.Emit,
) *joiner {
	leftKeys, _ := n.KeyExprs()
	j := &joiner{
		kind: n.Kind, build: build, finder: hashtable.Probe{Index: build.index},
		keyOrdinals: keyOrdinals(leftKeys, left), leftTypes: columns.Types(left), emit: emit,
	}
	// A pair may be tested twice, which would give a volatile condition a second chance.
	j.triesFewFirst = !n.Kind.ShowsRight() && !slices.ContainsFunc(n.Conds, (*plan.Expr).IsVolatile)
	j.pairTests = newPairTests(n, left, right, m)
	if n.Kind == plan.Mark {
		right = []plan.ColID{n.Mark}
	}
	j.shown = newPairing(want, left, right)
	if n.Kind.TracksLeft() {
		j.leftState = make([]uint8, vector.BatchSize)
	}
	if n.Kind.TracksRight() {
		j.rightState, j.keySeen = make([]uint8, build.count), make([]bool, build.index.Keys)
	}
	return j
}

func (j *joiner) showsPairs() bool { return j.kind.ShowsLeft() && j.kind.ShowsRight() }

func (j *joiner) probe(b *vector.Batch) error {
	rows, ids := j.finder.Find(j.keys.Project(b, j.keyOrdinals))
	if j.kind == plan.Left && j.finder.Starts == nil && j.passing == nil && j.matches == nil {
		return j.lookUp(b, rows, ids)
	}
	clear(j.leftState)
	if j.showsPairs() || j.passing != nil || j.test != nil {
		if err := j.expand(b, rows, ids); err != nil {
			return err
		}
	} else {
		j.noteKeys(rows, ids)
	}
	return j.finishBatch(b)
}

// lookUp serves a left join in which no row has two partners. The batch then stays whole, and its columns are not
// copied.
func (j *joiner) lookUp(b *vector.Batch, rows, ids []int32) error {
	partners := repeat(&j.rights, j.build.count, b.Len)
	if !j.finder.InOrder {
		j.rows = vector.Resize(j.rows, len(ids))
		vector.Gather(j.rows, j.finder.Rows, ids)
		ids = j.rows
	}
	for i, row := range rows {
		partners[row] = ids[i]
	}
	return j.emit(j.shown.pair(b, vector.Identity(b.Len), j.build.rows, partners))
}

// noteKeys records matches without listing pairs, when equal keys are all that matters.
func (j *joiner) noteKeys(rows, ids []int32) {
	if j.leftState != nil {
		setState(j.leftState, rows)
		return
	} else if j.finder.InOrder {
		setState(j.rightState, ids)
		return
	}
	for _, id := range ids {
		if !j.keySeen[id] {
			j.keySeen[id] = true
			setState(j.rightState, j.finder.Of(id))
		}
	}
}

func setState(state []uint8, rows []int32) {
	for i := 0; state != nil && i < len(rows); i++ {
		state[rows[i]] = matched
	}
}

// shownState is the match state of the rows which the join shows without a partner.
func (j *joiner) shownState() uint8 {
	if j.kind == plan.Semi || j.kind == plan.RightSemi {
		return matched
	}
	return unmatched
}

// withState returns the rows, from first on, whose entry in states is state.
func (j *joiner) withState(states []uint8, first int, state uint8) []int32 {
	j.rows = vector.Resize(j.rows, len(states))
	rows, n := j.rows, 0
	for i, s := range states {
		rows[n] = int32(first + i)
		n += vector.Bit(s == state)
	}
	return rows[:n]
}

func repeat(buffer *[]int32, row, n int) []int32 {
	*buffer = vector.Resize(*buffer, n)
	for i := range *buffer {
		(*buffer)[i] = int32(row)
	}
	return *buffer
}

func (j *joiner) finishBatch(b *vector.Batch) error {
	switch {
	case j.leftState == nil:
		return nil
	case j.matches != nil:
		mergeStates(j.matches.left, j.matches.leftNumbers, j.leftState[:b.Len])
		return nil
	default:
		return j.showLeft(b, j.leftState[:b.Len])
	}
}

// showLeft shows those of some left rows that depend on whether they matched.
func (j *joiner) showLeft(b *vector.Batch, states []uint8) error {
	if j.kind == plan.Mark {
		return j.emitMarks(b, states)
	}
	rows := j.withState(states, 0, j.shownState())
	if len(rows) == 0 {
		return nil
	}
	return j.emit(j.shown.pair(b, rows, j.build.rows, repeat(&j.rights, j.build.count, len(rows))))
}

func (j *joiner) emitMarks(b *vector.Batch, states []uint8) error {
	marks := vector.Make[uint8](&j.mark, plan.Boolean, b.Len)
	for i, state := range states {
		marks[i] = state / matched
		if state == perhapsMatched {
			j.mark.SetNull(i)
		}
	}
	all := vector.Identity(b.Len)
	return j.emit(j.shown.pair(b, all, &vector.Batch{Cols: []*vector.Vector{&j.mark}, Len: b.Len}, all))
}

func (j *joiner) finish() error {
	if j.matches != nil {
		mergeStates(j.matches.right, j.matches.rightNumbers, j.rightState)
		return nil
	}
	return j.showRight(j.build.rows, j.rightState)
}

// showRight is showLeft for right rows.
func (j *joiner) showRight(b *vector.Batch, states []uint8) error {
	nulls := vector.NewBatch(j.leftTypes)
	nulls.AppendNulls()
	for first := 0; first < len(states); first += vector.BatchSize {
		some := states[first:min(first+vector.BatchSize, len(states))]
		if rows := j.withState(some, first, j.shownState()); len(rows) > 0 {
			if err := j.emit(j.shown.pair(nulls, repeat(&j.lefts, 0, len(rows)), b, rows)); err != nil {
				return err
			}
		}
	}
	return nil
}
