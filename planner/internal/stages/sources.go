package stages

import (
	"github.com/zarrowdb/zarrow/internal/plan"
)

// Rows that one task takes of a scan or series. Smaller tasks cost more to start; larger ones more to wait for or lose.
const (
	minTaskRows = 32 << 10
	maxTaskRows = 1 << 20
)

// taskRows shrinks tasks as the work runs out, so that all slots finish together. A stage that writes files has no small ones.
func taskRows(remaining, total int64, slots int, writes bool) int64 {
	if writes {
		const minFileRows = 4 * minTaskRows
		rounds := total/int64(slots*maxTaskRows) + 1
		return max(total/(rounds*int64(slots))+minTaskRows, minFileRows)
	}
	return min(max(remaining/int64(2*slots), minTaskRows), maxTaskRows)
}

// shareSplits deals splits to tasks, in order. There is always at least one task.
// Tasks whose rows are for the client are small, since the coordinator holds the whole of one's output.
func shareSplits(splits []plan.Split, slots int, writes, forClient bool) []plan.Source {
	var remaining int64
	for _, split := range splits {
		remaining += split.Rows
	}
	var sources []plan.Source
	total := remaining
	for len(splits) > 0 || sources == nil {
		n, target := 0, taskRows(remaining, total, slots, writes)
		if forClient {
			target = minTaskRows
		}
		for rows := int64(0); n < len(splits) && (n == 0 || rows+splits[n].Rows <= target || (writes && rows < target)); n++ {
			rows, remaining = rows+splits[n].Rows, remaining-splits[n].Rows
		}
		sources, splits = append(sources, plan.Source{Splits: splits[:n]}), splits[n:]
	}
	return sources
}

func shareSeries(count int64, slots int, writes bool) []plan.Source {
	const maxTasks = 1 << 14
	var sources []plan.Source
	for from := int64(0); from < count || sources == nil; {
		to := from + min(max(taskRows(count-from, count, slots, writes), count/maxTasks), count-from)
		sources, from = append(sources, plan.Source{From: from, To: to}), to
	}
	return sources
}
