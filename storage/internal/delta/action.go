package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// action is one line of a commit, or one row of a checkpoint.
type action struct {
	Info     *commitInfo `json:"commitInfo,omitempty"`
	Protocol *protocol   `json:"protocol,omitempty"`
	Metadata *metadata   `json:"metaData,omitempty"`
	Add      *addition   `json:"add,omitempty"`
	Remove   *tombstone  `json:"remove,omitempty"`
	Progress *progress   `json:"txn,omitempty"`
	// Feed names a file of the change data feed.
	Feed *addition `json:"cdc,omitempty"`
	// Sidecar names a file that holds some of a checkpoint's actions.
	Sidecar *struct {
		Path string `json:"path"`
	} `json:"sidecar,omitempty"`
}

// addition makes a data file part of the table.
type addition struct {
	// Path is a URI, usually relative to the table's folder.
	Path       string          `json:"path"`
	Partition  dictionary      `json:"partitionValues"`
	Size       int64           `json:"size"`
	Modified   int64           `json:"modificationTime"`
	DataChange bool            `json:"dataChange"`
	Stats      string          `json:"stats,omitempty"`
	Tags       dictionary      `json:"tags,omitempty"`
	Deleted    *deletionVector `json:"deletionVector,omitempty"`
}

func additionOf(f *tableformat.File, dataChange bool) *addition {
	partition := f.Partition
	if partition == nil { // the protocol wants a map, even an empty one
		partition = dictionary{}
	}
	return &addition{f.URI, partition, f.Size, f.Modified, dataChange, f.Stats, f.Tags, vectorOf(f)}
}

func (a *addition) file() *tableformat.File {
	f := &tableformat.File{URI: a.Path, Partition: a.Partition, Size: a.Size, Modified: a.Modified, Tags: a.Tags}
	if json.Valid([]byte(a.Stats)) {
		f.Stats = a.Stats
	}
	f.Rows = countRows(f.Stats)
	if a.Deleted != nil {
		f.Deleted, _ = json.Marshal(a.Deleted) // every part of it has a form
		f.Variant = a.Deleted.id()
	}
	return f
}

type tombstone struct {
	Path       string          `json:"path"`
	Removed    int64           `json:"deletionTimestamp"`
	DataChange bool            `json:"dataChange"`
	Deleted    *deletionVector `json:"deletionVector,omitempty"`
}

func (t *tombstone) key() string {
	return (&tableformat.File{URI: t.Path, Variant: t.Deleted.id()}).Key()
}

// progress is how far a program has written. Checkpoints keep it, and so it makes writing again harmless.
type progress struct {
	App     string `json:"appId"`
	Version int64  `json:"version"`
	Updated *int64 `json:"lastUpdated,omitempty"`
}

// ownApp names the progress whose version is a position in the warehouse's log.
const ownApp = "zarrow-warehouse-log"

// never is the time of our own progress. A table may let other engines drop progress that is old,
// and without ours we would publish its whole history again.
var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

type commitInfo struct {
	Timestamp int64  `json:"timestamp"`
	Operation string `json:"operation"`
	Engine    string `json:"engineInfo"`
	Blind     bool   `json:"isBlindAppend"`
	Role      string `json:"userName,omitempty"`
	// InCommit, if set, is a time that rises from commit to commit.
	InCommit int64 `json:"inCommitTimestamp,omitempty"`
	// Own is absent from other engines' commits.
	Own *ownInfo `json:"zarrow,omitempty"`
}

// ownInfo says which write a commit publishes. Both positions are 0 in a commit of format 1.
type ownInfo struct {
	Position int64  `json:"position"`
	Previous int64  `json:"previous"`
	Owner    string `json:"owner,omitempty"`
}

// commit is the actions of one version.
type commit []action

func (c commit) info() commitInfo {
	for _, a := range c {
		if a.Info != nil {
			return *a.Info
		}
	}
	return commitInfo{}
}

// own is zero unless the commit publishes one of an owner's writes.
func (c commit) own(owner string) ownInfo {
	if own := c.info().Own; own != nil && own.Owner == owner {
		return *own
	}
	return ownInfo{}
}

func (c commit) encode() []byte {
	var data bytes.Buffer
	for _, a := range c {
		_ = json.NewEncoder(&data).Encode(a) // every part of it has a form
	}
	return data.Bytes()
}

// dictionary is a map whose values may be null.
type dictionary = map[string]*string

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string     `json:"provider"`
		Options  dictionary `json:"options"`
	} `json:"format"`
	Schema        string     `json:"schemaString"`
	Partitions    []string   `json:"partitionColumns"`
	Configuration dictionary `json:"configuration"`
	Created       int64      `json:"createdTime"`
}

func (m *metadata) property(name string) string {
	if value := m.Configuration[name]; value != nil {
		return strings.ToLower(*value)
	}
	return ""
}

func parseCommit(data []byte) (actions commit, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		// An engine may put anything in commitInfo, so what does not fit there is no fault.
		var a action
		err := decoder.Decode(&a)
		misfit, ok := errors.AsType[*json.UnmarshalTypeError](err)
		if ok && strings.HasPrefix(misfit.Field, "commitInfo") {
			err = nil
		}
		switch {
		case errors.Is(err, io.EOF) && actions != nil:
			return actions, nil
		case err != nil:
			return nil, fmt.Errorf("damaged commit: action %d: %w", len(actions)+1, err)
		}
		actions = append(actions, a)
	}
}
