package driver

import (
	"fmt"
	"time"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// Explanation describes the plan as it ran, with the figures of each stage and operator. It is nil for a record that has no plan.
func (r *Record) Explanation() *plan.Explanation {
	if r.Plan == nil {
		return nil
	}
	explanation := r.Plan.Explain()
	for i, stage := range explanation.Stages {
		stage.Notes = describeStage(&r.Stages[i])
		operators, counted := stage.Operators(), r.Stages[i].Operators
		for j := 0; len(counted) == len(operators) && j < len(operators); j++ {
			m := counted[j]
			operators[j].Actual = &plan.Actual{
				Rows: m.Rows, Milliseconds: m.Time.Seconds() * 1000, PeakMemory: m.PeakMemory, Spilled: m.Spilled,
			}
		}
	}
	for _, change := range r.Changes {
		explanation.Notes = append(explanation.Notes, "Changed: "+change)
	}
	return explanation
}

// Explain returns the text of the Explanation, if there is one.
func (r *Record) Explain() []string {
	if r.Plan == nil {
		return nil
	}
	return r.Explanation().Lines()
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
