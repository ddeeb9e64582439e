// Package cluster assembles the processes of a cluster: coordinators, which take clients and drive
// their queries, and workers, which run tasks. One process may be both.
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	system "github.com/pbnjay/memory"

	"github.com/zarrowdb/zarrow/cluster/internal/console"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage"
)

// Security is how the processes of a cluster know one another.
type Security = rpc.Security

// Resources is what a process may use for tasks.
type Resources struct {
	Cores   int
	Memory  int64
	Scratch string
	// Disk limits the files in Scratch. With 0 they may take most of what is free there.
	Disk int64
}

// DefaultResources returns all the cores, half of the memory that the process may use, and the temporary folder.
func DefaultResources() Resources {
	available := system.TotalMemory()
	limit, err := memlimit.FromCgroup()
	if err == nil {
		available = min(available, limit)
	}
	return Resources{Cores: runtime.GOMAXPROCS(0), Memory: int64(available / 2), Scratch: os.TempDir()}
}

// process is what coordinators and workers have in common: parts that are closed in the reverse of their order.
type process struct {
	// HTTP is where its routes are served, if anywhere.
	HTTP string

	network *rpc.Network
	files   *storage.Files
	memory  *memory.Pool // which all its workers count against
	workers []*worker.Worker
	closers []func()
}

func (p *process) init(security Security, r Resources) (err error) {
	p.memory = memory.NewPool(r.Memory)
	p.network, err = rpc.NewNetwork(security)
	if err != nil {
		return err
	}
	const descriptionShare, leastDescriptions = 16, 96 << 20
	cache := object.NewCache(p.memory, r.Scratch, cacheSpace(r))
	p.onClose(cache.Close)
	p.files = storage.NewFiles(object.NewStore(cache), max(r.Memory/descriptionShare, leastDescriptions))
	p.files.Cache = cache
	p.onClose(p.network.Close)
	return nil
}

// cacheSpace returns how much of the scratch disk the data cache may take, beside what spills may.
func cacheSpace(r Resources) int64 {
	const share, timesMemory = 20, 16
	space := r.Disk
	var disk syscall.Statfs_t
	if space == 0 && syscall.Statfs(r.Scratch, &disk) == nil {
		space = int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // its type differs between systems
	}
	return min(space/share, timesMemory*r.Memory)
}

func (p *process) onClose(closer func()) { p.closers = append(p.closers, closer) }

// Close stops everything that the process has started.
func (p *process) Close() {
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
	p.closers = nil
}

// background runs a loop until the process closes.
func (p *process) background(loop func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { loop(ctx) })
	p.onClose(func() {
		stop()
		running.Wait()
	})
}

// addWorker starts a worker. With an address, other processes can reach it there.
func (p *process) addWorker(r Resources, address string) (*worker.Worker, error) {
	if r.Cores < 1 || r.Memory < 1 {
		return nil, errors.New("--cores and --memory must be positive")
	}
	config := worker.Config{
		Cores: r.Cores, Memory: r.Memory, Disk: r.Disk, Process: p.memory, Scratch: r.Scratch, Files: p.files,
		Dial: p.network.Dial,
	}
	var server *rpc.Server
	if address != "" {
		var err error
		server, err = p.network.Listen(address)
		if err != nil {
			return nil, err
		}
		config.Address = server.Address
		defer p.onClose(server.Close) // registered last, so that it closes before the worker
	}
	w, err := worker.New(config)
	if err != nil {
		return nil, err
	}
	p.workers = append(p.workers, w)
	p.onClose(func() {
		if err := w.Close(); err != nil {
			slog.Warn("cannot remove the scratch folder", "cause", err)
		}
	})
	if server != nil {
		w.Serve(server)
		server.Start()
	}
	return w, nil
}

func (p *process) serveHTTP(address string, shown console.Process) error {
	if address == "" {
		return nil
	}
	shown.Workers, shown.Cache = p.workers, p.files.Cache
	server, err := console.Listen(address, shown)
	if err != nil {
		return err
	}
	p.HTTP = server.Address
	p.onClose(server.Close)
	return nil
}
