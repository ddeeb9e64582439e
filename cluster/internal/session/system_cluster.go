package session

import (
	"context"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/systable"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// This file makes the system tables that show the cluster and its statements.

func (s *Session) workers(context.Context) (*tabular.Table, error) {
	type member = driver.Member
	return systable.New("workers", s.engine.Driver.Members().Workers,
		systable.Text("id", func(m member) string { return m.ID }),
		systable.Text("address", func(m member) string { return m.Address }),
		systable.Text("state", func(m member) string { return m.State }),
		systable.Number("cores", func(m member) int { return m.Cores }),
		systable.Number("granted_cores", func(m member) int { return m.Slots }),
		systable.Number("memory", func(m member) int64 { return m.Memory })), nil
}

func (s *Session) coordinators(context.Context) (*tabular.Table, error) {
	type member = driver.Member
	return systable.New("coordinators", s.engine.Driver.Members().Coordinators,
		systable.Text("id", func(m member) string { return m.ID }),
		systable.Text("address", func(m member) string { return m.Address }),
		systable.Flag("is_master", func(m member) bool { return m.IsMaster })), nil
}

// pastStatements returns the statements that the session's role sees. Bounds on their ids and on "started" spare
// it the reading of old files.
func (s *Session) pastStatements(
	ctx context.Context, idColumn string, predicates []tabular.PruningPredicate,
) ([]*history.Statement, error) {
	viewer := history.Viewer{
		RoleID: s.roleID(), SeesAll: s.store.Names.RequireMember(ctx, storage.Administrator) == nil,
	}
	if s.record != nil {
		viewer.Asking = s.record.ID()
	}
	isWanted := func(span history.Span) bool {
		ranges := map[string]tabular.Range{
			idColumn: {Known: true, Min: types.IntValue(span.MinID), Max: types.IntValue(span.MaxID)},
			"started": {
				Known: true,
				Min:   types.IntValue(span.FirstStart.UnixMicro()),
				Max:   types.IntValue(span.LastStart.UnixMicro()),
			},
		}
		excludes := func(b tabular.PruningPredicate) bool { return !b.Admits(types.Of(types.Int8), ranges[b.Field]) }
		return !slices.ContainsFunc(predicates, excludes)
	}
	memory := s.Reserve("reading the history of statements")
	defer memory.Release()
	reader := s.engine.Driver.History(viewer, 0)
	all, err := reader.All(ctx, isWanted, func(bytes int64) error {
		const copies = 3 // The statements become values, and those a batch.
		if err := memory.Resize(copies * bytes); err != nil {
			return sqlerr.From(err).WithHint("Ask for less of it, with a condition on %s or on the start.", idColumn)
		}
		return nil
	})
	if reader.Gap != nil && viewer.SeesAll {
		s.Notice(sqlerr.New("01000", "some of the history cannot be read: %v", reader.Gap))
	} else if reader.Gap != nil {
		s.Notice(sqlerr.New("01000", "some of the history cannot be read"))
	}
	return all, err
}

func (s *Session) queries(ctx context.Context) (*tabular.Table, error) {
	type row = *history.Statement
	load := func(predicates []tabular.PruningPredicate) ([]row, error) {
		return s.pastStatements(ctx, "id", predicates)
	}
	return systable.Lazy("queries", load,
		systable.Number("id", func(r row) int64 { return r.ID }),
		systable.Text("sql", func(r row) string { return r.SQL }),
		systable.Text("state", func(r row) string { return string(r.State) }),
		systable.Text("error", func(r row) string { return r.Error }),
		systable.Instant("started", func(r row) time.Time { return r.Started }),
		systable.Millis("elapsed", row.Elapsed),
		systable.Text("role", func(r row) string { return r.Role }),
		systable.Text("client", func(r row) string { return r.Client }),
		systable.Text("application", func(r row) string { return r.Application }),
		systable.Text("coordinator", func(r row) string { return r.Coordinator }),
		systable.Text("tag", func(r row) string { return r.Tag }),
		systable.Text("sqlstate", func(r row) string { return r.Code }),
		systable.Flag("sql_is_cut", func(r row) bool { return r.IsCut }),
		systable.Millis("task_time", func(r row) time.Duration { return r.Cost().TaskTime }),
		systable.Millis("client_wait", func(r row) time.Duration { return r.ClientWait }),
		systable.Number("shuffled_bytes", func(r row) int64 { return r.Cost().Shuffled }),
		systable.Number("spilled_bytes", func(r row) int64 { return r.Cost().Spilled })), nil
}

type stageRow struct {
	query   int64
	run, id int
	*history.Stage
}

func (s *Session) stages(ctx context.Context) (*tabular.Table, error) {
	type row = stageRow
	load := func(predicates []tabular.PruningPredicate) (rows []row, err error) {
		statements, err := s.pastStatements(ctx, "query_id", predicates)
		for _, statement := range statements {
			for i, run := range statement.Runs {
				for id := range run.Stages {
					rows = append(rows, row{statement.ID, i, id, &run.Stages[id]})
				}
			}
		}
		return rows, err
	}
	return systable.Lazy("stages", load,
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
		systable.Millis("elapsed", func(r row) time.Duration { return r.Elapsed() }),
		systable.Number("run", func(r row) int { return r.run }),
		systable.Number("computed_tasks", func(r row) int { return r.Computed }),
		systable.Number("saved_tasks", func(r row) int { return r.Saved }),
		systable.Number("wire_bytes", func(r row) int64 { return r.Read.WireBytes }),
		systable.Number("stored_bytes", func(r row) int64 { return r.Read.StoredBytes }),
		systable.Millis("task_time", func(r row) time.Duration { return r.TaskTime })), nil
}
