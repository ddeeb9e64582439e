package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Rows that one task takes of a scan or series. Smaller tasks cost more to start; larger ones more to wait for or lose.
const (
	minTaskRows = 32 << 10
	maxTaskRows = 1 << 20
)

// sizing gives the rows for the next task, from those that remain and those that there were.
type sizing func(remaining, total int64) int64

// tapering shrinks tasks as the work runs out, so that all slots finish together.
func tapering(slots int) sizing {
	return func(remaining, _ int64) int64 { return min(max(remaining/int64(2*slots), minTaskRows), maxTaskRows) }
}

// forFiles makes no small task, since each makes a file.
func forFiles(slots int) sizing {
	return func(_, total int64) int64 {
		const minFileRows = 4 * minTaskRows
		rounds := total/int64(slots*maxTaskRows) + 1
		return max(total/(rounds*int64(slots))+minTaskRows, minFileRows)
	}
}

// oneEach gives each split a task of its own.
func oneEach(_, _ int64) int64 { return 0 }

// forClient makes only small ones, since the first row waits for the whole of one's output.
func forClient(_, _ int64) int64 { return minTaskRows }

// scanBelow returns the scan whose rows a node passes on as they come, or nil.
func scanBelow(n plan.Node) *plan.Scan {
	switch n := n.(type) {
	case *plan.Scan:
		return n
	case *plan.Project:
		return scanBelow(n.Input)
	case *plan.Filter:
		return scanBelow(n.Input)
	default:
		return nil
	}
}

// splitsOf lists a scan's splits in the way that opens the fewest files.
func splitsOf(n *plan.Scan, hasLimit bool) ([]tabular.Split, error) {
	table, skips := n.Table(), tabular.Skips{HasLimit: hasLimit}
	for _, filter := range n.RuntimeFilters {
		skips.Filtered = append(skips.Filtered, n.Field(filter.Col))
	}
	isStored := func(f tabular.Field) bool { return !f.Partition }
	switch {
	case table.CountedSplits != nil && !slices.ContainsFunc(n.Fields, isStored):
		return table.CountedSplits(n.PruningPredicates())
	case table.UnopenedSplits != nil && n.Top == nil: // A threshold needs the row groups' ranges.
		return table.UnopenedSplits(n.PruningPredicates(), skips)
	default:
		return table.Splits(n.PruningPredicates())
	}
}

// readers returns among how many slots a scan is worth cutting. Each part needs the buffers of a whole row group.
func (o Options) readers() int {
	const bytesEach, least = 64 << 20, 2
	if o.Memory == 0 {
		return o.Slots
	}
	return min(o.Slots, max(int(o.Memory/bytesEach), least))
}

// divideLarge cuts the splits beside which slots would be idle: those that hold more than a slot's share of the rows,
// and the few that are left over when every slot has had as many as the others.
func divideLarge(table *tabular.Table, splits []tabular.Split, slots int) (divided []tabular.Split) {
	const mostParts, usualPartRows = 16, 4 * minTaskRows // Smaller parts mostly decompress the same pages.
	share, leftOver := rowsOf(splits)/int64(slots)+1, len(splits)%slots
	divided = make([]tabular.Split, 0, len(splits))
	for i, split := range splits {
		minPartRows := int64(usualPartRows)
		if object.IsLocal(split.Path) { // With many slots, those that repeat the work would have had none.
			minPartRows = min(max(2*usualPartRows/int64(slots), minTaskRows/4), usualPartRows)
		}
		parts := (split.Rows + share*3/4) / share
		if len(splits) > slots && i >= len(splits)-leftOver {
			parts = max(parts, int64(slots/leftOver))
		}
		parts = min(parts, split.Rows/minPartRows, mostParts)
		if parts > 1 && table.Divide != nil {
			divided = append(divided, table.Divide(split, parts)...)
		} else {
			divided = append(divided, split)
		}
	}
	return divided
}

func rowsOf(splits []tabular.Split) (rows int64) {
	for _, split := range splits {
		rows += split.Rows
	}
	return rows
}

// workOf counts in rows what a split costs, which for a tiny file is mostly opening it.
func workOf(split tabular.Split) int64 {
	const rowsPerOpening = 64
	return max(split.Rows, rowsPerOpening)
}

// shareSplits deals splits to tasks, in order. There is always at least one task.
func shareSplits(splits []tabular.Split, size sizing) []plan.Source {
	var sources []plan.Source
	var total int64
	for _, split := range splits {
		total += workOf(split)
	}
	remaining := total
	for len(splits) > 0 || sources == nil {
		n, target := 0, size(remaining, total)
		for rows := int64(0); n < len(splits) && (n == 0 || rows+workOf(splits[n])/2 <= target); n++ {
			rows, remaining = rows+workOf(splits[n]), remaining-workOf(splits[n])
		}
		sources, splits = append(sources, plan.Source{Splits: splits[:n]}), splits[n:]
	}
	return sources
}

func shareSeries(count int64, size sizing) []plan.Source {
	const maxTasks = 1 << 14
	var sources []plan.Source
	for from := int64(0); from < count || sources == nil; {
		to := from + min(max(size(count-from, count), count/maxTasks), count-from)
		sources, from = append(sources, plan.Source{From: from, To: to}), to
	}
	return sources
}

// isFilteredByPeriod reports whether a runtime filter is on a column such as a day, which has few values and by which
// the splits are in order. What passes it then tends to lie in a few neighbouring splits, but nobody yet knows which.
func isFilteredByPeriod(n *plan.Scan, splits []tabular.Split) bool {
	const rowsPerValue = 256
	if len(splits) < 2 || n.Table().RangeOf == nil {
		return false
	}
	return slices.ContainsFunc(n.RuntimeFilters, func(filter plan.RuntimeFilter) bool {
		field := n.Field(filter.Col)
		first := n.Table().RangeOf(splits[0], field.Stored())
		last := n.Table().RangeOf(splits[len(splits)-1], field.Stored())
		return field.Type.IsWord() && first.Known && last.Known && first.Max.Int() <= last.Min.Int() &&
			uint64(last.Max.Int()-first.Min.Int()) < uint64(rowsOf(splits)/rowsPerValue)
	})
}

// spreadNeighbours deals the splits of each few tasks among those in turn. Each task keeps its number of splits.
func spreadNeighbours(sources []plan.Source, slots int) {
	for tasks := range slices.Chunk(sources, slots) {
		var splits []tabular.Split
		for i, task := range tasks {
			splits, tasks[i].Splits = append(splits, task.Splits...), make([]tabular.Split, 0, len(task.Splits))
		}
		for i := 0; len(splits) > 0; i = (i + 1) % len(tasks) {
			if own := &tasks[i].Splits; len(*own) < cap(*own) {
				*own, splits = append(*own, splits[0]), splits[1:]
			}
		}
	}
}
