// Package tableformat is what a table format implements, and the terms in which it speaks of files and changes.
//
// The warehouse's log is the commit point. A table's own log follows it: each write is published there afterwards,
// so that other engines can read the table, and may find commits of theirs before it.
package tableformat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
)

// HiveNull stands for NULL in the name of a partition's folder.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// MaxRetention is how long a log remembers that a file was removed, unless its table asks for longer.
const MaxRetention = 30 * 24 * time.Hour

// Version is one version of a table. It does not change.
type Version interface {
	// Table returns it as one query reads it.
	Table(ctx context.Context, name string) (*tabular.Table, error)
	// History lists the table's commits that are still known, the oldest first.
	History() []Commit
}

// Travel picks a version by its number, or else the last one up to a time. The zero Travel picks the newest.
type Travel struct {
	Version *int64
	Time    *time.Time
}

// Commit is an entry of a table's history.
type Commit struct {
	Version         int64
	Time            time.Time
	Role, Operation string
}

// Format is a way to keep a table as data files and a log. Its methods are safe for concurrent use.
type Format interface {
	// Name is as in SQL, and Title as in a sentence.
	Name() string
	Title() string
	// LogFolder is the folder within a table's that holds its log.
	LogFolder() string
	// IsLog reports whether a name in that folder shows that it is one.
	IsLog(name string) bool
	// Open reads nothing yet.
	Open(Place) Log
	// Empty returns the snapshot of a table that has not been created.
	Empty() Snapshot
	// Resolve says how to read one of the files of the table in a folder.
	Resolve(folder string, fields []tabular.Field, file *File) (*scan.File, error)
	// NewWriter makes no file until it has a row.
	NewWriter(store object.Store, sink tabular.Sink) Writer
}

// Place is where a table's log is.
type Place struct {
	Files  *scan.Files
	Folder string
	// Guard may refuse any file that the log names.
	Guard object.Guard
	// Owner is empty for a folder within the warehouse. One outside may have belonged to other entries, and to other
	// warehouses, so there the log keeps each owner's positions apart.
	Owner string
}

// Loader is a Format that can give a query a table without listing all its files first.
type Loader interface {
	// Load reads a version of the table in a folder, or in a file of its log.
	Load(ctx context.Context, place Place, at Travel) (Version, error)
}

// Log is one table's. It is safe for concurrent use.
type Log interface {
	// Latest returns the newest version. For a folder with no log that is the Empty snapshot.
	Latest(ctx context.Context) (Snapshot, error)
	// AsOf returns the version just before the first write that came after a position in the warehouse's log.
	// Latest must have shown such a write.
	AsOf(ctx context.Context, position int64) (Snapshot, error)
	// At returns an earlier version. It fails if there is none, or if the log no longer has it.
	At(ctx context.Context, at Travel) (Snapshot, error)
	// History lists the commits that the log still has, the oldest first.
	History(ctx context.Context) ([]Commit, error)
	// Changes lists the commits after one version, up to another.
	Changes(ctx context.Context, from, to Snapshot) ([]Change, error)
	// Publish adds a write to the log, unless it is there. It returns a version that has it.
	// It fails with ErrBehind if the log lacks the write before. After any other error the write may be there.
	Publish(ctx context.Context, w *Write) (Snapshot, error)
	// Preview returns what publishing some writes after a version would give, and writes nothing.
	Preview(ctx context.Context, base Snapshot, writes []*Write) (Snapshot, error)
	// Checkpoint shortens the reading of the log up to a version.
	Checkpoint(ctx context.Context, s Snapshot) error
	// Garbage picks from the files in the table's folder those that no version has needed for some time,
	// which is retention unless the table states its own.
	Garbage(
		ctx context.Context, s Snapshot, files []object.Info, now time.Time, retention time.Duration,
	) (Garbage, error)
}

// ErrBehind is Publish's error for a write that cannot be the next.
var ErrBehind = errors.New("the table's log lacks an earlier write")

// Garbage is files that a table does not need.
type Garbage struct {
	Files []object.Info
	// HasUncommitted is set if some were never part of the table, and so may be a slow writer's.
	HasUncommitted bool
}

// Snapshot is one version of a table. It does not change, and neither may the lists that it returns.
type Snapshot interface {
	// Version is -1 for a table that has no log.
	Version() int64
	// Position is where in the warehouse's log the last write is that this version has, or 0.
	Position() int64
	// LastOutsideRewrite is the last version in which another engine may have removed a file.
	LastOutsideRewrite() int64
	Fields() []tabular.Field
	// Files are in the order in which they were added.
	Files() []*File
	// NeedsCheckpoint reports whether whoever has published this version should write one.
	NeedsCheckpoint() bool
	// CheckWritable refuses a table that has something which a writer must respect, and this one cannot.
	CheckWritable() error
	// CheckChange refuses a change that the table's own rules forbid.
	CheckChange(c *Change) error
	// Complete fills in what a writer must know of the table, whose sink has the fields that new files are to have.
	Complete(sink *tabular.Sink)
	// HasFeed reports whether each change must list its changed rows.
	HasFeed() bool
	// DeleteRows returns one of the table's files as it is without the rows at some positions.
	// It returns nil if the table does not allow that.
	DeleteRows(f *File, positions *roaring64.Bitmap) *File
	// Define returns the Definition of a change that gives the table other columns.
	// Each field's Source is the name that it has in this version, or empty if it is new. The layout is Complete's.
	Define(fields []tabular.Field, layout string) json.RawMessage
}

// Writer writes new files for a table. Rows of one partition should come together. It belongs to one goroutine.
type Writer interface {
	// Write adds rows, which have the sink's fields.
	Write(ctx context.Context, b *vector.Batch) error
	// Footprint returns the bytes held.
	Footprint() int64
	// Close hands over the files. A few small ones may not be stored yet, and have Data.
	Close() ([]*File, error)
	// Abort removes the files, unless Close has handed them over.
	Abort(ctx context.Context)
}

// Scan returns a table of some files, as a query reads it.
func Scan(ctx context.Context, set scan.FileSet, format Format, folder string, files []*File) (*tabular.Table, error) {
	set.Stats, set.Declared = map[string]tabular.FieldStats{}, true
	for _, f := range files {
		member, err := format.Resolve(folder, set.Fields, f)
		if err != nil {
			return nil, err
		}
		set.Members = append(set.Members, member)
	}
	set.Sample(ctx, -1)
	return set.Finish(ctx), nil
}

// Named returns the format of a name among some, or nil.
func Named(formats []Format, name string) Format {
	if i := slices.IndexFunc(formats, func(f Format) bool { return f.Name() == name }); i >= 0 {
		return formats[i]
	}
	return nil
}

// VersionAt returns the version of the last of some commits that was made up to a time.
func VersionAt(history []Commit, at time.Time) (int64, error) {
	i := slices.IndexFunc(history, func(c Commit) bool { return c.Time.After(at) })
	if i < 0 {
		i = len(history)
	}
	if i == 0 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue,
			"the table has no version as of %s", at.UTC().Format(time.RFC3339Nano))
	}
	return history[i-1].Version, nil
}

// ErrNoVersion reports a version that a table has never had, or has no longer.
func ErrNoVersion(version int64) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "the table has no version %d", version).
		WithHint("zarrow.history lists those that it has.")
}
