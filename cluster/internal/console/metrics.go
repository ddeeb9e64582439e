package console

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/zarrowdb/zarrow/internal/vector"
)

func metrics(p Process) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(p.collect),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func (p Process) collect(out chan<- prometheus.Metric) {
	report := func(name, help string, value float64) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("zarrow_"+name, help, nil, nil), kind, value)
	}
	var reserved, kept, scratch, tasks int64
	var keptOnDisk int64
	isSafeToStop := true
	for _, w := range p.Workers {
		memory, disk := w.Node.IdleBytes()
		reserved += w.Reserved()
		kept += memory
		keptOnDisk += disk
		scratch += w.Node.ScratchBytes()
		tasks += w.Tasks()
		isSafeToStop = isSafeToStop && w.IsSafeToStop()
	}
	report("safe_to_stop", "1 if no query has a task or an output in this process.", float64(vector.Bit(isSafeToStop)))
	report(
		"kept_disk_bytes", "Scratch space of stage output that is kept for reuse in this process.", float64(keptOnDisk),
	)
	report("reserved_bytes", "Memory that running queries hold in this process.", float64(reserved))
	report("scratch_bytes", "Shuffle and spill files of this process.", float64(scratch))
	report("running_tasks", "Tasks that are running or waiting for a core in this process.", float64(tasks))
	cached, hits, misses := p.Cache.Usage()
	report("data_cache_bytes", "File data that this process keeps in memory between queries.", float64(cached))
	report("data_cache_hits_total", "Blocks and pages that scans have found in the data cache.", float64(hits))
	report("data_cache_misses_total", "Blocks and pages that scans have not found there.", float64(misses))
	report("kept_bytes", "Memory of stage output that is kept for reuse in this process.", float64(kept))
	if p.Engine == nil {
		return
	}
	t, capacity := p.Engine.Driver.Totals(), p.Engine.Driver.Capacity()
	report("sessions", "Open client sessions.", float64(p.Engine.Sessions()))
	report("workers", "Workers that this coordinator can use.", float64(capacity.Workers))
	report("slots", "Task slots granted to this coordinator.", float64(capacity.Slots))
	report("queries_running", "Queries that are running or queued.", float64(t.Running))
	report("queries_queued", "Queries that wait to be admitted.", float64(t.Queued))
	report("waiting_tasks", "Tasks that could start if there were more slots.", float64(t.WaitingTasks))
	report("saved_outputs_total", "Map outputs that were copied to the shuffle store.", float64(t.Saved))
	report("queries_finished_total", "Queries that finished.", float64(t.Finished))
	report("queries_failed_total", "Queries that failed.", float64(t.Failed))
	report("queries_cancelled_total", "Queries that were cancelled.", float64(t.Cancelled))
	report("query_seconds_total", "Time of the queries that have ended.", t.Time.Seconds())
	report("tasks_total", "Their tasks' attempts.", float64(t.Tasks))
	report("retried_tasks_total", "Their attempts after a task's first.", float64(t.Retried))
	report("reused_stages_total", "Their stages that were reused.", float64(t.ReusedStages))
	report("local_bytes_total", "What they read from blocks on the same worker.", float64(t.Local))
	report("remote_bytes_total", "What they read from blocks on other workers.", float64(t.Remote))
	report("spilled_bytes_total", "What they wrote to scratch folders.", float64(t.Spilled))
}
