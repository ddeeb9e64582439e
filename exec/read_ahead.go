package exec

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/storage"
)

// A task that scans an object store opens so many splits ahead, and fetches their data while it works on earlier ones.
const (
	maxSplitsAhead = 64
	maxBytesAhead  = 64 << 20
)

// splitQueue opens a task's splits in order. Its owner must close it.
type splitQueue struct {
	*pipeline
	scan       *plan.Scan
	predicates []tabular.PruningPredicate
	// waiting have not been opened, and opening have been begun.
	waiting  []tabular.Split
	opening  []*openedSplit
	lastPath string
	// window is how many may be open beside the one that is being read. mayStopEarly makes it grow slowly.
	window       int
	mayStopEarly bool
	reservation  *memory.Reservation
	openingCtx   context.Context //nolint:containedctx // that of the reads ahead, which close ends
	stop         context.CancelFunc
}

type openedSplit struct {
	done   chan struct{}
	split  tabular.Split
	reader *storage.Reader
	err    error
}

func (p *pipeline) newSplitQueue(n *plan.Scan, predicates []tabular.PruningPredicate) *splitQueue {
	q := &splitQueue{
		pipeline: p, scan: n, predicates: predicates, waiting: p.Source.Splits, mayStopEarly: p.Stage.MayStopEarly(),
	}
	q.reservation = p.shuffle.Reserve("a scan of " + n.Name)
	scan := p.byNode[n]
	scan.reads = cmp.Or(scan.reads, new(object.Counters))
	q.openingCtx, q.stop = context.WithCancel(object.WithCounters(p.ctx, scan.reads))
	return q
}

func (q *splitQueue) close() {
	q.stop()
	for _, o := range q.opening {
		<-o.done
		if o.err == nil {
			_ = o.reader.Close() // Nothing has been read from it.
		}
	}
	q.reservation.Release()
}

// begin starts opening the next split.
func (q *splitQueue) begin() {
	split := q.waiting[0]
	o := &openedSplit{done: make(chan struct{}), split: split}
	q.waiting, q.opening = q.waiting[1:], append(q.opening, o)
	if q.lastPath != split.Path {
		q.byNode[q.scan].Files++
	}
	q.lastPath = split.Path
	predicates := slices.Concat(q.predicates, q.Shared.threshold.predicates(q.scan))
	open := func() {
		defer close(o.done)
		defer sqlerr.Recover(&o.err)
		o.reader, o.err = q.Files.Open(q.openingCtx, split, q.scan.Fields, predicates)
	}
	if split.IsRemote() && len(q.opening) > 1 {
		go open()
	} else {
		open()
	}
}

// next returns a reader whose data has arrived, which the caller must close, or nil at the end.
func (q *splitQueue) next() (*storage.Reader, error) {
	if len(q.opening) == 0 {
		if len(q.waiting) == 0 {
			return nil, nil
		}
		q.begin()
	}
	o := q.opening[0]
	select {
	case <-o.done:
	default:
		if err := q.Idle(func() { <-o.done }); err != nil {
			return nil, err
		}
	}
	err := o.err
	if err == nil && o.reader.Footprint() > 0 { // One that has been ruled out says nothing of what the others take.
		err = q.openAhead(o.reader.Footprint())
	}
	if err == nil && o.reader.Sharable != nil {
		err = q.sharePages(o)
	}
	if err == nil {
		if wait := o.reader.Arrival(); wait != nil {
			err = q.Idle(wait)
		}
	}
	if err != nil {
		return nil, err
	}
	q.opening = q.opening[1:]
	return o.reader, nil
}

// sharePages has the tasks with parts of one row group decompress it together, if the budget allows.
func (q *splitQueue) sharePages(o *openedSplit) error {
	const mostBytes, shareOfBudget = 64 << 20, 256 // Many groups may be held, and none gives way to an operator.
	part := o.reader.Sharable
	bytes := part.SharedBytes()
	if bytes == 0 || bytes > min(mostBytes, q.shuffle.Memory.Limit()/shareOfBudget) {
		return nil
	}
	group := tabular.Split{Path: o.split.Path, Version: o.split.Version, Group: o.split.Group}
	timeBefore, pathBefore := q.sharedTime, q.sharedPath
	pages, err := once(q.pipeline, group, "a shared row group",
		func(r *memory.Reservation, t *team.Team) (storage.SharedPages, error) {
			if !r.TakeIfFree(bytes) {
				return nil, nil
			}
			return part.DecompressAll(t), nil
		})
	part.Use(pages)

	// Only this group's tasks help and wait, so what they cannot take from this one counts as its own time.
	spent, longest := q.sharedTime-timeBefore, q.sharedPath-pathBefore
	own := max(longest, spent/time.Duration(part.Parts()))
	q.sharedTime, q.sharedPath = q.sharedTime-own, pathBefore
	return err
}

// openAhead opens as many splits as the budget has room for, if they are like one that takes so many bytes.
func (q *splitQueue) openAhead(bytes int64) error {
	ahead := 0
	if q.Stage.Remote {
		ahead = int(min(maxBytesAhead/max(bytes, 1), maxSplitsAhead, int64(len(q.opening)+len(q.waiting)-1)))
	}
	if q.mayStopEarly {
		ahead = min(ahead, q.window)
		q.window = 2*ahead + 1
	}
	for ahead >= len(q.opening) && !q.reservation.TryResize(int64(1+ahead)*bytes) {
		ahead /= 2
	}
	for len(q.opening) <= ahead {
		q.begin()
	}
	return q.reservation.Insist(int64(len(q.opening)) * bytes)
}
