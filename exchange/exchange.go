// Package exchange moves rows between stages. Map tasks write partitions through a shuffle manager,
// and reducers read them back through the same one. It knows nothing of SQL.
package exchange

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/exchange/internal/block"
	"github.com/zarrowdb/zarrow/exchange/internal/fetch"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// The names of blocks, and what is said of them between workers and drivers.
type (
	// QueryID names a query among all applications.
	QueryID = block.QueryID
	// OutputID names what one attempt at a task writes.
	OutputID = block.OutputID
	// ChunkID names one chunk of an output.
	ChunkID = block.ChunkID
	// Status describes a committed output.
	Status = block.Status
	// Block is where to find one output's rows for one partition.
	Block = block.Block
	// FetchError reports output that is lost.
	FetchError = block.FetchError
	// DiskError reports a fault of this worker's scratch disk.
	DiskError = block.DiskError
	// Label names an output by what it holds.
	Label = block.Label
	// Buffer holds bytes that may outgrow memory.
	Buffer = block.Buffer
	// ReadMetrics counts what a task fetched.
	ReadMetrics = fetch.Metrics
	// Compression says when chunks are compressed between workers.
	Compression = block.Compression
)

// Compressions holds the values of the setting shuffle_compression.
var Compressions = map[string]Compression{
	"auto": block.CompressIfFaster, "off": block.CompressNever, "on": block.CompressAlways,
}

// ErrEvicted reports that the stage cache no longer has an output.
var ErrEvicted = block.ErrEvicted

// DecodeOutputID undoes OutputID.Encode.
func DecodeOutputID(data []byte) OutputID { return block.DecodeOutputID(data) }

// Schema is what the two ends of a shuffle agree on.
type Schema struct {
	Columns []types.Type
	// Order, if any, is the order in which a reader must give its rows.
	Order []vector.SortKey
}

// Manager is a way to shuffle. It is shared by all tasks, so its state belongs in its writers.
type Manager interface {
	// NewWriter starts a map task's side. The writer sends what it is given to out, in any order that Read can use.
	NewWriter(task *Task, schema Schema, out *Output) Writer
	// Read emits all the rows of the blocks, in the schema's order if it has one.
	Read(ctx context.Context, task *Task, schema Schema, blocks []Block, emit vector.Emit) error
}

// Writer takes one map task's rows.
type Writer interface {
	// Write takes the given rows of b for a partition. Both stay the caller's.
	Write(partition int, b *vector.Batch, rows []int32) error
	// Flush follows the last Write of a task that has succeeded.
	Flush() error
	// Close frees what the writer holds. It is always called.
	Close()
}

var (
	managersMu sync.RWMutex
	managers   = map[string]Manager{}
)

// Register makes a manager available as a value of shuffle_manager, in any letter case.
// Call it from an init function, in a package that coordinators and workers both link.
func Register(name string, m Manager) {
	managersMu.Lock()
	defer managersMu.Unlock()
	name = strings.ToLower(name)
	if managers[name] != nil {
		panic("exchange: shuffle manager " + name + " is registered twice")
	}
	managers[name] = m
}

// Lookup returns a registered manager.
func Lookup(name string) (Manager, error) {
	managersMu.RLock()
	defer managersMu.RUnlock()
	if m := managers[strings.ToLower(name)]; m != nil {
		return m, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unknown shuffle manager "%s"`, name).
		WithHint("Available values: %s.", strings.Join(slices.Sorted(maps.Keys(managers)), ", "))
}
