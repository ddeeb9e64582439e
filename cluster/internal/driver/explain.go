package driver

import (
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// Explain prints the plan as it ran, with each stage's figures. It gives nothing for a record that has no plan.
func (r *Record) Explain() []string {
	if r.Plan == nil {
		return nil
	}
	lines := r.Plan.Explain(func(stage *plan.Stage) []string { return describeStage(&r.Stages[stage.ID]) })
	for _, change := range r.Changes {
		lines = append(lines, "Changed: "+change)
	}
	return lines
}

// Milliseconds prints a time as plans do.
func Milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func describeStage(s *StageRecord) (lines []string) {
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
		lines = append(lines, fmt.Sprintf("computed only %d of its tasks, since the others were kept or not needed", s.Computed))
	}
	work := fmt.Sprintf("%s in %s wrote %s (%s)", plan.Plural(s.Tasks, "task"), Milliseconds(s.Elapsed()), plan.Plural(s.Rows, "row"), memory.Size(s.Bytes))
	if s.Spilled > 0 {
		work += fmt.Sprintf(", spilled %s", memory.Size(s.Spilled))
	}
	if s.Retried > 0 {
		work += fmt.Sprintf(", %d retried", s.Retried)
	}
	read := s.Read
	if read.LocalBlocks+read.RemoteBlocks == 0 {
		return append(lines, work)
	}
	return append(lines, work, fmt.Sprintf("read %s (%s) and %s (%s), fetch wait %s, peak in flight %s",
		plan.Plural(read.LocalBlocks, "local block"), memory.Size(read.LocalBytes), plan.Plural(read.RemoteBlocks, "remote block"),
		memory.Size(read.RemoteBytes), Milliseconds(read.Wait), memory.Size(read.PeakInFlight)))
}
