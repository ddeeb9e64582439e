package tableformat

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/url"
	"slices"
	"time"
)

// File is a data file of a table. It does not change. Its texts are as the table's format writes them.
type File struct {
	// URI is usually relative to the table's folder.
	URI       string             `json:"uri"`
	Size      int64              `json:"size"`
	Modified  int64              `json:"modified"`
	Partition map[string]*string `json:"partition,omitempty"`
	Stats     string             `json:"stats,omitempty"`
	Tags      map[string]*string `json:"tags,omitempty"`
	// Deleted, if set, describes the rows that have been deleted from it, and Variant tells it from other such sets.
	Deleted json.RawMessage `json:"deleted,omitempty"`
	Variant string          `json:"variant,omitempty"`
	// Rows is -1 if the statistics do not say.
	Rows int64 `json:"rows"`
	// Data holds a small file that has not been stored, so that it can still be merged with others.
	// No file is committed with it.
	Data []byte `json:"data,omitempty"`
	// OfChanges marks a file that was written for a sink's Changes.
	OfChanges bool `json:"ofChanges,omitempty"`
}

// Name is the file's URI without its escapes.
func (f *File) Name() string {
	path, _ := url.PathUnescape(f.URI)
	return cmp.Or(path, f.URI)
}

// Key identifies the file together with its deleted rows.
func (f *File) Key() string { return f.Name() + f.Variant }

// PartitionKey is the same for the files of one partition.
func (f *File) PartitionKey() string {
	if len(f.Partition) == 0 {
		return ""
	}
	text, _ := json.Marshal(f.Partition) // it holds only strings
	return string(text)
}

// Keys returns the set of the files' keys.
func Keys(files []*File) map[string]bool {
	keys := make(map[string]bool, len(files))
	for _, f := range files {
		keys[f.Key()] = true
	}
	return keys
}

// Without returns a new list of the files that are not among some others.
func Without(files, others []*File) []*File {
	if len(others) == 0 {
		return slices.Clone(files)
	}
	gone := Keys(others)
	return slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return gone[f.Key()] })
}

// Overlap reports whether two lists have a file in common.
func Overlap(a, b []*File) bool {
	return len(a) > 0 && len(b) > 0 && len(Without(a, b)) < len(a)
}

// Change is what one commit does to one table.
type Change struct {
	Operation string  `json:"operation"`
	Added     []*File `json:"added,omitempty"`
	Removed   []*File `json:"removed,omitempty"`
	// Feed holds the files that list its changed rows, for a table whose readers follow those.
	Feed []*File `json:"feed,omitempty"`
	// Definition is set if the table is new or its columns change. Only its format can read it.
	Definition json.RawMessage `json:"definition,omitempty"`
	// Rearranges promises that the table's rows stay as they are.
	Rearranges bool `json:"rearranges,omitempty"`
	// Blind marks an append by a transaction that read no table.
	Blind bool `json:"blind,omitempty"`
	// Role is who made the change, for the table's history.
	Role string `json:"role,omitempty"`
}

// IsAppend reports whether the change only adds rows.
func (c *Change) IsAppend() bool {
	return len(c.Removed)+len(c.Feed) == 0 && c.Definition == nil && !c.Rearranges
}

// Undoing returns the change as it must be to follow another that has rewritten some of the files which it removes.
// The other's new files hold those rows again, so they are removed instead, and its other inputs are put back.
func (c Change) Undoing(other Change) Change {
	c.Added = slices.Concat(Without(other.Removed, c.Removed), c.Added)
	c.Removed = append(Without(c.Removed, other.Removed), other.Added...)
	return c
}

// Write is a change as the warehouse's log has it.
type Write struct {
	Change
	// Position is where its entry is in the warehouse's log, and Previous where the table's write before is, or 0.
	Position int64 `json:"-"`
	Previous int64 `json:"previous"`
	// Base is the version that the change was checked against, and LastOutsideRewrite is that version's.
	Base               int64     `json:"base"`
	LastOutsideRewrite int64     `json:"lastOutsideRewrite,omitempty"`
	Time               time.Time `json:"time"`
}

// After returns a change that has been acknowledged as it must be to follow others, by undoing those that have
// rewritten a file which it removes. Keeping both would double the rows.
func (c Change) After(others []Change, folder string) Change {
	// A file that an earlier write of ours has put back counts as removed only if it has been removed again.
	lastRemoval := map[string]int{}
	for i, other := range others {
		for _, f := range other.Removed {
			lastRemoval[f.Key()] = i + 1
		}
		for _, f := range other.Added {
			delete(lastRemoval, f.Key())
		}
	}
	for i, other := range others {
		if !slices.ContainsFunc(c.Removed, func(f *File) bool { return lastRemoval[f.Key()] == i+1 }) {
			continue
		}
		c = c.Undoing(other)
		if !other.Rearranges {
			slog.Warn("undoing a commit of another engine, which changed the same files at the same moment",
				"table", folder, "operation", other.Operation)
		}
	}
	return c
}
