package delta

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Snapshot is one version of a table. It does not change.
type Snapshot struct {
	Version int64
	Fields  []tabular.Field
	// Files are in the order in which they were added.
	Files []*File

	time          time.Time
	protocol      *protocol
	metadata      *metadata
	tombstones    []*tombstone
	progress      []*progress
	foreignColumn string
}

// replay applies commits. Its snapshots share their lists, so that one more file costs the same however many there are.
type replay struct {
	Snapshot
	places map[string]int // of Files, by path
	// holed is set while Files is no snapshot's, and may have gaps.
	holed  bool
	schema *metadata // the one that Fields came from
}

func newReplay() *replay { return &replay{Snapshot: Snapshot{Version: -1}, places: map[string]int{}} }

// identity is the same for every way to escape a path.
func identity(uri string) string {
	path, _ := url.PathUnescape(uri)
	return cmp.Or(path, uri)
}

func (r *replay) apply(a action) {
	if a.Info != nil {
		r.time = a.Info.time()
	}
	r.protocol, r.metadata = cmp.Or(a.Protocol, r.protocol), cmp.Or(a.Metadata, r.metadata)
	if a.Remove != nil {
		r.forget(a.Remove.Path)
		r.tombstones = append(r.tombstones, a.Remove)
	}
	if a.Add != nil {
		r.forget(a.Add.Path)
		r.places[identity(a.Add.Path)], r.Files = len(r.Files), append(r.Files, a.Add)
	}
	if a.Progress != nil {
		r.progress = append(r.progress, a.Progress)
	}
}

func (r *replay) forget(path string) {
	place, known := r.places[identity(path)]
	if !known {
		return
	}
	if !r.holed {
		r.Files, r.holed = slices.Clone(r.Files), true
	}
	r.Files[place] = nil
	delete(r.places, identity(path))
}

func (r *replay) snapshot() (*Snapshot, error) {
	if r.protocol == nil || r.metadata == nil {
		return nil, errors.New("damaged Delta log: it has no protocol or no schema")
	}
	if r.holed {
		r.Files, r.holed = slices.DeleteFunc(r.Files, func(f *File) bool { return f == nil }), false
		for place, f := range r.Files {
			r.places[identity(f.Path)] = place
		}
	}
	if r.schema != r.metadata {
		if err := r.readSchema(); err != nil {
			return nil, err
		}
		r.schema = r.metadata
	}
	s := r.Snapshot
	s.Files = slices.Clip(s.Files)
	return &s, s.checkReadable()
}
