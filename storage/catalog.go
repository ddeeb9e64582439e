package storage

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// Places is where tables are.
type Places struct {
	Data      []string
	Warehouse string
	// Confined forbids reading or writing anywhere else.
	Confined bool
}

// Catalog is the tables in some data folders and a warehouse. It is safe for concurrent use.
type Catalog struct {
	Places
	files *Files
	log   *catalog.Log

	mu          sync.Mutex
	tableLogs   map[string]*delta.Log // by folder
	checkpoints sync.WaitGroup
}

// NewCatalog checks that the data folders can be listed, and that the warehouse, if it exists, can be read.
func NewCatalog(ctx context.Context, places Places, files *Files) (c *Catalog, err error) {
	c = &Catalog{Places: Places{Confined: places.Confined}, files: files, tableLogs: map[string]*delta.Log{}}
	for _, folder := range places.Data {
		path, err := object.Abs(folder) // workers have other working directories
		if err == nil {
			_, err = object.At(path).List(ctx, path)
		}
		if err != nil {
			return nil, fmt.Errorf("data folder: %w", err)
		}
		if !slices.Contains(c.Data, path) {
			c.Data = append(c.Data, path)
		}
	}
	if c.Warehouse, err = object.Abs(places.Warehouse); err == nil {
		c.log = catalog.NewLog(c.Warehouse)
		_, err = c.log.Latest(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("warehouse: %w", err)
	}
	return c, nil
}

// Close waits for the checkpoints that are being written.
func (c *Catalog) Close() { c.checkpoints.Wait() }

func (c *Catalog) roots() []string { return append(slices.Clip(c.Data), c.Warehouse) }

// resolvesInto reports whether a path lies in a folder once the links in both are followed.
func resolvesInto(folder, path string) bool {
	realFolder, folderErr := object.At(folder).Resolve(folder)
	realPath, pathErr := object.At(path).Resolve(path)
	_, inside := object.Inside(realFolder, realPath)
	return inside && folderErr == nil && pathErr == nil
}

// guard refuses a path that leads out of the data folders and the warehouse, if the catalog is confined.
func (c *Catalog) guard(path string) error {
	if !c.Confined || slices.ContainsFunc(c.roots(), func(root string) bool { return resolvesInto(root, path) }) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" leads out of the data folders and the warehouse`, path)
}

func (c *Catalog) tableLog(folder string) *delta.Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tableLogs[folder] == nil {
		c.tableLogs[folder] = delta.NewLog(folder, c.guard)
	}
	return c.tableLogs[folder]
}

func (c *Catalog) forgetLog(folder string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tableLogs, folder)
}

// checkpoint does not keep the commit that asks for it waiting.
func (c *Catalog) checkpoint(ctx context.Context, folder string) {
	c.checkpoints.Go(func() {
		if err := c.tableLog(folder).Checkpoint(ctx); err != nil {
			slog.Warn("cannot write a checkpoint", "table", folder, "cause", err)
		}
	})
}
