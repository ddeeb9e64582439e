package driver

import (
	"context"
	"errors"

	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage"
)

// RemoteWorkers are a driver's workers in other processes, as planning uses them.
type RemoteWorkers struct{ driver *Driver }

// RemoteWorkers returns those that the driver has at any time.
func (d *Driver) RemoteWorkers() RemoteWorkers { return RemoteWorkers{d} }

// Count returns how many can take tasks now.
func (w RemoteWorkers) Count() int {
	if w.driver.config.Dial == nil {
		return 0
	}
	w.driver.mu.Lock()
	defer w.driver.mu.Unlock()
	workers, _ := w.driver.scheduler.Capacity()
	return workers
}

// ReadFooter asks the worker at which a scan of the file would begin. It gives up if that worker is lost.
func (w RemoteWorkers) ReadFooter(ctx context.Context, file object.Info) ([]storage.Excerpt, error) {
	d := w.driver
	d.mu.Lock()
	home := d.links[d.scheduler.HomeOf(file.Path)]
	d.mu.Unlock()
	if home == nil {
		return nil, errors.New("there is no worker")
	}
	conn, err := d.config.Dial(home.worker)
	if err != nil {
		return nil, err
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer home.onEnd(giveUp)()
	return worker.ReadFooter(ctx, conn, file)
}
