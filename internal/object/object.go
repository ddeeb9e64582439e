// Package object reads and writes files, on disk or in an object store. A path is absolute, or starts with s3://, gs://
// or az://.
package object

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Info describes a file or folder.
type Info struct {
	Path string
	Size int64
	// Version changes with the contents. It is empty if it is not known, and see Immutable.
	Version  string
	Modified time.Time
	IsFolder bool
	IsLink   bool
}

// Name returns the last part of the path.
func (i Info) Name() string { return path.Base(i.Path) }

// File is one version of a file, open for reading. Its ReadAt is safe for concurrent use.
type File interface {
	io.ReaderAt
	// Prefetch announces reads, so that a store with a long round trip can make them at once.
	Prefetch(spans []Span) error
	// Arrival returns nil if those reads would not wait, and otherwise a wait until they would not.
	Arrival() (wait func())
	// Close returns ErrChanged if what was read cannot be trusted.
	Close() error
}

// Span is the bytes of a file from From up to To.
type Span struct{ From, To int64 }

// Writer makes a file, which appears whole and durable or not at all.
type Writer interface {
	io.Writer
	// Commit replaces any file at the path.
	Commit() error
	// Abort does nothing after Commit.
	Abort()
}

// ErrChanged reports a file that is no longer the version that was asked for.
var ErrChanged = errors.New("it changed while the query was reading it")

// IsAbsent reports whether an error says that nothing is at a path, also because a part of the path is a file.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Store is a place for files. What is absent is reported as fs.ErrNotExist.
type Store interface {
	Stat(ctx context.Context, path string) (Info, error)
	// List returns what a folder holds, in name order.
	List(ctx context.Context, folder string) ([]Info, error)
	// ListAfter is List for the names that sort after one.
	ListAfter(ctx context.Context, folder, name string) ([]Info, error)
	// Walk returns the files at any depth in a folder. Links are not followed into folders.
	Walk(ctx context.Context, folder string) ([]Info, error)
	// StartWalk returns as many of Walk's first files as one request gives. If there may be more, it returns too
	// a way to get them all.
	StartWalk(ctx context.Context, folder string) (first []Info, all func() ([]Info, error), err error)
	// Read returns a whole file, and its version.
	Read(ctx context.Context, path string) (data []byte, version string, err error)
	Open(ctx context.Context, file Info) (File, error)
	Create(ctx context.Context, path string) (Writer, error)
	// PutIfAbsent tries once to make a file, and fails if there is one. Unless its error is a Refusal,
	// the file may have been made all the same. Claim finds out.
	PutIfAbsent(ctx context.Context, path string, data []byte) error
	// Remove removes a file, or a folder that is empty. One that is absent is no error.
	Remove(ctx context.Context, path string) error
	// Resolve returns the path with the links followed, as far as it exists.
	Resolve(path string) (string, error)
}

// Immutable is the version of an object that a table's log lists, and that so never changes. Its size and a time that
// the log has tell it from one of the same name in a table that has been made anew.
func Immutable(size, stamp int64) string {
	return "=" + strconv.FormatInt(size, 36) + "." + strconv.FormatInt(stamp, 36)
}

// IsCheckable reports whether a version is one that the store has given.
func IsCheckable(version string) bool { return version != "" && version[0] != '=' }

// IsAbs reports whether a path means the same from any working directory.
func IsAbs(path string) bool { return strings.Contains(path, "://") || filepath.IsAbs(path) }

// Abs returns a path in the form that stores take.
func Abs(name string) (string, error) {
	name = strings.TrimPrefix(name, "file://")
	switch scheme, rest, isURL := strings.Cut(name, "://"); {
	case strings.Contains(name, "\x00"):
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "a path cannot hold a zero byte")
	case !isURL:
		return filepath.Abs(name)
	case scheme == "s3a", scheme == "s3n":
		return Abs("s3://" + rest)
	case scheme == "abfs", scheme == "abfss", scheme == "wasb", scheme == "wasbs": // Hadoop writes container@account.
		host, key, _ := strings.Cut(rest, "/")
		container, _, _ := strings.Cut(host, "@")
		return Abs("az://" + container + "/" + key)
	case clouds[scheme] != nil:
		return scheme + "://" + path.Clean("/" + rest)[1:], nil
	default:
		return "", sqlerr.Unsupported("the URL scheme %s://", scheme)
	}
}

// Join returns the path of something in a folder.
func Join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// Inside returns a path relative to a folder, and whether it is that folder or lies within it.
func Inside(folder, path string) (string, bool) {
	if path == folder {
		return "", true
	}
	return strings.CutPrefix(path, Join(folder, ""))
}

// Put makes or replaces a small file.
func Put(ctx context.Context, store Store, path string, data []byte) error {
	w, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// Failure names the file in an error from reading or writing it, as verb says.
func Failure(verb, path string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	known, isKnown := errors.AsType[*sqlerr.Error](err)
	failure := sqlerr.New(sqlerr.DataCorrupted, "%v", err)
	switch system, isSystem := errors.AsType[*fs.PathError](err); {
	case isKnown:
		failure = known
	case errors.Is(err, ErrChanged):
		failure = sqlerr.New(sqlerr.SerializationFailure, "%v", ErrChanged).WithHint("Run the query again.")
	case errors.Is(err, fs.ErrNotExist):
		failure = sqlerr.New(sqlerr.UndefinedFile, "no such file or folder")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		failure = sqlerr.New(sqlerr.DiskFull, "the disk is full")
	case isSystem:
		failure = sqlerr.New(sqlerr.IOError, "%v", system.Err)
	case verb != "read":
		failure.Code = sqlerr.IOError
	}
	return sqlerr.In(failure, `cannot %s "%s"`, verb, path)
}

// RemoveAll removes files, and then the folders within root that this has left empty.
func RemoveAll(ctx context.Context, store Store, root string, files []Info) error {
	for _, f := range files {
		if err := store.Remove(ctx, f.Path); err != nil {
			return Failure("remove", f.Path, err)
		}
		// Only a disk has folders apart from the files in them.
		for folder := path.Dir(f.Path); IsLocal(root) && len(folder) > len(root); folder = path.Dir(folder) {
			if store.Remove(ctx, folder) != nil {
				break
			}
		}
	}
	return nil
}

// IsLocal reports whether an absolute path is on a disk.
func IsLocal(path string) bool { return filepath.IsAbs(path) }

// Guard refuses a path that may not be read or written.
type Guard func(path string) error

// AllowAll is the Guard that refuses nothing.
func AllowAll(string) error { return nil }

// ResolvesInto reports whether a path lies in a folder once the links in both are followed.
func ResolvesInto(store Store, folder, path string) bool {
	realFolder, folderErr := store.Resolve(folder)
	realPath, pathErr := store.Resolve(path)
	_, inside := Inside(realFolder, realPath)
	return inside && folderErr == nil && pathErr == nil
}

// InMemory makes a File of bytes at hand.
func InMemory(data []byte) File { return memoryFile{bytes.NewReader(data)} }

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Prefetch([]Span) error { return nil }
func (memoryFile) Arrival() func()       { return nil }
func (memoryFile) Close() error          { return nil }
