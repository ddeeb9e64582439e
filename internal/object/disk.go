package object

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/uuid"
)

type disk struct{}

func describe(path string, info fs.FileInfo) Info {
	version := strconv.FormatInt(info.Size(), 10) + "@" + strconv.FormatInt(info.ModTime().UnixNano(), 10) + "#" +
		changeStamp(info)
	return Info{Path: path, Size: info.Size(), Version: version, Modified: info.ModTime(), IsFolder: info.IsDir()}
}

var errSpecial = errors.New("it is neither a file nor a folder")

func (disk) Stat(_ context.Context, path string) (Info, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return Info{}, fs.ErrNotExist
	case err != nil:
		return Info{}, err
	case !info.IsDir() && !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: errSpecial}
	}
	return describe(path, info), nil
}

// List leaves sizes and versions to Stat, so that finding one name in a large folder is cheap.
func (disk) List(_ context.Context, folder string) ([]Info, error) {
	entries, err := os.ReadDir(folder)
	infos := make([]Info, len(entries))
	for i, entry := range entries {
		infos[i] = Info{
			Path: Join(folder, entry.Name()), IsFolder: entry.IsDir(), IsLink: entry.Type()&fs.ModeSymlink != 0,
		}
	}
	return infos, err
}

func (d disk) ListAfter(ctx context.Context, folder, name string) ([]Info, error) {
	infos, err := d.List(ctx, folder)
	return slices.DeleteFunc(infos, func(info Info) bool { return info.Name() <= name }), err
}

func (d disk) Walk(ctx context.Context, folder string) (files []Info, err error) {
	entries, err := d.List(ctx, folder)
	files = make([]Info, 0, len(entries))
	for i := 0; err == nil && i < len(entries); i++ {
		entry := entries[i]
		if entry.IsFolder {
			var inner []Info
			inner, err = d.Walk(ctx, entry.Path)
			if errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
			files = append(files, inner...)
		} else if info, err := d.Stat(ctx, entry.Path); !errors.Is(err, fs.ErrNotExist) || entry.IsLink {
			info.Path, info.IsLink = entry.Path, entry.IsLink // whoever opens a bad one learns the cause
			files = append(files, info)
		}
	}
	return files, cmp.Or(err, ctx.Err())
}

func (disk) Read(_ context.Context, path string) ([]byte, string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not make it wait
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return nil, "", err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, describe(path, info).Version, err
}

type diskFile struct {
	*os.File
	version string
}

func (disk) Open(_ context.Context, info Info) (File, error) {
	file, err := os.OpenFile(info.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	f := diskFile{file, info.Version}
	if err := f.check(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func (f diskFile) check() error {
	info, err := f.Stat()
	if err == nil && f.version != "" && portable(describe("", info).Version) != portable(f.version) {
		return ErrChanged
	}
	return err
}

func (diskFile) Prefetch([]Span) error { return nil }

func (diskFile) Arrival() func() { return nil }

func (f diskFile) Close() error { return errors.Join(f.check(), f.File.Close()) }

// diskWriter writes under a hidden name, which no reader takes for data.
type diskWriter struct {
	*os.File
	path string
}

func (disk) Create(_ context.Context, path string) (Writer, error) { return create(path) }

func create(path string) (*diskWriter, error) {
	folder := filepath.Dir(path)
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(
		filepath.Join(folder, "."+uuid.NewString()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666,
	)
	return &diskWriter{file, path}, err
}

// makeFolder is os.MkdirAll, made durable.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(folder))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (w *diskWriter) Commit() error {
	if err := errors.Join(w.Sync(), w.Close()); err != nil {
		return err
	}
	if err := os.Rename(w.Name(), w.path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(w.path))
}

func (w *diskWriter) Abort() {
	_ = w.Close()
	_ = os.Remove(w.Name())
}

func (disk) PutIfAbsent(_ context.Context, path string, data []byte) error {
	w, err := create(path)
	if err != nil {
		return Refusal{err}
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return Refusal{err}
	}
	if err := errors.Join(w.Sync(), w.Close()); err != nil {
		return Refusal{err}
	}
	switch err := os.Link(w.Name(), path); {
	case err == nil:
		return syncFolder(filepath.Dir(path))
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, fs.ErrPermission):
		return Refusal{err}
	default: // A network file system can report a failure for a link that it has made.
		return err
	}
}

func (disk) Remove(_ context.Context, path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d disk) Resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return resolved, err
	}
	folder, err := d.Resolve(filepath.Dir(path))
	return filepath.Join(folder, filepath.Base(path)), err
}

// portable leaves out the part of a version that tells a file from one rewritten with its old size and time, since a
// worker's copy of the file differs in that.
func portable(version string) string {
	version, _, _ = strings.Cut(version, "#")
	return version
}

var unfinishedName = regexp.MustCompile(`(^|/)\.[0-9a-f-]{36}\.tmp$`)

// IsUnfinished reports whether a file is one that a Writer has started and not committed.
func IsUnfinished(path string) bool { return unfinishedName.MatchString(path) }

func (d disk) StartWalk(ctx context.Context, folder string) ([]Info, func() ([]Info, error), error) {
	files, err := d.Walk(ctx, folder)
	return files, nil, err
}
