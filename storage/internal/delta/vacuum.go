package delta

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file finds the files that a table no longer needs.

// retention returns how long removed files must stay: as the table says, or else as usual.
func (s *snapshot) retention(usual time.Duration) (time.Duration, error) {
	const name = "delta.deletedFileRetentionDuration"
	stated := s.metadata.property(name)
	if stated == "" {
		return usual, nil
	}
	span, err := types.Parse(types.Of(types.Interval), strings.TrimPrefix(strings.TrimSpace(stated), "interval"))
	if err != nil || span.Bits.Hi < 0 {
		return 0,
			sqlerr.New(sqlerr.InvalidParameterValue, `the table's %s is "%s", which is no length of time`, name, stated)
	}
	return time.Duration(min(span.Bits.Hi, math.MaxInt64/int64(time.Microsecond))) * time.Microsecond, nil
}

// usage tells until when each file was needed, by its name within the table's folder.
type usage struct {
	log   *tableLog
	until map[string]time.Time
	// links holds the names of the links in the folder.
	links []string
}

// note covers every name that a URI could mean. A path from elsewhere may lead here through a link or another
// mount, so a file is spared if such a path ends in its name.
func (u *usage) note(uri string, until time.Time) error {
	path, err := location(u.log.folder, uri)
	if err != nil {
		return err
	}
	name, inside := object.Inside(u.log.folder, path)
	u.extend(uri, until) // some writers do not escape
	if inside {
		u.extend(name, until)
	}
	isLinked := func(link string) bool { return name == link || strings.HasPrefix(name, link+"/") }
	if inside && !slices.ContainsFunc(u.links, isLinked) {
		return nil
	}
	resolved, err := u.log.store.Resolve(path)
	for _, rest := range []string{path, resolved} {
		for more := true; more; _, rest, more = strings.Cut(rest, "/") {
			u.extend(rest, until)
		}
	}
	return object.Failure("read", path, err)
}

func (u *usage) noteWithVector(uri string, v *deletionVector, until time.Time) error {
	if err := u.note(uri, until); err != nil || v == nil || v.Storage == "i" {
		return err
	}
	uri, err := v.uri()
	if err != nil {
		return err
	}
	return u.note(uri, until)
}

// extend ignores letter case, as some file systems do.
func (u *usage) extend(name string, until time.Time) {
	name = strings.ToLower(name)
	if known, ok := u.until[name]; !ok || until.After(known) {
		u.until[name] = until
	}
}

func (l *tableLog) usage(s *snapshot, files []object.Info) (*usage, error) {
	u := &usage{log: l, until: map[string]time.Time{}}
	for _, f := range files {
		if f.IsLink {
			name, _ := object.Inside(l.folder, f.Path)
			u.links = append(u.links, name)
		}
	}
	for _, t := range s.tombstones {
		if err := u.noteWithVector(t.Path, t.Deleted, time.UnixMilli(t.Removed)); err != nil {
			return nil, err
		}
	}
	for _, f := range s.files {
		if err := u.noteWithVector(f.URI, vectorOf(f), time.UnixMilli(never)); err != nil {
			return nil, err
		}
	}
	return u, nil
}

// Garbage includes the checkpoints that a later one had superseded by then.
func (l *tableLog) Garbage(
	_ context.Context, version tableformat.Snapshot, files []object.Info, now time.Time, retention time.Duration,
) (garbage tableformat.Garbage, err error) {
	s := own(version)
	retention, err = s.retention(retention)
	if err != nil {
		return garbage, err
	}
	u, err := l.usage(s, files)
	if err != nil {
		return garbage, err
	}
	var superseded []object.Info
	for _, f := range files {
		name, _ := object.Inside(l.folder, f.Path)
		until, committed := u.until[strings.ToLower(name)]
		switch {
		case cmp.Or(until, f.Modified).After(now.Add(-retention)), f.IsLink && !committed:
		case strings.HasPrefix(name, logFolder+"/") && wholeCheckpoint.MatchString(f.Name()):
			garbage.Files = append(garbage.Files, superseded...)
			superseded = []object.Info{f}
		case !isHidden(name):
			garbage.Files = append(garbage.Files, f)
			garbage.HasUncommitted = garbage.HasUncommitted || !committed
		}
	}
	return garbage, nil
}

var wholeCheckpoint = regexp.MustCompile(`^\d{20}\.checkpoint\.parquet$`)

// isHidden picks out what is not a table's data, such as a stream's state. What a killed writer has left is not hidden.
func isHidden(name string) bool {
	parts := strings.Split(name, "/")
	if object.IsUnfinished(name) {
		parts = parts[:len(parts)-1]
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		return strings.HasPrefix(part, ".") || (strings.HasPrefix(part, "_") && !strings.Contains(part, "="))
	})
}
