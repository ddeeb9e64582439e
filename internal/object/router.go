package object

import (
	"context"
	"strings"

	"gocloud.dev/blob"
)

// router passes each request to the store that holds its path.
type router struct{ buckets *buckets }

// NewStore returns a store for all paths. It reads the environment at its first request to a bucket. cache may be nil.
func NewStore(cache *Cache) Store {
	return router{&buckets{cache: cache, requests: newRequests(), clients: map[clientKey]*blob.Bucket{}}}
}

func (r router) at(path string) Store {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL && clouds[scheme] != nil {
		return r.buckets
	}
	return disk{}
}

func (r router) Stat(ctx context.Context, path string) (Info, error) {
	return r.at(path).Stat(ctx, path)
}

func (r router) List(ctx context.Context, folder string) ([]Info, error) {
	return r.at(folder).List(ctx, folder)
}

func (r router) ListAfter(ctx context.Context, folder, name string) ([]Info, error) {
	return r.at(folder).ListAfter(ctx, folder, name)
}

func (r router) Walk(ctx context.Context, folder string) ([]Info, error) {
	return r.at(folder).Walk(ctx, folder)
}

func (r router) StartWalk(ctx context.Context, folder string) ([]Info, func() ([]Info, error), error) {
	return r.at(folder).StartWalk(ctx, folder)
}

func (r router) Read(ctx context.Context, path string) ([]byte, string, error) {
	return r.at(path).Read(ctx, path)
}

func (r router) Open(ctx context.Context, file Info) (File, error) {
	return r.at(file.Path).Open(ctx, file)
}

func (r router) Create(ctx context.Context, path string) (Writer, error) {
	return r.at(path).Create(ctx, path)
}

func (r router) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return r.at(path).PutIfAbsent(ctx, path, data)
}

func (r router) Remove(ctx context.Context, path string) error {
	return r.at(path).Remove(ctx, path)
}

func (r router) Resolve(path string) (string, error) {
	return r.at(path).Resolve(path)
}
