package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// endOf returns when an attempt ended, or for one that did not, when its statement did or else now.
func endOf(t history.Task, s *history.Statement) time.Time {
	return cmp.Or(t.Ended, s.Started.Add(s.Elapsed()))
}

// slowest returns the stage whose tasks took longest together, that time, and the time of all tasks.
func slowest(run history.Run) (stage int, most, all time.Duration) {
	for i, s := range run.Stages {
		all += s.TaskTime
		if s.TaskTime > most {
			stage, most = i, s.TaskTime
		}
	}
	return stage, most, all
}

type sentences []string

func (s *sentences) say(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

// verdict says where a statement's time went.
func verdict(s *history.Statement) (said sentences) {
	const noticeable = 10 * time.Millisecond
	isMuch := func(d time.Duration) bool { return d > max(s.Elapsed()/3, noticeable) }
	if len(s.Runs) > 0 && s.Runs[0].Details != nil && len(s.Runs[0].Details.Tasks) > 0 {
		wait := s.Runs[0].Details.Tasks[0].Started.Sub(s.Started)
		if isMuch(wait) {
			said.say("%s went on planning and on waiting for a slot.", duration(wait))
		}
	}
	if isMuch(s.ClientWait) {
		said.say("%s went on waiting for the client.", duration(s.ClientWait))
	}
	for i, run := range s.Runs {
		stage := "Stage"
		if len(s.Runs) > 1 {
			stage = fmt.Sprintf("In run %d, stage", i+1)
		}
		said.judge(run, stage)
	}
	return said
}

// judge speaks of one run. Its sentences call a stage as stage says.
func (s *sentences) judge(run history.Run, stage string) {
	for _, change := range run.Changes {
		s.say("%s%s.", strings.ToUpper(change[:1]), change[1:])
	}
	slow, most, all := slowest(run)
	if all == 0 || run.Details == nil {
		return
	}
	work := cmp.Or(run.Details.Stages[slow].Work, "its plan was too large to keep")
	s.say("%s %d (%s) took %d%% of the tasks' time.", stage, slow, work, 100*most/all)
	for id, figures := range run.Stages {
		partitions := run.Details.Stages[id].Partitions
		if len(partitions) > 0 && isLarge(slices.Max(partitions), figures.Bytes, len(partitions)) {
			const skewed = "%s %d has output that is skewed: one of its %d partitions holds %d%% of it."
			s.say(skewed, stage, id, len(partitions), 100*slices.Max(partitions)/figures.Bytes)
		}
		if figures.Spilled > 0 {
			s.say("%s %d wrote %s to disk, for want of memory.", stage, id, size(figures.Spilled))
		}
		if figures.Read.Wait > all/5 {
			s.say("%s %d waited %s for other workers' blocks.", stage, id, duration(figures.Read.Wait))
		}
		if figures.Retried > 0 {
			s.say("%s %d ran %s again.", stage, id, plan.Plural(figures.Retried, "task"))
		}
		for _, change := range figures.Changes {
			if !strings.HasPrefix(change, "merged") { // That is too usual to be news.
				s.say("%s %d %s.", stage, id, change)
			}
		}
	}
}
