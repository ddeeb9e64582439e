package postgres

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
)

// The bits of a frame's options. Those for its end are one higher than those for its start.
const (
	frameStated         = 1 << 0
	frameRows           = 1 << 2
	frameGroups         = 1 << 3
	unboundedPreceding  = 1 << 5
	unboundedFollowing  = 1 << 7
	offsetPreceding     = 1 << 11
	frameExclusionShift = 15
)

func window(w *pg.WindowDef) *ast.Window {
	lowered := &ast.Window{
		At:        at(w.Location),
		Name:      w.Name,
		Base:      w.Refname,
		Partition: each(w.PartitionClause, expr),
		Order:     each(w.OrderClause, order),
	}
	if options := w.FrameOptions; options&frameStated != 0 {
		lowered.Frame = &ast.Frame{
			Unit: map[int32]string{
				0: "range", frameRows: "rows", frameGroups: "groups",
			}[options&(frameRows|frameGroups)],
			Exclude: map[int32]string{1: "current row", 2: "group", 4: "ties"}[options>>frameExclusionShift],
			Start:   edge(options, w.StartOffset), End: edge(options>>1, w.EndOffset),
		}
	}
	return lowered
}

func edge(options int32, offset *pg.Node) ast.Edge {
	return ast.Edge{
		Offset:    expr(offset),
		Preceding: options&offsetPreceding != 0,
		Unbounded: options&(unboundedPreceding|unboundedFollowing) != 0,
	}
}
