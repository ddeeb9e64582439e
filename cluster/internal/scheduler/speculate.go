package scheduler

import (
	"slices"
	"time"
)

// A task straggles when half of its stage is done and it has run for both minStraggle and straggleFactor times their
// median.
const (
	minStraggle    = time.Second
	straggleFactor = 3
)

func (s *Scheduler) speculate(q *query) {
	for _, st := range q.stages {
		if st.state != runnable || len(st.durations) == 0 || st.busy == 0 || 2*st.missing > len(st.tasks) {
			continue
		}
		slices.Sort(st.durations)
		limit := max(minStraggle, straggleFactor*st.durations[len(st.durations)/2])
		st.stragglers = nil
		for i := range st.tasks {
			if t := &st.tasks[i]; t.output == nil && len(t.running) == 1 && s.now-t.running[0].started > limit {
				st.stragglers = append(st.stragglers, int32(i))
			}
		}
	}
}
