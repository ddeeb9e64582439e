package history

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
)

// A coordinator numbers its statements from a block of ids that is its own, because it has made the block's file.
const (
	idsFolder = "ids"
	blockSize = 100_000
)

// idSource is guarded by the log's lock.
type idSource struct {
	// The ids from next up to end are free. spare, unless it is 0, is the first of the block that comes after them.
	next, end, spare int64
	// lastTimed is the last id that was taken from the clock, and salt sets this process's apart from others'.
	lastTimed, salt int64
}

// take never waits for the store. Without a block it makes an id of the time, which is larger than any block's.
func (s *idSource) take() int64 {
	const saltBits = 8
	if s.next == s.end && s.spare != 0 {
		s.next, s.end, s.spare = s.spare, s.spare+blockSize, 0
	}
	if s.next < s.end {
		s.next++
		return s.next - 1
	}
	s.lastTimed = max(s.lastTimed+1, time.Now().UnixMicro())
	return s.lastTimed<<saltBits | s.salt%(1<<saltBits)
}

func (s *idSource) needsBlock() bool { return s.spare == 0 && s.end-s.next < blockSize*3/4 }

// NextID returns a number that no other statement of the warehouse has had.
func (l *Log) NextID() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ids.take()
}

func (l *Log) refillIDs(ctx context.Context) error {
	l.mu.Lock()
	needsBlock := l.ids.needsBlock()
	l.mu.Unlock()
	if !needsBlock {
		return nil
	}
	block, err := l.claimBlock(ctx)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ids.spare = block*blockSize + 1
	return nil
}

// claimBlock takes the block after the last one that has been taken.
func (l *Log) claimBlock(ctx context.Context) (block int64, err error) {
	const keptFor = 24 * time.Hour // No rival takes so long from its listing to its claim.
	folder := object.Join(l.config.Folder, idsFolder)
	taken, err := l.config.Store.List(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, file := range taken {
		number, err := strconv.ParseInt(file.Name(), 10, 64)
		if err == nil {
			block = max(block, number+1)
		}
	}
	for {
		path := object.Join(folder, fmt.Sprintf("%012d", block))
		err = object.Claim(ctx, l.config.Store, path, []byte(rand.Text()))
		if !errors.Is(err, fs.ErrExist) {
			break
		}
		block++
	}
	for _, file := range taken {
		if err == nil && time.Since(file.Modified) > keptFor {
			_ = l.config.Store.Remove(ctx, file.Path) // The next claim tries again.
		}
	}
	return block, err
}
