package driver

import (
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// explain describes the plan of a copy as it ran, with the figures of each stage and operator.
func (r *run) explain() *plan.Explanation {
	explanation := r.plan.Explain()
	for i, stage := range explanation.Stages {
		stage.Notes = describeStage(&r.stages[i].Stage)
		operators, counted := stage.Operators(), r.stages[i].operators
		for j := 0; len(counted) == len(operators) && j < len(operators); j++ {
			m := counted[j]
			operators[j].Actual = &plan.Actual{
				Rows: m.Rows, Milliseconds: m.Time.Seconds() * 1000, PeakMemory: m.PeakMemory, Spilled: m.Spilled,
				Files: m.Files, Requests: m.Requests, CacheHits: m.CacheHits,
			}
		}
	}
	for _, change := range r.changes {
		explanation.Notes = append(explanation.Notes, "Changed: "+change)
	}
	return explanation
}

// Milliseconds prints a time as plans do.
func Milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func describeStage(s *history.Stage) (lines []string) {
	for _, change := range s.Changes {
		lines = append(lines, "changed: "+change)
	}
	switch {
	case s.Tasks == 0 && s.Reused:
		return []string{"not run, since its reader was reused"}
	case s.Tasks == 0:
		return []string{"not run, since nothing needed it"}
	case s.Reused:
		return []string{fmt.Sprintf("reused %s (%s)", plan.Plural(s.Rows, "row"), memory.Size(s.Bytes))}
	case s.Computed < s.Tasks:
		lines = append(lines, fmt.Sprintf(
			"computed only %d of its tasks, since the others were kept or not needed", s.Computed,
		))
	}
	work := fmt.Sprintf(
		"%s in %s wrote %s (%s)", plan.Plural(s.Tasks, "task"), Milliseconds(s.Elapsed()), plan.Plural(s.Rows, "row"),
		memory.Size(s.Bytes),
	)
	if s.Spilled > 0 {
		work += fmt.Sprintf(", spilled %s", memory.Size(s.Spilled))
	}
	if s.Retried > 0 {
		work += fmt.Sprintf(", %d retried", s.Retried)
	}
	if s.Saved > 0 {
		work += fmt.Sprintf(", %d saved to the shuffle store", s.Saved)
	}
	read := s.Read
	if read.StoredBytes > 0 {
		lines = append(lines, fmt.Sprintf("read %s from the shuffle store", memory.Size(read.StoredBytes)))
	}
	if read.WireBytes > 0 && read.WireBytes < read.RemoteBytes {
		lines = append(lines, fmt.Sprintf("remote blocks were compressed to %s", memory.Size(read.WireBytes)))
	}
	if read.LocalBlocks+read.RemoteBlocks == 0 {
		return append(lines, work)
	}
	return append(lines, work, fmt.Sprintf("read %s (%s) and %s (%s), fetch wait %s, peak in flight %s",
		plan.Plural(read.LocalBlocks, "local block"),
		memory.Size(read.LocalBytes),
		plan.Plural(read.RemoteBlocks, "remote block"),
		memory.Size(read.RemoteBytes), Milliseconds(read.Wait), memory.Size(read.PeakInFlight)))
}
