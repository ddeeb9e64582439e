package object

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"
)

// cloud is what one kind of object store does in its own way.
type cloud interface {
	// open returns a client of a bucket. Without retries, a refusal is known to answer the only request.
	open(ctx context.Context, name string, retries bool) (*blob.Bucket, error)
	// version returns an object's version, from the As method of a listing's entry, its attributes or a reader.
	version(as func(any) bool) string
	// startAfter asks a listing to skip the keys up to one, if the store can.
	startAfter(as func(any) bool, key string)
	// status returns the HTTP status of an error, or 0, and whether the error says that the bucket does not exist.
	status(err error) (code int, noBucket bool)
}

// clouds holds them by the scheme of their paths.
var clouds = map[string]cloud{"s3": amazon{}, "gs": google{}, "az": azure{}}

// buckets is the store for the paths of all clouds.
type buckets struct {
	cache    *Cache
	requests *requests

	mu      sync.Mutex
	clients map[clientKey]*blob.Bucket
}

type clientKey struct {
	root    string
	retries bool
	keys    string
}

// attempts is how often a request is made before its failure counts.
const attempts = 5

// httpClient keeps enough connections for all the requests that may be in flight.
var httpClient = sync.OnceValue(func() *http.Client {
	transport, _ := http.DefaultTransport.(*http.Transport)
	transport = transport.Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 2*maxRequests, 2*maxRequests
	transport.ResponseHeaderTimeout, transport.DisableCompression = time.Minute, true
	return &http.Client{Transport: transport}
})

// key is an object's place.
type key struct {
	*blob.Bucket
	cloud
	// root is the path of the bucket.
	root, name string
}

func (b *buckets) locate(ctx context.Context, path string, retries bool) (k key, err error) {
	scheme, rest, _ := strings.Cut(path, "://")
	bucket, name, _ := strings.Cut(rest, "/")
	k = key{cloud: clouds[scheme], root: scheme + "://" + bucket, name: name}
	b.mu.Lock()
	defer b.mu.Unlock()
	client := clientKey{k.root, retries, KeysIn(ctx)}
	k.Bucket = b.clients[client]
	if k.Bucket != nil {
		return k, nil
	}
	const maxClients = 256 // Lent keys expire, and so keep changing.
	if len(b.clients) >= maxClients {
		maps.DeleteFunc(b.clients, func(c clientKey, _ *blob.Bucket) bool { return c.keys != "" })
	}
	// A client's credentials outlive the request that first needs them.
	k.Bucket, err = k.open(context.WithoutCancel(ctx), bucket, retries)
	if err == nil {
		b.clients[client] = k.Bucket
	}
	return k, err
}

// request runs a request for a path, and gives its error the meaning that a disk's would have.
func (b *buckets) request(ctx context.Context, path string, request func(key) error) error {
	k, err := b.locate(ctx, path, true)
	if err == nil {
		err = request(k)
	}
	return k.explain(ctx, path, err)
}

func (k key) explain(ctx context.Context, path string, err error) error {
	switch status, noBucket := k.status(err); {
	case err == nil, errors.Is(err, ErrChanged), errors.Is(err, fs.ErrNotExist):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case status == http.StatusNotFound && !noBucket:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return ErrChanged
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		refusal := fmt.Errorf("%w: %w", fs.ErrPermission, withoutQueries(err))
		return &fs.PathError{Op: "request", Path: path, Err: refusal}
	default:
		return &fs.PathError{Op: "request", Path: path, Err: withoutQueries(err)}
	}
}

var urlQuery = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)

// withoutQueries takes the queries out of the URLs in an error, since one may hold a signature.
func withoutQueries(err error) error { return errors.New(urlQuery.ReplaceAllString(err.Error(), "$1")) }

// Stat takes any prefix of objects for a folder. It asks for both at once.
func (b *buckets) Stat(ctx context.Context, path string) (info Info, err error) {
	var inner []Info
	var listErr error
	var listing sync.WaitGroup
	list := func() { inner, listErr = b.list(ctx, path, listOptions{limit: 1}) }
	likelyFolder := !strings.Contains(path[strings.LastIndexByte(path, '/'):], ".")
	if likelyFolder {
		listing.Go(list)
	}
	err = b.request(ctx, path, func(k key) error {
		if k.name == "" {
			return fs.ErrNotExist
		}
		found, err := k.Attributes(ctx, k.name)
		if err == nil {
			info = Info{Path: path, Size: found.Size, Version: k.version(found.As), Modified: found.ModTime}
		}
		return err
	})
	listing.Wait()
	// Some servers show a folder as an empty object.
	if !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size > 0) {
		return info, err
	}
	if !likelyFolder {
		list()
	}
	switch {
	case listErr != nil:
		return Info{}, listErr
	case len(inner) > 0:
		return Info{Path: path, IsFolder: true}, nil
	default:
		return info, err
	}
}

type listOptions struct {
	// after skips the names up to it, and limit, if positive, ends the listing early.
	after     string
	limit     int
	recursive bool
}

func (b *buckets) list(ctx context.Context, folder string, options listOptions) (infos []Info, err error) {
	const pageSize = 1000
	err = b.request(ctx, Join(folder, ""), func(k key) (err error) {
		asked := &blob.ListOptions{Prefix: k.name, Delimiter: "/"}
		if options.recursive {
			asked.Delimiter = ""
		}
		if options.after != "" {
			asked.BeforeList = func(as func(any) bool) error {
				k.startAfter(as, k.name+options.after)
				return nil
			}
		}
		size := pageSize
		if options.limit > 0 {
			size = options.limit + 1 // The first may be a marker of the folder itself.
		}
		for token := blob.FirstPageToken; err == nil && token != nil &&
			(options.limit == 0 || len(infos) < options.limit); {
			var page []*blob.ListObject
			page, token, err = k.ListPage(ctx, token, size, asked)
			for _, o := range page {
				name, isFolder := strings.CutSuffix(o.Key, "/")
				if o.Key > k.name+options.after && (!options.recursive || !isFolder) {
					version := k.version(o.As)
					infos = append(infos, Info{
						Path: Join(k.root, name), Size: o.Size, Version: version, Modified: o.ModTime,
						IsFolder: isFolder,
					})
				}
			}
		}
		return err
	})
	slices.SortFunc(infos, byPath)
	return infos, err
}

func byPath(a, b Info) int { return strings.Compare(a.Path, b.Path) }

func (b *buckets) List(ctx context.Context, folder string) ([]Info, error) {
	return b.list(ctx, folder, listOptions{})
}

func (b *buckets) ListAfter(ctx context.Context, folder, name string) ([]Info, error) {
	return b.list(ctx, folder, listOptions{after: name})
}

func (b *buckets) Walk(ctx context.Context, folder string) ([]Info, error) {
	first, all, err := b.StartWalk(ctx, folder)
	if all == nil {
		return first, err
	}
	return all()
}

func (b *buckets) StartWalk(ctx context.Context, folder string) ([]Info, func() ([]Info, error), error) {
	const small = 999
	first, err := b.list(ctx, folder, listOptions{recursive: true, limit: small})
	if err != nil || len(first) < small {
		return first, nil, err
	}
	return first, func() ([]Info, error) { return b.finishWalk(ctx, folder, first) }, nil
}

// finishWalk lists the folders within one side by side, since the pages of one listing must come in turn.
func (b *buckets) finishWalk(ctx context.Context, folder string, first []Info) ([]Info, error) {
	last, _ := Inside(folder, first[len(first)-1].Path)
	if !strings.Contains(last, "/") {
		rest, err := b.list(ctx, folder, listOptions{recursive: true, after: last})
		return append(first, rest...), err
	}
	entries, err := b.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	parts := make([][]Info, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests / 4)
	for i, entry := range entries {
		parts[i] = entries[i : i+1]
		if entry.IsFolder {
			group.Go(func() (err error) {
				parts[i], err = b.list(ctx, entry.Path, listOptions{recursive: true})
				return err
			})
		}
	}
	err = group.Wait()
	return slices.SortedFunc(slices.Values(slices.Concat(parts...)), byPath), err
}

// get reads a range of an object, or with a negative length the rest. The library retries a request that fails,
// and this a body that breaks off.
func (b *buckets) get(
	ctx context.Context, path string, from, length int64, consume func(io.Reader, string) error,
) error {
	const patience = 2 * time.Minute
	return b.request(ctx, path, func(k key) (err error) {
		for range attempts {
			attempt, stop := context.WithTimeoutCause(ctx, patience, errors.New("the server has stalled"))
			countersOf(ctx).countRequest()
			var body *blob.Reader
			body, err = k.NewRangeReader(attempt, k.name, from, length, nil)
			if err != nil {
				stop()
				return err
			}
			err = errors.Join(consume(body, k.version(body.As)), body.Close())
			stop()
			if err == nil || errors.Is(err, ErrChanged) {
				break
			}
		}
		return err
	})
}

func (b *buckets) Read(ctx context.Context, path string) (data []byte, version string, err error) {
	err = b.get(ctx, path, 0, -1, func(body io.Reader, found string) (err error) {
		version = found
		data, err = io.ReadAll(body)
		return err
	})
	return data, version, err
}

const contentType = "application/octet-stream"

func (b *buckets) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	k, err := b.locate(ctx, path, false)
	if err != nil {
		return Refusal{err}
	}
	// With a buffer larger than the data, it is one request.
	options := &blob.WriterOptions{
		ContentType: contentType, IfNotExist: true, BufferSize: max(len(data)+1, leastPartBytes),
	}
	err = k.WriteAll(ctx, k.name, data, options)
	if err == nil {
		return nil
	}
	status, noBucket := k.status(err)
	err = withoutQueries(err)
	if noBucket || status == http.StatusUnauthorized || status == http.StatusForbidden ||
		status == http.StatusNotImplemented {
		return Refusal{err}
	}
	return err
}

func (b *buckets) Remove(ctx context.Context, path string) error {
	err := b.request(ctx, path, func(k key) error { return k.Delete(ctx, k.name) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (*buckets) Resolve(path string) (string, error) { return path, nil }

// A large file is sent in equal parts, as some stores demand. S3 takes none smaller than leastPartBytes.
const leastPartBytes, partBytes = 5 << 20, 16 << 20

type bucketWriter struct {
	out     *blob.Writer
	abort   context.CancelFunc
	explain func(error) error
}

func (b *buckets) Create(ctx context.Context, path string) (Writer, error) {
	w := new(bucketWriter)
	return w, b.request(ctx, path, func(k key) (err error) {
		w.explain = func(err error) error { return k.explain(ctx, path, err) }
		var writing context.Context
		writing, w.abort = context.WithCancel(ctx)
		options := &blob.WriterOptions{ContentType: contentType, BufferSize: partBytes, MaxConcurrency: 1}
		w.out, err = k.NewWriter(writing, k.name, options)
		if err != nil {
			w.abort()
		}
		return err
	})
}

func (w *bucketWriter) Write(data []byte) (int, error) {
	n, err := w.out.Write(data)
	return n, w.explain(err)
}

func (w *bucketWriter) Commit() error {
	defer w.abort()
	out := w.out
	w.out = nil
	return w.explain(out.Close())
}

func (w *bucketWriter) Abort() {
	w.abort()
	if w.out != nil {
		_ = w.out.Close() // It only reports that it was cancelled.
		w.out = nil
	}
}
