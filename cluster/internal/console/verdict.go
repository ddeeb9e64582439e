package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/plan"
)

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
