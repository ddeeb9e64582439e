// Package iceberg reads Apache Iceberg tables of formats 1 to 3 and writes format 2, as the Iceberg Table Spec has
// them.
package iceberg

import (
	"cmp"
	"context"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/zarrowdb/zarrow/internal/cache"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/gate"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Format implements tableformat.Format and tableformat.Loader. It keeps the manifests that it has read, which never
// change.
type Format struct {
	lists     *cache.Cache[string, []manifestFile]
	manifests *cache.Cache[string, []*entry]

	mu sync.Mutex
	// turns holds a gate for each table of a REST catalog that has been written to, by its UUID.
	turns map[string]*gate.Gate
}

func (f *Format) turnOf(table string) *gate.Gate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turns[table] == nil {
		f.turns[table] = gate.New()
	}
	return f.turns[table]
}

// New returns a format that keeps at most so many bytes.
func New(bytes int64) *Format {
	const listsShare = 8
	return &Format{
		lists: cache.New[string, []manifestFile](bytes / listsShare), manifests: cache.New[string, []*entry](bytes),
		turns: map[string]*gate.Gate{},
	}
}

const logFolder = "metadata"

func (*Format) Name() string      { return "iceberg" }
func (*Format) Title() string     { return "Iceberg" }
func (*Format) LogFolder() string { return logFolder }

var metadataName = regexp.MustCompile(`^(?:v?(\d+)[-.])?.*metadata\.json(?:\.gz)?$`)

func (*Format) IsLog(name string) bool {
	return metadataName.MatchString(name) && name != "metadata.json"
}

func (f *Format) Load(
	ctx context.Context, place tableformat.Place, at tableformat.Travel,
) (tableformat.Version, error) {
	path := place.Folder
	if !f.IsLog(object.Info{Path: path}.Name()) {
		found, err := f.list(ctx, place)
		switch {
		case err != nil || found == nil:
			return nil, object.Failure("read", object.Join(path, logFolder), cmp.Or(err, fs.ErrNotExist))
		case len(found) > 1 && found[0].number == found[1].number:
			return nil, errForked(found[0], found[1])
		}
		path = found[0].path
	}
	return f.read(ctx, place, path, at)
}

// read reads one metadata file.
func (f *Format) read(
	ctx context.Context, place tableformat.Place, path string, at tableformat.Travel,
) (*version, error) {
	v := &version{format: f, files: place.Files, guard: place.Guard, path: path}
	if folder, isUsual := strings.CutSuffix(path[:strings.LastIndexByte(path, '/')], "/"+logFolder); isUsual {
		v.folder = folder
	}
	data, err := v.read(ctx, path)
	if err == nil {
		err = v.parse(data, at)
	}
	return v, object.Failure("read", path, err)
}

func (f *Format) Open(place tableformat.Place) tableformat.Log {
	return &tableLog{pointer: &folderPointer{format: f, place: place}, owner: place.Owner, gate: gate.New()}
}

func (*Format) Empty() tableformat.Snapshot { return &state{version: new(version), number: -1} }
