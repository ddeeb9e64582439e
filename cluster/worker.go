package cluster

import (
	"context"
	"errors"

	"github.com/zarrowdb/zarrow/cluster/internal/console"
	"github.com/zarrowdb/zarrow/cluster/internal/master"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
)

// WorkerConfig describes a worker process.
type WorkerConfig struct {
	Resources
	Security Security
	// Join lists coordinators' RPC addresses, and RPC is the worker's own.
	Join      []string
	RPC, HTTP string
}

// Worker is a worker process.
type Worker struct {
	process
	worker *worker.Worker
}

// StartWorker starts a worker, which registers as soon as one of the coordinators is master.
func StartWorker(config WorkerConfig) (*Worker, error) {
	w := new(Worker)
	if err := w.start(config); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Worker) start(config WorkerConfig) (err error) {
	if len(config.Join) == 0 || config.RPC == "" {
		return errors.New("a worker needs --join and --rpc")
	}
	if err := w.init(config.Security, config.Resources); err != nil {
		return err
	}
	for _, address := range config.Join {
		if err := w.network.Check(address); err != nil {
			return err
		}
	}
	w.worker, err = w.addWorker(config.Resources, config.RPC)
	if err != nil {
		return err
	}
	if err := w.serveHTTP(config.HTTP, console.Process{Ready: w.ready}); err != nil {
		return err
	}
	w.background(func(ctx context.Context) {
		master.KeepWorker(ctx, w.worker.Draining, w.network, config.Join, w.worker.State)
	})
	return nil
}

func (w *Worker) ready() error {
	if w.worker.Draining.Err() != nil {
		return errors.New("draining")
	}
	return nil
}

// Address returns where other processes reach the worker.
func (w *Worker) Address() string { return w.worker.Node.Address() }

// Drain takes no more tasks, and waits until those running are done and its blocks are with other workers, or ctx ends.
func (w *Worker) Drain(ctx context.Context) error { return w.worker.Drain(ctx) }
