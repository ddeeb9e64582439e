package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrowdb/zarrow/internal/cache"
	"github.com/zarrowdb/zarrow/internal/object"
)

// Config says where a log is. With no Folder it keeps only the latest statements, in memory.
type Config struct {
	Store     object.Store
	Folder    string
	Retention time.Duration
}

const (
	flushEvery = time.Second
	sweepEvery = 10 * time.Minute
	// patience bounds the wait for the store when a process starts and ends.
	patience = 3 * time.Second

	// maxUnsaved is how many bytes of statements wait in memory. Past it the oldest are dropped.
	maxUnsaved = 32 << 20
	// maxStored is how many bytes of segments the folder may hold. Past it the oldest are removed early.
	maxStored = 1 << 30
	maxCached = 16 << 20

	// So many segments of one level are merged into one of the next, unless they hold more than maxMerged bytes.
	mergeFanIn = 32
	maxMerged  = 16 << 20
)

// Log is one coordinator's handle on the history. It is safe for concurrent use. Recording a statement never waits
// for the store and never fails.
type Log struct {
	config Config
	// decoded holds segments' statements, without their details, by the segments' paths.
	decoded *cache.Cache[string, []*Statement]
	stop    context.CancelFunc
	writing sync.WaitGroup

	mu  sync.Mutex
	ids idSource
	// unsaved is only ever appended to or cut at its front, so a reader may keep a slice of it.
	unsaved      []*Statement
	unsavedBytes int64
	// passed counts the statements that have left unsaved.
	passed int

	// The rest belongs to the goroutine that writes.
	compressor *zstd.Encoder
	own        []ownSegment
	// merged holds the segments that the last flush has merged. They stay until the next, lest a listing that is
	// under way miss both them and their successor.
	merged    []ownSegment
	isFailing bool
	swept     time.Time
}

// ownSegment is a small segment that this process has written and will merge with others.
type ownSegment struct {
	path  string
	level int
	bytes int64
}

// Open returns a log, which its owner must Close.
func Open(config Config) *Log {
	ctx, stop := context.WithCancel(context.Background())
	l := &Log{config: config, decoded: cache.New[string, []*Statement](maxCached), stop: stop}
	if config.Folder == "" {
		l.ids = idSource{next: 1, end: math.MaxInt64}
		return l
	}
	l.ids.salt = rand.Int64()
	l.compressor, _ = zstd.NewWriter(nil, // The options are valid.
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10))
	opening, giveUp := context.WithTimeout(ctx, patience)
	defer giveUp()
	l.report(l.refillIDs(opening))
	l.writing.Go(func() { l.keepWriting(ctx) })
	return l
}

// Close saves what has been recorded.
func (l *Log) Close() {
	l.stop()
	l.writing.Wait()
}

// Append records a statement that has ended.
func (l *Log) Append(s *Statement) {
	size := s.Size()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsaved = append(l.unsaved, s)
	l.unsavedBytes += size
	for l.unsavedBytes > maxUnsaved && len(l.unsaved) > 1 {
		l.pass(1)
	}
}

// pass drops the first n unsaved statements. It needs the lock.
func (l *Log) pass(n int) {
	for _, s := range l.unsaved[:n] {
		l.unsavedBytes -= s.Size()
	}
	l.unsaved = l.unsaved[n:]
	l.passed += n
	if len(l.unsaved) == 0 {
		l.unsaved = nil
	}
}

func (l *Log) keepWriting(ctx context.Context) {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
			err := errors.Join(l.refillIDs(ctx), l.flush(ctx), l.sweep(ctx))
			if ctx.Err() == nil {
				l.report(err)
			}
		case <-ctx.Done():
		}
	}
	last, giveUp := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer giveUp()
	l.report(l.flush(last))
}

// report logs a failure once, and not every second.
func (l *Log) report(err error) {
	if err != nil && !l.isFailing {
		slog.Warn("cannot save the history of statements; the latest are kept in memory", "cause", err)
	}
	l.isFailing = err != nil
}

func (l *Log) flush(ctx context.Context) error {
	for _, s := range l.merged {
		_ = l.config.Store.Remove(ctx, s.path) // One that stays is read twice, counted once, and swept in time.
	}
	l.merged = nil
	l.mu.Lock()
	statements, passed := l.unsaved, l.passed
	l.mu.Unlock()
	if len(statements) == 0 {
		return nil
	}
	if err := l.write(ctx, statements, 0); err != nil {
		return err
	}
	l.mu.Lock()
	l.pass(max(passed+len(statements)-l.passed, 0))
	l.mu.Unlock()
	return l.merge(ctx)
}

func (l *Log) write(ctx context.Context, statements []*Statement, level int) error {
	data, err := encodeSegment(l.compressor, statements)
	if err != nil {
		return err
	}
	written := ownSegment{path: object.Join(l.config.Folder, spanOf(statements).name()), level: level}
	if err := object.Put(ctx, l.config.Store, written.path, data); err != nil {
		return err
	}
	for _, s := range statements {
		written.bytes += s.Size()
	}
	if written.bytes <= maxMerged/mergeFanIn {
		l.own = append(l.own, written)
	}
	return nil
}

// merge keeps a quiet server from leaving a file for every second.
func (l *Log) merge(ctx context.Context) error {
	for len(l.own) >= mergeFanIn {
		rest := len(l.own) - mergeFanIn
		small := slices.Clone(l.own[rest:])
		if small[0].level != small[mergeFanIn-1].level {
			return nil
		}
		l.own = l.own[:rest]
		var statements []*Statement
		for _, s := range small {
			more, err := l.read(ctx, s.path, true)
			if err != nil && !object.IsAbsent(err) {
				return err
			}
			statements = append(statements, more...)
		}
		if statements == nil {
			return nil
		}
		if err := l.write(ctx, statements, small[0].level+1); err != nil {
			return err
		}
		name := object.Join(l.config.Folder, spanOf(statements).name())
		l.merged = append(l.merged, slices.DeleteFunc(small, func(s ownSegment) bool { return s.path == name })...)
	}
	return nil
}

// sweep removes the segments whose statements have all expired, and the oldest of a folder that is too large.
func (l *Log) sweep(ctx context.Context) error {
	if time.Since(l.swept) < sweepEvery {
		return nil
	}
	l.swept = time.Now()
	segments, err := l.list(ctx)
	var stored int64
	for _, s := range segments {
		stored += s.Size
		if stored > maxStored || time.Since(s.LastStart.Add(s.Longest)) > l.config.Retention {
			err = cmp.Or(err, l.config.Store.Remove(ctx, s.Path))
		}
	}
	return err
}
