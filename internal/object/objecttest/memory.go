// Package objecttest has stores for tests: one in memory, and one that adds faults to another.
package objecttest

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
)

// Memory is a store that behaves as a bucket does: a folder is any prefix of its files.
type Memory struct {
	// Now dates its files.
	Now func() time.Time

	mu       sync.Mutex
	files    map[string]file
	versions int
}

type file struct {
	info object.Info
	data []byte
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{Now: time.Now, files: map[string]file{}} }

func (m *Memory) get(path string) (file, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f, ok := m.files[path]
	if !ok {
		return f, fs.ErrNotExist
	}
	return f, nil
}

func (m *Memory) put(path string, data []byte, replace bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, exists := m.files[path]; exists && !replace {
		return errors.New("precondition failed")
	}
	m.versions++
	info := object.Info{Path: path, Size: int64(len(data)), Version: strconv.Itoa(m.versions), Modified: m.Now()}
	m.files[path] = file{info, data}
	return nil
}

func (m *Memory) Stat(ctx context.Context, path string) (object.Info, error) {
	f, err := m.get(path)
	if err == nil {
		return f.info, nil
	}
	if inner, _ := m.Walk(ctx, path); len(inner) > 0 {
		return object.Info{Path: path, IsFolder: true}, nil
	}
	return f.info, err
}

func (m *Memory) Walk(_ context.Context, folder string) (infos []object.Info, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	prefix := object.Join(folder, "")
	for path, f := range m.files {
		if strings.HasPrefix(path, prefix) {
			infos = append(infos, f.info)
		}
	}
	slices.SortFunc(infos, func(a, b object.Info) int { return strings.Compare(a.Path, b.Path) })
	return infos, nil
}

func (m *Memory) List(ctx context.Context, folder string) ([]object.Info, error) {
	return m.ListAfter(ctx, folder, "")
}

func (m *Memory) ListAfter(ctx context.Context, folder, after string) (infos []object.Info, _ error) {
	all, _ := m.Walk(ctx, folder)
	for _, info := range all {
		inner, _ := object.Inside(folder, info.Path)
		name, _, isDeeper := strings.Cut(inner, "/")
		if isDeeper {
			info = object.Info{Path: object.Join(folder, name), IsFolder: true}
		}
		if name > after {
			infos = append(infos, info)
		}
	}
	return slices.Compact(infos), nil
}

func (m *Memory) Read(_ context.Context, path string) ([]byte, string, error) {
	f, err := m.get(path)
	return f.data, f.info.Version, err
}

func (m *Memory) Open(_ context.Context, info object.Info) (object.File, error) {
	f, err := m.get(info.Path)
	if err == nil && object.IsCheckable(info.Version) && info.Version != f.info.Version {
		err = object.ErrChanged
	}
	return object.InMemory(f.data), err
}

func (m *Memory) Create(_ context.Context, path string) (object.Writer, error) {
	return &writer{commit: func(data []byte) error { return m.put(path, data, true) }}, nil
}

func (m *Memory) PutIfAbsent(_ context.Context, path string, data []byte) error {
	return m.put(path, data, false)
}

func (m *Memory) Remove(_ context.Context, path string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, path)
	return nil
}

func (*Memory) Resolve(path string) (string, error) { return path, nil }

// writer passes on a whole file when it is committed.
type writer struct {
	bytes.Buffer
	commit func(data []byte) error
}

func (w *writer) Commit() error { return w.commit(w.Bytes()) }
func (*writer) Abort()          {}

// StartWalk has short pages, so that a test needs few files to fill one.
func (m *Memory) StartWalk(ctx context.Context, folder string) ([]object.Info, func() ([]object.Info, error), error) {
	const page = 20
	files, err := m.Walk(ctx, folder)
	if len(files) < page {
		return files, nil, err
	}
	return files[:page], func() ([]object.Info, error) { return files, nil }, nil
}
