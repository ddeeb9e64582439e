package driver

import (
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/systable"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// SystemTables names those that a driver has.
var SystemTables = []string{"workers", "coordinators", "queries", "stages"}

// SystemTable returns the present rows of a table in the schema zarrow, or nil if there is none of that name.
func (d *Driver) SystemTable(name string, viewer Viewer) *tabular.Table {
	members := d.Members()
	d.mu.Lock()
	defer d.mu.Unlock()
	id, address := systable.Text("id", func(m Member) string { return m.ID }), systable.Text("address", func(m Member) string { return m.Address })
	switch name {
	case "workers":
		return systable.New(name, members.Workers, id, address,
			systable.Text("state", func(m Member) string { return m.State }),
			systable.Number("cores", func(m Member) int { return m.Cores }),
			systable.Number("granted_cores", func(m Member) int { return m.Slots }),
			systable.Number("memory", func(m Member) int64 { return m.Memory }))
	case "coordinators":
		return systable.New(name, members.Coordinators, id, address, systable.Flag("is_master", func(m Member) bool { return m.IsMaster }))
	case "queries":
		return systable.New(name, d.seenBy(viewer),
			systable.Number("id", func(r *Record) int64 { return r.ID }),
			systable.Text("sql", func(r *Record) string { return r.SQL }),
			systable.Text("state", func(r *Record) string { return r.State }),
			systable.Text("error", func(r *Record) string { return r.Error }),
			systable.Instant("started", func(r *Record) time.Time { return r.Started }),
			systable.Millis("elapsed", (*Record).Elapsed),
			systable.Text("role", func(r *Record) string { return r.Role }))
	case "stages":
		return d.stages(viewer)
	default:
		return nil
	}
}

func (d *Driver) stages(viewer Viewer) *tabular.Table {
	type row struct {
		query int64
		id    int
		*StageRecord
	}
	var rows []row
	for _, r := range d.seenBy(viewer) {
		for i := range r.Stages {
			rows = append(rows, row{r.ID, i, &r.Stages[i]})
		}
	}
	return systable.New("stages", rows,
		systable.Number("query_id", func(r row) int64 { return r.query }),
		systable.Number("id", func(r row) int { return r.id }),
		systable.Number("tasks", func(r row) int { return r.Tasks }),
		systable.Number("retried_tasks", func(r row) int { return r.Retried }),
		systable.Flag("reused", func(r row) bool { return r.Reused }),
		systable.Number("output_rows", func(r row) int64 { return r.Rows }),
		systable.Number("output_bytes", func(r row) int64 { return r.Bytes }),
		systable.Number("local_blocks", func(r row) int64 { return r.Read.LocalBlocks }),
		systable.Number("remote_blocks", func(r row) int64 { return r.Read.RemoteBlocks }),
		systable.Number("local_bytes", func(r row) int64 { return r.Read.LocalBytes }),
		systable.Number("remote_bytes", func(r row) int64 { return r.Read.RemoteBytes }),
		systable.Millis("fetch_wait", func(r row) time.Duration { return r.Read.Wait }),
		systable.Number("peak_bytes_in_flight", func(r row) int64 { return r.Read.PeakInFlight }),
		systable.Number("spilled_bytes", func(r row) int64 { return r.Spilled }),
		systable.Millis("elapsed", row.Elapsed))
}
