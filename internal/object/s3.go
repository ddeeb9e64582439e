package object

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// bucket is the store for paths in S3.
type bucket struct {
	// A conditional write has a client that never retries, so that a refusal is known to answer the only request.
	client, clientWithoutRetries func() (*minio.Client, error)
}

func newBucket() *bucket {
	return &bucket{
		client:               sync.OnceValues(func() (*minio.Client, error) { return newS3Client(s3Attempts) }),
		clientWithoutRetries: sync.OnceValues(func() (*minio.Client, error) { return newS3Client(1) }),
	}
}

const (
	s3Attempts    = 5
	s3Concurrency = 8
)

func variable(names ...string) string {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	return ""
}

func newS3Client(attempts int) (*minio.Client, error) {
	endpoint, err := url.Parse(cmp.Or(variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("AWS_ENDPOINT_URL must be a URL such as http://127.0.0.1:8333")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 8 * s3Concurrency
	providers := []credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials)}
	if !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{Client: &http.Client{Timeout: 2 * time.Second}})
	}
	return minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: secure, Transport: transport,
		Region: variable("AWS_REGION", "AWS_DEFAULT_REGION"), MaxRetries: attempts,
	})
}

// key is an object's place.
type key struct {
	*minio.Client
	bucket, name string
}

// request runs a request for a path, and gives its error the meaning that a disk's would have.
func (b *bucket) request(path string, request func(key) error) error {
	client, err := b.client()
	if err == nil {
		bucket, name, _ := strings.Cut(strings.TrimPrefix(path, s3Scheme), "/")
		err = request(key{client, bucket, name})
	}
	switch response := minio.ToErrorResponse(err); {
	case err == nil:
		return nil
	case response.StatusCode == http.StatusNotFound && response.Code != minio.NoSuchBucket:
		return fs.ErrNotExist
	case response.StatusCode == http.StatusPreconditionFailed, response.StatusCode == http.StatusConflict:
		return ErrChanged
	default:
		return &fs.PathError{Op: "request", Path: path, Err: err}
	}
}

func (k key) describe(o minio.ObjectInfo) Info {
	name, isFolder := strings.CutSuffix(o.Key, "/")
	return Info{Path: s3Scheme + k.bucket + "/" + name, Size: o.Size, Version: o.ETag, Modified: o.LastModified, IsFolder: isFolder}
}

// Stat takes any prefix of objects for a folder.
func (b *bucket) Stat(ctx context.Context, path string) (info Info, err error) {
	err = b.request(path, func(k key) error {
		if k.name == "" {
			return minio.ErrorResponse{StatusCode: http.StatusNotFound}
		}
		o, err := k.StatObject(ctx, k.bucket, k.name, minio.StatObjectOptions{})
		info = k.describe(o)
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size > 0) { // some servers show a folder as an empty object
		return info, err
	}
	switch inner, listErr := b.list(ctx, path, minio.ListObjectsOptions{MaxKeys: 1}); {
	case listErr != nil:
		return Info{}, listErr
	case len(inner) > 0:
		return Info{Path: path, IsFolder: true}, nil
	default:
		return info, err
	}
}

func (b *bucket) list(ctx context.Context, folder string, options minio.ListObjectsOptions) (infos []Info, err error) {
	prefix := Join(folder, "")
	err = b.request(prefix, func(k key) error {
		options.Prefix = k.name
		if options.StartAfter != "" {
			options.StartAfter = k.name + options.StartAfter
		}
		for o := range k.ListObjectsIter(ctx, k.bucket, options) {
			if o.Err != nil {
				return o.Err
			}
			if info := k.describe(o); o.Key != k.name && (!options.Recursive || !info.IsFolder) {
				if infos = append(infos, info); len(infos) == options.MaxKeys {
					break
				}
			}
		}
		return ctx.Err() // the listing just stops when cancelled
	})
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
	return infos, err
}

func (b *bucket) List(ctx context.Context, folder string) ([]Info, error) {
	return b.list(ctx, folder, minio.ListObjectsOptions{})
}

func (b *bucket) ListAfter(ctx context.Context, folder, name string) ([]Info, error) {
	return b.list(ctx, folder, minio.ListObjectsOptions{StartAfter: name})
}
func (b *bucket) Walk(ctx context.Context, folder string) ([]Info, error) {
	return b.list(ctx, folder, minio.ListObjectsOptions{Recursive: true})
}

// get fetches an object or a range of it. The library retries a request that fails, and this a body that breaks off.
func (b *bucket) get(ctx context.Context, path string, options minio.GetObjectOptions, consume func(io.Reader, minio.ObjectInfo) error) error {
	const patience = 2 * time.Minute
	return b.request(path, func(k key) (err error) {
		for range s3Attempts {
			attempt, stop := context.WithTimeoutCause(ctx, patience, errors.New("the server has stalled"))
			var body io.ReadCloser
			var info minio.ObjectInfo
			if body, info, _, err = (minio.Core{Client: k.Client}).GetObject(attempt, k.bucket, k.name, options); err != nil {
				stop()
				return err
			}
			err = errors.Join(consume(body, info), body.Close())
			if stop(); err == nil {
				break
			}
		}
		return err
	})
}

func (b *bucket) Read(ctx context.Context, path string) (data []byte, version string, err error) {
	err = b.get(ctx, path, minio.GetObjectOptions{}, func(body io.Reader, info minio.ObjectInfo) (err error) {
		version = info.ETag
		data, err = io.ReadAll(body)
		return err
	})
	return data, version, err
}

func (b *bucket) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	client, err := b.clientWithoutRetries()
	if err != nil {
		return Refusal{err}
	}
	var options minio.PutObjectOptions
	options.SetMatchETagExcept("*")
	bucket, name, _ := strings.Cut(strings.TrimPrefix(path, s3Scheme), "/")
	core := minio.Core{Client: client}
	_, err = core.PutObject(ctx, bucket, name, bytes.NewReader(data), int64(len(data)), "", "", options)
	switch response := minio.ToErrorResponse(err); {
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return Refusal{err}
	case response.StatusCode == http.StatusNotImplemented, response.Code == minio.NoSuchBucket:
		return Refusal{err}
	default:
		return err
	}
}

func (b *bucket) Remove(ctx context.Context, path string) error {
	return b.request(path, func(k key) error { return k.RemoveObject(ctx, k.bucket, k.name, minio.RemoveObjectOptions{}) })
}

func (*bucket) Resolve(path string) (string, error) { return path, nil }
