package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

func duration(d time.Duration) string {
	if d < time.Second {
		return driver.Milliseconds(d)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func size(bytes int64) string { return memory.Size(bytes).String() }

func count(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fG", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	default:
		return strconv.FormatInt(n, 10)
	}
}

// work names what a stage does, from its source on.
func work(s *plan.Stage) string {
	var steps []string
	plan.Walk(s.Root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			steps = append(steps, "scan "+n.Name)
		case *plan.Join, *plan.Aggregate, *plan.Sort, *plan.Window, *plan.Write, *plan.Series, *plan.Recursion:
			steps = append(steps, strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", n), "*plan.")))
		}
	})
	slices.Reverse(steps)
	return cmp.Or(strings.Join(slices.Compact(steps), ", "), "pass on")
}

func endOf(t driver.TaskRecord, r *driver.Record) time.Time {
	return cmp.Or(t.Ended, r.Started.Add(r.Elapsed()))
}

// slowest returns the stage whose tasks took longest together, that time, and the time of all tasks.
func slowest(r *driver.Record) (stage int, most, all time.Duration) {
	times := make([]time.Duration, len(r.Stages))
	for _, t := range r.Tasks {
		took := endOf(t, r).Sub(t.Started)
		if times[t.Stage], all = times[t.Stage]+took, all+took; times[t.Stage] > most {
			stage, most = int(t.Stage), times[t.Stage]
		}
	}
	return stage, most, all
}

// isLarge picks out a partition that is large enough to matter, and far larger than the mean of the others.
func isLarge(bytes, total int64, partitions int) bool {
	return partitions > 2 && bytes > 1<<20 && bytes > 4*(total-bytes)/int64(partitions-1)
}

// verdict says where a query's time went.
func verdict(r *driver.Record) (sentences []string) {
	stage, most, all := slowest(r)
	if all == 0 {
		return nil
	}
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if wait := r.Tasks[0].Started.Sub(r.Started); wait > r.Elapsed()/3 {
		say("%s went on planning and on waiting for a slot.", duration(wait))
	}
	say("Stage %d (%s) took %d%% of the tasks' time.", stage, work(r.Plan.Stages[stage]), 100*most/all)
	last := endOf(slices.MaxFunc(r.Tasks, func(a, b driver.TaskRecord) int { return endOf(a, r).Compare(endOf(b, r)) }), r)
	if after := r.Elapsed() - last.Sub(r.Started); after > r.Elapsed()/3 {
		say("%s went on sending rows to the client.", duration(after))
	}
	for _, change := range r.Changes {
		say("It was %s.", change)
	}
	for id, s := range r.Stages {
		if len(s.Partitions) > 0 && isLarge(slices.Max(s.Partitions), s.Bytes, len(s.Partitions)) {
			say("The output of stage %d is skewed: one of its %d partitions holds %d%% of it.", id, len(s.Partitions), 100*slices.Max(s.Partitions)/s.Bytes)
		}
		if s.Spilled > 0 {
			say("Stage %d wrote %s to disk, for want of memory.", id, size(s.Spilled))
		}
		if s.Read.Wait > all/5 {
			say("Stage %d waited %s for other workers' blocks.", id, duration(s.Read.Wait))
		}
		if s.Retried > 0 {
			say("Stage %d ran %s again.", id, plan.Plural(s.Retried, "task"))
		}
		for _, change := range s.Changes {
			if !strings.HasPrefix(change, "merged") { // too usual to be news
				say("Stage %d %s.", id, change)
			}
		}
	}
	return sentences
}
