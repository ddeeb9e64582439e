package block

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// scratchFile counts against the store's disk budget. It exists from its first write.
type scratchFile struct {
	store *Store
	file  *os.File
	size  int64
	disk  *memory.Reservation
	// unlinked is the open file, once it has no name any more.
	unlinked *atomic.Pointer[os.File]
}

func (s *Store) newFile(quota Quota) scratchFile {
	return scratchFile{
		store: s, disk: s.disk.Under(quota.Disk).Reserve("scratch files"), unlinked: new(atomic.Pointer[os.File]),
	}
}

func (f *scratchFile) write(data []byte) (err error) {
	if !f.disk.TryGrow(int64(len(data))) {
		whose, hint := "worker's", "Raise --scratch-limit or --memory, or add workers."
		if f.disk.Limit() < f.store.disk.Limit() {
			whose, hint = "role's", "Close its cursors, or raise its max_scratch_percent or --scratch-limit."
		}
		const message = "shuffle and spill files would pass the %s limit of %s"
		return sqlerr.New(sqlerr.DiskFull, message, whose, memory.Size(f.disk.Limit())).WithHint("%s", hint)
	}
	if f.file == nil {
		f.file, err = os.CreateTemp(f.store.folder, "*.arrows")
		if err != nil {
			return diskError(err)
		}
	}
	_, err = f.file.WriteAt(data, f.size)
	for errors.Is(err, syscall.ENOSPC) && f.store.EvictFile() {
		_, err = f.file.WriteAt(data, f.size)
	}
	if err != nil {
		return diskError(err)
	}
	f.size += int64(len(data))
	return nil
}

// readAt opens the file each time, so that a worker with many outputs holds no descriptor for them.
func (f *scratchFile) readAt(data []byte, offset int64) error {
	if file := f.unlinked.Load(); file != nil {
		_, err := file.ReadAt(data, offset)
		return err
	}
	file, err := os.Open(f.file.Name())
	if err != nil {
		return err
	}
	_, err = file.ReadAt(data, offset)
	return errors.Join(err, file.Close())
}

// unlink keeps the file's bytes without its name, so that they vanish with the process however that ends.
func (f *scratchFile) unlink() error {
	if f.file == nil || f.unlinked.Load() != nil {
		return nil
	}
	file, err := os.Open(f.file.Name())
	if err != nil {
		return err
	}
	f.unlinked.Store(file)
	return os.Remove(file.Name())
}

func (f *scratchFile) remove() {
	f.disk.Release()
	if file := f.unlinked.Load(); file != nil {
		_ = file.Close() // It was only read.
	} else if f.file != nil {
		_ = f.file.Close() // it may be closed already
		if err := os.Remove(f.file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("cannot remove a scratch file", "error", err)
		}
	}
}

// DiskError is a fault of one worker's scratch disk, which another worker need not have.
type DiskError struct{ Cause *sqlerr.Error }

func (e DiskError) Error() string { return e.Cause.Error() }
func (e DiskError) Unwrap() error { return e.Cause }

func diskError(err error) error {
	code := sqlerr.IOError
	if errors.Is(err, syscall.ENOSPC) {
		code = sqlerr.DiskFull
	}
	return DiskError{sqlerr.New(code, "cannot use the scratch folder: %v", err)}
}
