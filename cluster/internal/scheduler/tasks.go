package scheduler

import (
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// Neighbouring partitions go to one task until it has this many bytes: enough to be worth starting, and few enough to
// work in cache.
const (
	minTaskBytes = 64 << 10
	maxTaskBytes = 1 << 20
)

// chunkWork counts in bytes what it costs to find and open a chunk. In a wide shuffle that may outweigh its rows.
const chunkWork = 512

// drawTasks fixes a stage's tasks, now that its parents' sizes are known, and queues them.
func (s *Scheduler) drawTasks(st *stage) {
	s.adaptJoin(st)
	var byPartition []*stage
	var byMap *stage
	for i, input := range st.plan.Inputs {
		switch input.Access {
		case plan.OwnPartitions:
			byPartition = append(byPartition, st.parents[i])
		case plan.OwnMap, plan.WholeMap:
			byMap = st.parents[i]
		default:
		}
	}
	_, slots := s.Capacity()
	slots = max(slots, 1)
	wantsFew := st.hasLargeBroadcast()
	switch {
	case byMap != nil:
		st.drawByMap(byMap, wantsFew, slots)
	case byPartition != nil:
		tasks := st.splitSkewed(st.coalesce(byPartition, wantsFew, slots), slots)
		st.setTasks(tasks, mostInput(tasks, byPartition))
	case wantsFew && len(st.plan.Sources) > slots:
		st.origin, st.sources = regrouped, plan.MergeSources(st.plan.Sources, slots)
		st.setTasks(make([]task, len(st.sources)), s.cacheHomes(st, st.sources))
	default:
		st.setTasks(make([]task, max(len(st.plan.Sources), 1)), s.cacheHomes(st, st.plan.Sources))
	}
}

// drawByMap makes a task for each of a parent's, or else one for each slot.
func (st *stage) drawByMap(parent *stage, wantsFew bool, slots int) {
	maps := len(parent.tasks)
	count := maps
	if wantsFew {
		count = min(maps, slots)
	}
	tasks, homes := make([]task, count), make([]*executor, count)
	for i := range tasks {
		tasks[i].maps = [2]int{i * maps / count, (i + 1) * maps / count}
		homes[i] = parent.tasks[tasks[i].maps[0]].holder
	}
	st.setTasks(tasks, homes)
}

// setTasks queues tasks, each best run on its home if they have homes.
func (st *stage) setTasks(tasks []task, homes []*executor) {
	st.tasks, st.missing, st.waiting, st.preferred = tasks, len(tasks), len(tasks), map[*executor][]int32{}
	for i := range int32(len(tasks)) {
		st.queue = append(st.queue, i)
	}
	for i, home := range homes {
		st.preferred[home] = append(st.preferred[home], int32(i))
	}
}

// sizes returns the bytes in each partition of some complete stages, and in all.
func sizes(stages ...*stage) (each []int64, total int64) {
	each = make([]int64, stages[0].plan.Partitioning.Count)
	for _, st := range stages {
		for _, output := range st.snapshot() {
			for i, size := range output.Sizes {
				each[output.Partitions[i]] += int64(size)
				total += int64(size)
			}
		}
	}
	return each, total
}

// coalesce makes a task of each range of partitions.
func (st *stage) coalesce(parents []*stage, wantsFew bool, slots int) []task {
	how := parents[0].plan.Partitioning
	each, total := sizes(parents...)
	work := total
	for _, parent := range parents {
		for _, output := range parent.snapshot() {
			for _, partition := range output.Partitions {
				each[partition], work = each[partition]+chunkWork, work+chunkWork
			}
		}
	}
	target := min(max(work/int64(2*slots), minTaskBytes), maxTaskBytes)
	if st.plan.Writes { // each task makes a file
		target = min(max(total/int64(slots), 16*maxTaskBytes), 256*maxTaskBytes)
	}
	if wantsFew {
		target = max(target, work/int64(slots)+slices.Max(each))
	}
	var tasks []task
	var bytes int64
	for p, size := range each {
		if p == 0 || how.Fixed || (bytes > 0 && size > 0 && bytes+size > target) {
			tasks, bytes = append(tasks, task{from: int32(p)}), 0
		}
		tasks[len(tasks)-1].to, bytes = int32(p+1), bytes+size
	}
	if len(tasks) < len(each) {
		st.note(
			"merged %d partitions into %s, since they hold only %s",
			len(each),
			plan.Plural(len(tasks), "task"),
			memory.Size(total),
		)
	}
	return tasks
}

// mostInput returns, for each task, the executor that holds the most bytes of its partitions.
func mostInput(tasks []task, parents []*stage) []*executor {
	var holders []*executor
	held := map[*executor][]*exchange.Status{}
	for _, parent := range parents {
		for i := range parent.tasks {
			t := &parent.tasks[i]
			if held[t.holder] == nil {
				holders = append(holders, t.holder)
			}
			held[t.holder] = append(held[t.holder], t.output)
		}
	}
	if len(holders) == 1 {
		return slices.Repeat(holders, len(tasks))
	}
	taskOf := make([]int32, tasks[len(tasks)-1].to)
	for i, t := range tasks {
		for p := t.from; p < t.to; p++ {
			taskOf[p] = int32(i)
		}
	}
	homes, most, bytes := make([]*executor, len(tasks)), make([]int64, len(tasks)), make([]int64, len(tasks))
	for _, e := range holders {
		clear(bytes)
		for _, output := range held[e] {
			for i, size := range output.Sizes {
				bytes[taskOf[output.Partitions[i]]] += int64(size)
			}
		}
		for i := range tasks {
			if bytes[i] > most[i] {
				homes[i], most[i] = e, bytes[i]
			}
		}
	}
	return homes
}

// snapshot returns the outputs of a complete stage.
func (st *stage) snapshot() []*exchange.Status {
	for i := len(st.outputs); i < len(st.tasks); i++ {
		st.outputs = append(st.outputs, st.tasks[i].output)
	}
	return st.outputs
}

func (st *stage) inputs(number int32) []Input {
	inputs := make([]Input, len(st.parents))
	for i, parent := range st.parents {
		if st.origin == empty {
			break
		}
		all, maps := parent.snapshot(), st.tasks[number].maps
		switch st.plan.Inputs[i].Access {
		case plan.OwnPartitions:
			inputs[i] = Input{Outputs: all, From: st.tasks[number].from, To: st.tasks[number].to, Partitioned: true}
			if maps[1] > 0 && i == st.plan.Divisible() {
				inputs[i].Outputs, inputs[i].Partitioned = all[maps[0]:maps[1]], false
			}
		case plan.WholeMap:
			inputs[i] = Input{Outputs: all[maps[0]:maps[1]], To: int32(parent.plan.Partitioning.Count)}
		case plan.OwnMap:
			inputs[i] = Input{Outputs: all[maps[0]:maps[1]], To: 1}
		case plan.Everything:
			inputs[i] = Input{Outputs: all, To: int32(parent.plan.Partitioning.Count), IsCommon: true}
		case plan.TheSample:
			inputs[i] = Input{Outputs: all, From: plan.SamplePartition, To: plan.SamplePartition + 1}
		}
	}
	return inputs
}
