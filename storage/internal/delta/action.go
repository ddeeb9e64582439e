// Package delta reads and writes the transaction logs of Delta Lake tables, as the Delta Transaction Log Protocol has them.
package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// action is one line of a commit, or one row of a checkpoint.
type action struct {
	Info     *commitInfo `json:"commitInfo,omitempty"`
	Protocol *protocol   `json:"protocol,omitempty"`
	Metadata *metadata   `json:"metaData,omitempty"`
	Add      *File       `json:"add,omitempty"`
	Remove   *tombstone  `json:"remove,omitempty"`
	Progress *progress   `json:"txn,omitempty"`
}

// File is a data file of a table.
type File struct {
	// Path is a URI, usually relative to the table's folder.
	Path       string     `json:"path"`
	Partition  dictionary `json:"partitionValues"`
	Size       int64      `json:"size"`
	Modified   int64      `json:"modificationTime"`
	DataChange bool       `json:"dataChange"`
	Stats      string     `json:"stats,omitempty"`
}

// dictionary is a map whose values may be null.
type dictionary = map[string]*string

type tombstone struct {
	Path       string `json:"path"`
	Removed    int64  `json:"deletionTimestamp"`
	DataChange bool   `json:"dataChange"`
}

// progress is how far another engine's stream has written. It is only passed on.
type progress struct {
	App     string `json:"appId"`
	Version int64  `json:"version"`
}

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

type commitInfo struct {
	Timestamp int64  `json:"timestamp"`
	Operation string `json:"operation"`
	Engine    string `json:"engineInfo"`
	// Own is absent from other engines' commits.
	Own *ownInfo `json:"zarrow,omitempty"`
}

type ownInfo struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Swept says that files which were older and not yet committed may be gone.
	Swept time.Time `json:"swept,omitzero"`
}

func (c *commitInfo) time() time.Time {
	if c.Own != nil {
		return c.Own.Time
	}
	return time.UnixMilli(c.Timestamp)
}

func parseCommit(data []byte) (actions []action, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		// An engine may put anything in commitInfo, so what does not fit there is no fault.
		var a action
		err := decoder.Decode(&a)
		if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(misfit.Field, "commitInfo") {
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

// Location returns the path of a file of the table in folder.
func Location(folder, uri string) (string, error) {
	path, err := url.PathUnescape(uri)
	if err != nil {
		return "", sqlerr.New(sqlerr.DataCorrupted, `the Delta log has a file "%s", which is no URI`, uri)
	}
	if strings.HasPrefix(uri, "file:/") {
		path = strings.TrimPrefix(path, "file:")
	}
	if !object.IsAbs(path) {
		path = object.Join(folder, path)
	}
	return object.Abs(path)
}

// Rows returns the number of rows that the file's statistics state, or -1.
func (f *File) Rows() int64 {
	value, _ := jsonb.Member(validOr(f.Stats, "{}"), "numRecords")
	rows, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return -1
	}
	return rows
}

func validOr(text, substitute string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	return substitute
}
