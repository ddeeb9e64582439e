package driver

import (
	"fmt"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// cell is one column of a system table whose rows are made from Rs.
type cell[R any] struct {
	name  string
	kind  types.Kind
	value func(R) types.Value
}

func text[R any](name string, f func(R) string) cell[R] {
	return cell[R]{name, types.Text, func(r R) types.Value {
		return types.Value{Str: f(r), Null: f(r) == ""}
	}}
}

func number[R any, N int | int32 | int64](name string, f func(R) N) cell[R] {
	return cell[R]{name, types.Int8, func(r R) types.Value { return types.IntValue(int64(f(r))) }}
}

func flag[R any](name string, f func(R) bool) cell[R] {
	return cell[R]{name, types.Bool, func(r R) types.Value { return types.BoolValue(f(r)) }}
}

func millis[R any](name string, f func(R) time.Duration) cell[R] {
	return cell[R]{name, types.Float8, func(r R) types.Value { return types.FloatValue(float64(f(r).Microseconds()) / 1000) }}
}

func table[R any](name string, rows []R, cells ...cell[R]) *plan.Table {
	t := &plan.Table{Name: name, Rows: int64(len(rows)), Data: &vector.Batch{Len: len(rows)}}
	for _, c := range cells {
		v := vector.New(types.Of(c.kind))
		for _, row := range rows {
			v.AppendValue(c.value(row))
		}
		t.Fields, t.Data.Cols = append(t.Fields, plan.Field{Name: c.name, Type: v.Type}), append(t.Data.Cols, v)
	}
	return t
}

// SystemTable returns the present rows of a table in the schema zarrow, or nil if there is none of that name.
func (d *Driver) SystemTable(name string) *plan.Table {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch name {
	case "workers":
		return table(name, d.peers,
			text("id", func(p *peer) string { return p.info.Id }),
			text("address", func(p *peer) string { return p.info.Address }),
			text("state", func(p *peer) string { return strings.ToLower(p.state().String()) }),
			number("cores", func(p *peer) int32 { return p.info.Cores }),
			number("granted_cores", func(p *peer) int { return p.slots }),
			number("memory", func(p *peer) int64 { return p.info.Memory }))
	case "coordinators":
		return d.coordinators()
	case "queries":
		return table(name, d.history,
			number("id", func(r *Record) int64 { return r.ID }),
			text("sql", func(r *Record) string { return r.SQL }),
			text("state", func(r *Record) string { return r.State }),
			text("error", func(r *Record) string { return r.Error }),
			cell[*Record]{"started", types.Timestamptz, func(r *Record) types.Value { return types.IntValue(r.Started.UnixMicro()) }},
			millis("elapsed", (*Record).Elapsed))
	case "stages":
		return d.stages()
	default:
		return nil
	}
}

func (d *Driver) coordinators() *plan.Table {
	applications := d.membership.GetApplications()
	if applications == nil {
		applications = []*pb.Application{d.Application}
	}
	return table("coordinators", applications,
		text("id", func(a *pb.Application) string { return fmt.Sprintf("%016x", a.Id) }),
		text("address", (*pb.Application).GetAddress),
		flag("is_master", func(a *pb.Application) bool { return d.membership != nil && a.Address == d.membership.Leader.Address }))
}

func (d *Driver) stages() *plan.Table {
	type row struct {
		query int64
		id    int
		*StageRecord
	}
	var rows []row
	for _, r := range d.history {
		for i := range r.Stages {
			rows = append(rows, row{r.ID, i, &r.Stages[i]})
		}
	}
	return table("stages", rows,
		number("query_id", func(r row) int64 { return r.query }),
		number("id", func(r row) int { return r.id }),
		number("tasks", func(r row) int { return r.Tasks }),
		number("retried_tasks", func(r row) int { return r.Retried }),
		flag("reused", func(row) bool { return false }), // no output outlives its query
		number("output_rows", func(r row) int64 { return r.Rows }),
		number("output_bytes", func(r row) int64 { return r.Bytes }),
		number("local_blocks", func(r row) int64 { return r.Read.LocalBlocks }),
		number("remote_blocks", func(r row) int64 { return r.Read.RemoteBlocks }),
		number("local_bytes", func(r row) int64 { return r.Read.LocalBytes }),
		number("remote_bytes", func(r row) int64 { return r.Read.RemoteBytes }),
		millis("fetch_wait", func(r row) time.Duration { return r.Read.Wait }),
		number("peak_bytes_in_flight", func(r row) int64 { return r.Read.PeakInFlight }),
		number("spilled_bytes", func(r row) int64 { return r.Spilled }),
		millis("elapsed", row.Elapsed))
}
