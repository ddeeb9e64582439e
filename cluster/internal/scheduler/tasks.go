package scheduler

import (
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// Neighbouring partitions go to one task until it has this many bytes: enough to be worth starting, and few enough to work in cache.
const (
	minTaskBytes = 64 << 10
	maxTaskBytes = 1 << 20
)

// drawTasks fixes a stage's tasks, now that its parents' sizes are known, and queues them.
func (s *Scheduler) drawTasks(st *stage) {
	var byPartition []*stage
	var byMap *stage
	for i, input := range st.plan.Inputs {
		switch input.Access {
		case plan.OwnPartitions:
			byPartition = append(byPartition, st.parents[i])
		case plan.OwnMap:
			byMap = st.parents[i]
		default:
		}
	}
	homes := make([]*executor, max(len(st.plan.Sources), 1))
	st.tasks = make([]task, len(homes))
	switch {
	case byMap != nil:
		st.tasks, homes = make([]task, len(byMap.tasks)), nil
		for i := range byMap.tasks {
			homes = append(homes, byMap.tasks[i].holder)
		}
	case byPartition != nil:
		_, slots := s.Capacity()
		st.tasks = coalesce(byPartition, max(slots, 1), st.plan.Writes)
		homes = mostInput(st.tasks, byPartition)
	}
	st.missing, st.waiting, st.preferred = len(st.tasks), len(st.tasks), map[*executor][]int32{}
	for i, home := range homes {
		st.queue, st.preferred[home] = append(st.queue, int32(i)), append(st.preferred[home], int32(i))
	}
}

// coalesce makes a task of each range of partitions.
func coalesce(parents []*stage, slots int, writes bool) []task {
	how := parents[0].plan.Partitioning
	sizes := make([]int64, how.Count)
	var total int64
	for _, parent := range parents {
		for _, output := range parent.snapshot() {
			for i, size := range output.Sizes {
				sizes[output.Partitions[i]] += int64(size)
				total += int64(size)
			}
		}
	}
	target := min(max(total/int64(2*slots), minTaskBytes), maxTaskBytes)
	if writes { // each task makes a file
		target = min(max(total/int64(slots), 16*maxTaskBytes), 256*maxTaskBytes)
	}
	var tasks []task
	var bytes int64
	for p, size := range sizes {
		if p == 0 || how.Fixed || (bytes > 0 && size > 0 && bytes+size > target) {
			tasks, bytes = append(tasks, task{from: int32(p)}), 0
		}
		tasks[len(tasks)-1].to, bytes = int32(p+1), bytes+size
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
		all := parent.snapshot()
		switch st.plan.Inputs[i].Access {
		case plan.OwnPartitions:
			inputs[i] = Input{Outputs: all, From: st.tasks[number].from, To: st.tasks[number].to, Partitioned: true}
		case plan.OwnMap:
			inputs[i] = Input{Outputs: all[number : number+1], To: 1}
		case plan.Everything:
			inputs[i] = Input{Outputs: all, To: int32(parent.plan.Partitioning.Count)}
		case plan.TheSample:
			inputs[i] = Input{Outputs: all, From: plan.SamplePartition, To: plan.SamplePartition + 1}
		}
	}
	return inputs
}
