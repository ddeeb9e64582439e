package worker

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// scratch is a worker's own folder for blocks and spills. The worker holds a lock on it, which
// the system drops when the process dies; so a folder that can be locked belongs to nobody.
type scratch struct {
	path string
	lock *os.File
}

const scratchPrefix = "zarrow-scratch-"

func newScratch(parent string) (*scratch, error) {
	s, err := claim(parent)
	if err != nil {
		return nil, fmt.Errorf("--scratch: %w", err)
	}
	return s, nil
}

func claim(parent string) (*scratch, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	sweep(parent)
	for {
		path, err := os.MkdirTemp(parent, scratchPrefix)
		if err != nil {
			return nil, err
		}
		s, err := lock(path)
		// Another worker's sweep may have found the folder in the moment before it was locked.
		if !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.EWOULDBLOCK) {
			return s, err
		}
	}
}

func lock(path string) (*scratch, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return &scratch{path: path, lock: folder}, nil
}

// sweep does what it can: a folder may be another user's.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) {
			if dead, err := lock(filepath.Join(parent, entry.Name())); err == nil {
				_ = dead.remove()
			}
		}
	}
}

func (s *scratch) remove() error { return errors.Join(os.RemoveAll(s.path), s.lock.Close()) }

// room returns how much of the disk's free space the folder may take.
func (s *scratch) room() (int64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(s.path, &disk)
	return int64(disk.Bavail) / 10 * 9 * int64(disk.Bsize), err //nolint:unconvert // its type differs between systems
}
