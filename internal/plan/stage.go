package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/datarow"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Query is a DAG of stages.
type Query struct {
	// Stages are numbered by their index here. Each reads only earlier ones, and the last writes the result.
	Stages []*Stage
	// Fields describes the result.
	Fields []tabular.Field
	// The client gets Count rows of the result after Offset, as from a Limit.
	Offset, Count int64
	// CoordinatorOnly marks a query that the coordinator runs without workers: it reads no file and little else, or
	// calls coordinator-only functions.
	CoordinatorOnly bool
	// Scans are the query's reads of tables, each with all the conditions that were pushed down to it.
	Scans []*Scan
	// HiddenBy names a view that hides rows from the query's role, if it reads one. That role may not see the plan.
	HiddenBy string
	// BroadcastThreshold is the most bytes that a join with keys may broadcast.
	BroadcastThreshold int64
	// Fallbacks has one for each stage that was planned on the guess that its output is small.
	Fallbacks map[int]Fallback
	// Unbounded, if set, plans the query again with numerics of any size, for when a decimal has overflowed.
	Unbounded func() (*Query, error)
}

// Fallback is another way to plan a query, for when a stage writes far more than it may.
type Fallback struct {
	Allowed int64
	// Change completes "it was planned again", and ends with what has grown.
	Change string
	Plan   func() (*Query, error)
}

// ConstantRow returns the result if it is one row that planning has already computed, and otherwise nil.
func (q *Query) ConstantRow() *vector.Batch {
	s := q.Stages[0]
	project, ok := s.Root.(*Project)
	if !ok || len(q.Stages) > 1 || q.Offset > 0 || q.Count != Unlimited {
		return nil
	}
	if values, ok := project.Input.(*Values); !ok || len(values.Rows) != 1 {
		return nil
	}
	row := vector.NewBatch(s.Columns.Types(s.Output))
	for c, id := range s.Output {
		i := slices.IndexFunc(project.Defs, func(d Def) bool { return d.ID == id && d.Expr.Op == OpConst })
		if i < 0 {
			return nil
		}
		row.Cols[c].AppendValue(project.Defs[i].Expr.Value)
	}
	row.Len = 1
	return row
}

// Stage is the operators between exchanges, which each of its tasks runs on a part of the rows.
type Stage struct {
	ID      int
	Root    Node
	Columns Columns
	// Output lists the columns that tasks write, and Partitioning says where each row goes.
	Output       []ColID
	Partitioning Partitioning
	// Inputs lists the other stages' output that this one reads.
	Inputs []Input
	// Sources holds a part of the stage's scan or series for each task, if it has either.
	Sources []Source
	// Repeatable promises that a task run again on the same rows, in any order, gives each partition the same rows.
	Repeatable bool
	// Writes marks a stage whose every task makes files, so that few large tasks serve better than many small.
	Writes bool
	// Remote marks one that scans files in an object store, so that its tasks spend time waiting.
	Remote bool
	// NoCache keeps its scans from using the data cache.
	NoCache bool
	// PushedLimit comes of limit pushdown. If positive, it is how many rows its reader needs, any that its leading
	// tasks give.
	PushedLimit int64
	// Fingerprint, if set, is the same for all stages that write the same rows to each partition.
	Fingerprint string
	// Base, if set, is a fingerprint that leaves out the stage's files. Any tasks of stages with the same Base may
	// stand in for its own, if together they have read each of its splits once.
	Base string
	// Rows is the planner's estimate of the output.
	Rows float64
	// RowFormat, if set, has the result's stage write MessageColumns in place of its Output.
	RowFormat *datarow.Format
}

// MessageColumns is one column, which holds for each row the message that sends it to a client.
var MessageColumns = []types.Type{types.Of(types.Bytea)}

// Source is one task's part of a scan, or its rows From up to To of a series.
type Source struct {
	Splits   []tabular.Split
	From, To int64
	// Digests has a hash of each split, if the stage has a fingerprint.
	Digests string
}

// IsZero reports whether the source has no rows.
func (s Source) IsZero() bool { return s.Splits == nil && s.From == s.To }

// MergeSources joins neighbours into at most so many sources of about equal size.
func MergeSources(sources []Source, most int) (merged []Source) {
	weight := func(s Source) int64 { return RowsIn([]Source{s}) + s.To - s.From + 1 }
	var total, before int64
	for _, s := range sources {
		total += weight(s)
	}
	for _, s := range sources {
		if middle := before + weight(s)/2; merged == nil || middle > (total/int64(most)+1)*int64(len(merged)) {
			merged = append(merged, Source{From: s.From})
		}
		last := &merged[len(merged)-1]
		last.Splits, last.To, last.Digests = append(last.Splits, s.Splits...), s.To, last.Digests+s.Digests
		before += weight(s)
	}
	return merged
}

// Scheme is a way of dealing rows to partitions.
type Scheme uint8

// The schemes.
const (
	Single    Scheme = iota // one partition, for one task
	Broadcast               // one partition, for every task
	Hash                    // by a hash of Keys
	ByRange                 // by Order, with bounds drawn from a sample
	Kept                    // one partition, of which each map's share goes to a task of its own
	Sampled                 // as Kept, with a second partition that holds a sample of the first
)

// SamplePartition is where the Sampled scheme puts its sample.
const SamplePartition = 1

// Partitioning says how a stage's output is divided. Columns are indexes in the output.
type Partitioning struct {
	Scheme Scheme
	Count  int
	Keys   []int
	// Order is the order in which readers want their rows, if any.
	Order []vector.SortKey
	// Sample is the stage whose sample gives ByRange its bounds.
	Sample Input
	// Stride is how many rows Sampled sees for each one that it takes.
	Stride uint64
	// Fixed forbids giving one task several partitions.
	Fixed bool
}

// Access is the part of another stage's output that each task reads.
type Access uint8

// The kinds of access.
const (
	OwnPartitions Access = iota // the task's partitions, from every map
	OwnMap                      // partition 0 of the task's own map, or of a few in a row
	Everything                  // all partitions of every map, once for each worker
	TheSample                   // SamplePartition of every map, once for each worker
	WholeMap                    // all partitions of those
)

// Input is a dependency on another stage.
type Input struct {
	Stage  int
	Access Access
}
