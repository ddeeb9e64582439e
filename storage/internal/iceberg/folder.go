package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file keeps the pointer of a table that has no catalog: its metadata files are numbered, and the next number
// is claimed by a conditional write.
//
// Most engines put a random id in those names, so their writes cannot collide with ours. If one of them has written
// after a version that we had already followed, its file counts, and our writes are published again after it.

// ownID stands in our names where other engines have a random one.
const ownID = "7a617272-6f77-4000-8000-000000000000"

// outsideKey is the property that names the last metadata file that another engine wrote.
const outsideKey = "zarrow.outside"

type metadataFile struct {
	path, name string
	number     int64
}

func metadataFileAt(path string) metadataFile {
	f := metadataFile{path: path, name: object.Info{Path: path}.Name()}
	if parts := metadataName.FindStringSubmatch(f.name); parts != nil {
		f.number, _ = strconv.ParseInt(parts[1], 10, 64)
	}
	return f
}

// isShared reports whether a name has no random part, as in Hadoop's scheme, so that any writer could claim it.
func (f metadataFile) isShared() bool { return strings.HasPrefix(f.name, "v") }

func (f metadataFile) isOwn() bool { return strings.Contains(f.name, ownID) }

// list returns a folder's metadata files, the highest number first.
func (f *Format) list(ctx context.Context, place tableformat.Place) (found []metadataFile, err error) {
	folder := object.Join(place.Folder, logFolder)
	if err := place.Guard(folder); err != nil {
		return nil, err
	}
	entries, err := place.Files.Store.List(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, object.Failure("read", folder, err)
	}
	for _, e := range entries {
		if f.IsLog(e.Name()) {
			found = append(found, metadataFileAt(e.Path))
		}
	}
	slices.SortStableFunc(found, func(a, b metadataFile) int { return cmp.Compare(b.number, a.number) })
	return found, nil
}

func errForked(a, b metadataFile) error {
	const message = `only its catalog knows whether the Iceberg table is "%s" or "%s"`
	return sqlerr.New(sqlerr.AmbiguousAlias, message, a.path, b.path).WithHint("Give read_iceberg the one file.")
}

func stateOf(v *version) *state {
	file := metadataFileAt(v.path)
	s := &state{version: v, number: file.number, outside: file.number}
	if file.isOwn() {
		s.outside = metadataFileAt(v.Properties[outsideKey]).number
	}
	return s
}

type folderPointer struct {
	format *Format
	place  tableformat.Place
	known  atomic.Pointer[version]
}

func (p *folderPointer) read(ctx context.Context, file metadataFile) (*version, error) {
	if known := p.known.Load(); known != nil && known.path == file.path {
		return known, nil
	}
	v, err := p.format.read(ctx, p.place, file.path, tableformat.Travel{})
	if err == nil {
		p.known.Store(v)
	}
	return v, err
}

func (p *folderPointer) current(ctx context.Context) (*state, error) {
	found, err := p.format.list(ctx, p.place)
	if found == nil {
		v := &version{format: p.format, files: p.place.Files, guard: p.place.Guard, folder: p.place.Folder}
		return &state{version: v, number: -1}, err
	}
	v, err := p.read(ctx, found[0])
	others := slices.DeleteFunc(slices.Clone(found), metadataFile.isOwn)
	switch {
	case err != nil || len(others) == 0:
	case len(others) > 1 && others[0].number == others[1].number:
		err = errForked(others[0], others[1])
	case found[0].isOwn() && v.Properties[outsideKey] != others[0].name:
		v, err = p.read(ctx, others[0])
	}
	if err != nil {
		return nil, err
	}
	s := stateOf(v)
	s.number = found[0].number
	return s, nil
}

func (p *folderPointer) swap(ctx context.Context, base *state, u *update) (*state, error) {
	hint := fmt.Sprintf("%05d-%s", base.number+1, ownID)
	name := hint + ".metadata.json"
	switch before := metadataFileAt(base.path); {
	case base.path == "" || before.isOwn():
	case before.isShared():
		hint = fmt.Sprint(base.number + 1)
		name = "v" + hint + ".metadata.json"
	default:
		u.properties[outsideKey] = before.name
	}
	next, err := base.after(u)
	if err != nil {
		return nil, err
	}
	store, folder := p.place.Files.Store, object.Join(p.place.Folder, logFolder)
	next.path = object.Join(folder, name)
	if err := cmp.Or(p.place.Guard(next.path), ctx.Err()); err != nil {
		return nil, err
	}
	if err := object.Claim(ctx, store, next.path, next.text); errors.Is(err, fs.ErrExist) {
		return nil, tableformat.ErrBehind
	} else if err != nil {
		return nil, err
	}
	p.known.Store(next)
	if err := object.Put(ctx, store, object.Join(folder, "version-hint.text"), []byte(hint)); err != nil {
		slog.Warn("cannot tell other engines of a table's newest metadata", "table", p.place.Folder, "cause", err)
	}
	return stateOf(next), nil
}
