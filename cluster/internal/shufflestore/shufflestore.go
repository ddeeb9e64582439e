// Package shufflestore is a driver's keeper of the shuffle store. Workers write the objects and read them. This names
// them, removes them, and finds those that dead drivers have left.
//
// Each query that saves anything has a folder. While the query runs, its driver rewrites a lease file there. A folder
// that has stopped changing is an orphan: its outputs are offered for reuse, and after the retention time it is
// removed. Removing a folder wrongly only makes its query compute more.
package shufflestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/object"
)

// Config describes a store.
type Config struct {
	Root    string
	Objects object.Store
	// Retention is how long an orphan is kept, counted from when this process first saw it as it is.
	Retention time.Duration
	// App is the driver's application.
	App uint64
	// Describe reads what an object holds.
	Describe func(context.Context, object.Info) (*exchange.Status, exchange.Label, error)
	// IsAlive reports whether an application is known to be running, and Offer takes the labels of orphaned outputs.
	// They are called without the keeper's lock.
	IsAlive func(app uint64) bool
	Offer   func([]exchange.Label)
}

// Keeper is safe for concurrent use.
type Keeper struct {
	Config
	// woken asks for a sweep.
	woken chan struct{}

	mu sync.Mutex
	// used holds the folders that each running query has written to or taken outputs from.
	used map[exchange.QueryID]map[string]bool
	// finished holds the folders that queries have used and no longer need.
	finished map[string]bool
	orphans  map[exchange.Label]orphan

	// Only sweeps use these, and one runs at a time.
	seen       map[string]*folderState
	lastLeased time.Time
}

type orphan struct {
	folder string
	status *exchange.Status
}

// folderState is what sweeps have seen of another application's folder.
type folderState struct {
	// contents changes whenever a file does, and last did so at since.
	contents  string
	since     time.Time
	described map[string]bool
}

const (
	// The underscore hides a folder from engines that read a table around it.
	folderFormat = "_query-%016x-%d"
	leaseName    = "lease"
	outputSuffix = ".shuffle"
	// requestsAtOnce bounds what a sweep asks of an object store.
	requestsAtOnce = 32
)

// New returns a keeper, which does nothing until Sweep or Run is called.
func New(config Config) *Keeper {
	return &Keeper{
		Config:   config,
		woken:    make(chan struct{}, 1),
		used:     map[exchange.QueryID]map[string]bool{},
		finished: map[string]bool{},
		orphans:  map[exchange.Label]orphan{},
		seen:     map[string]*folderState{},
	}
}

func (k *Keeper) folderOf(query exchange.QueryID) string {
	return object.Join(k.Root, fmt.Sprintf(folderFormat, query.App, query.Query))
}

// use needs the lock.
func (k *Keeper) use(query exchange.QueryID, folder string) {
	if k.used[query] == nil {
		k.used[query] = map[string]bool{}
	}
	k.used[query][folder] = true
}

// PathFor returns where an output is to be saved. It stays there until Release.
func (k *Keeper) PathFor(id exchange.OutputID) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	folder := k.folderOf(id.QueryID)
	k.use(id.QueryID, folder)
	return object.Join(folder, fmt.Sprintf("%d-%d-%d%s", id.Stage, id.Task, id.Attempt, outputSuffix))
}

// Take gives an orphaned output to a query, under id. It stays in the store until Release.
func (k *Keeper) Take(label exchange.Label, id exchange.OutputID) (*exchange.Status, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	found, ok := k.orphans[label]
	if !ok {
		return nil, exchange.ErrEvicted
	}
	k.use(id.QueryID, found.folder)
	status := *found.status
	status.ID = id
	return &status, nil
}

// Release has the objects of a query removed. Call it again if a save ends afterwards.
func (k *Keeper) Release(query exchange.QueryID) {
	k.mu.Lock()
	maps.Copy(k.finished, k.used[query])
	delete(k.used, query)
	k.mu.Unlock()
	k.Wake()
}

// Wake has Run sweep soon.
func (k *Keeper) Wake() {
	select {
	case k.woken <- struct{}{}:
	default:
	}
}

// Run sweeps now and then until ctx ends, and then once more, to remove what the last queries have left.
func (k *Keeper) Run(ctx context.Context) {
	const longestPause, lastChance = 5 * time.Second, 3 * time.Second
	ticker := time.NewTicker(min(longestPause, k.leaseEvery()))
	defer ticker.Stop()
	isFailing := false
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
		case <-k.woken:
		case <-ctx.Done():
		}
		err := k.Sweep(ctx)
		if err != nil && !isFailing && ctx.Err() == nil {
			slog.Warn("cannot tidy the shuffle store", "cause", err)
		}
		isFailing = err != nil
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer stop()
	_ = k.Sweep(ctx) // Another driver removes whatever this leaves.
}

func (k *Keeper) leaseEvery() time.Duration { return k.Retention / 5 }

// Sweep renews leases, removes the folders that nobody needs, and offers the outputs of orphans.
func (k *Keeper) Sweep(ctx context.Context) error {
	leaseErr := k.renewLeases(ctx)
	entries, err := k.Objects.List(ctx, k.Root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return object.Failure("list", k.Root, err)
	}
	present := map[string]bool{}
	failures := []error{leaseErr}
	for _, entry := range entries {
		var owner exchange.QueryID
		_, err := fmt.Sscanf(entry.Name(), folderFormat, &owner.App, &owner.Query)
		if err == nil && entry.IsFolder && entry.Name() == fmt.Sprintf(folderFormat, owner.App, owner.Query) {
			present[k.folderOf(owner)] = true
			failures = append(failures, k.sweepFolder(ctx, owner))
		}
	}
	maps.DeleteFunc(k.seen, func(folder string, _ *folderState) bool { return !present[folder] })
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.finished, func(folder string, _ bool) bool { return !present[folder] })
	maps.DeleteFunc(k.orphans, func(_ exchange.Label, o orphan) bool { return !present[o.folder] })
	return errors.Join(failures...)
}

func (k *Keeper) renewLeases(ctx context.Context) (err error) {
	if time.Since(k.lastLeased) < k.leaseEvery() {
		return nil
	}
	k.lastLeased = time.Now()
	folders := map[string]bool{}
	k.mu.Lock()
	for _, used := range k.used {
		maps.Copy(folders, used)
	}
	k.mu.Unlock()
	for folder := range folders {
		path := object.Join(folder, leaseName)
		failure := object.Put(ctx, k.Objects, path, []byte(k.lastLeased.Format(time.RFC3339Nano)))
		err = errors.Join(err, object.Failure("write", path, failure))
	}
	return err
}

// isUsed needs the lock.
func (k *Keeper) isUsed(folder string) bool {
	for _, folders := range k.used {
		if folders[folder] {
			return true
		}
	}
	return false
}

func (k *Keeper) sweepFolder(ctx context.Context, owner exchange.QueryID) error {
	folder := k.folderOf(owner)
	k.mu.Lock()
	isUsed, isFinished := k.isUsed(folder), k.finished[folder]
	k.mu.Unlock()
	if isUsed {
		return nil
	}
	files, err := k.Objects.Walk(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return object.Failure("list", folder, err)
	}
	switch {
	case isFinished || owner.App == k.App:
		return k.remove(ctx, folder, files)
	case k.IsAlive(owner.App):
		delete(k.seen, folder)
		return nil
	case time.Since(k.observe(folder, files).since) > k.Retention:
		return k.remove(ctx, folder, files)
	default:
		k.offer(ctx, folder, files)
		return nil
	}
}

// observe goes by this process's clock alone, so that the store's need not agree with it.
func (k *Keeper) observe(folder string, files []object.Info) *folderState {
	var contents strings.Builder
	for _, file := range files {
		fmt.Fprintln(&contents, file.Name(), file.Version)
	}
	if k.seen[folder] == nil {
		k.seen[folder] = &folderState{described: map[string]bool{}, since: time.Now()}
	}
	state := k.seen[folder]
	if state.contents != contents.String() {
		state.contents, state.since = contents.String(), time.Now()
	}
	return state
}

// offer reads the objects that it has not read yet. One that cannot be read is only not offered.
func (k *Keeper) offer(ctx context.Context, folder string, files []object.Info) {
	described := k.seen[folder].described
	files = slices.DeleteFunc(files, func(file object.Info) bool {
		return described[file.Path] || !strings.HasSuffix(file.Path, outputSuffix)
	})
	var labels []exchange.Label
	var reads errgroup.Group
	reads.SetLimit(requestsAtOnce)
	for _, file := range files {
		reads.Go(func() error {
			status, label, err := k.Describe(ctx, file)
			k.mu.Lock()
			defer k.mu.Unlock()
			described[file.Path] = ctx.Err() == nil
			if err == nil && label.Fingerprint != "" {
				k.orphans[label] = orphan{folder: folder, status: status}
				labels = append(labels, label)
			}
			return nil
		})
	}
	_ = reads.Wait() // None of them fails.
	k.Offer(labels)
}

func (k *Keeper) remove(ctx context.Context, folder string, files []object.Info) error {
	k.mu.Lock()
	isUsed := k.isUsed(folder)
	if !isUsed {
		maps.DeleteFunc(k.orphans, func(_ exchange.Label, o orphan) bool { return o.folder == folder })
	}
	k.mu.Unlock()
	if isUsed {
		return nil
	}
	var removals errgroup.Group
	removals.SetLimit(requestsAtOnce)
	for _, file := range files {
		removals.Go(func() error { return object.Failure("remove", file.Path, k.Objects.Remove(ctx, file.Path)) })
	}
	err := removals.Wait()
	if object.IsLocal(folder) {
		_ = k.Objects.Remove(ctx, folder) // If a late save is in it, the next sweep removes both.
	}
	return err
}
