package object

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

// Reads this close together share a request, and a request is for at most partBytes.
const (
	gapBytes  = 256 << 10
	partBytes = 8 << 20
)

type s3File struct {
	bucket  *bucket
	ctx     context.Context //nolint:containedctx // ReadAt has no place for one
	info    Info
	fetched []fetchedSpan
}

type fetchedSpan struct {
	Span
	data []byte
}

func (b *bucket) Open(ctx context.Context, info Info) (File, error) {
	return &s3File{bucket: b, ctx: ctx, info: info}, nil
}

func (*s3File) Close() error { return nil } // every request has named the version

// coalesce joins spans that overlap or nearly touch.
func coalesce(spans []Span) (joined []Span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		if last := len(joined) - 1; last >= 0 && s.From <= joined[last].To+gapBytes {
			joined[last].To = max(joined[last].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// Prefetch replaces what an earlier call fetched.
func (f *s3File) Prefetch(spans []Span) error {
	f.fetched = nil
	for _, s := range coalesce(spans) {
		if s.To = min(s.To, f.info.Size); 0 <= s.From && s.From < s.To {
			f.fetched = append(f.fetched, fetchedSpan{s, make([]byte, s.To-s.From)})
		}
	}
	return f.fetch(f.fetched...)
}

func (f *s3File) fetch(spans ...fetchedSpan) error {
	group, ctx := errgroup.WithContext(f.ctx)
	group.SetLimit(s3Concurrency)
	for _, s := range spans {
		for from := s.From; from < s.To; from += partBytes {
			part := s.data[from-s.From:][:min(partBytes, s.To-from)]
			group.Go(func() error {
				var options minio.GetObjectOptions
				if f.info.Version != "" {
					options.Set("If-Match", `"`+f.info.Version+`"`)
				}
				options.Set("Range", fmt.Sprintf("bytes=%d-%d", from, from+int64(len(part))-1))
				return f.bucket.get(ctx, f.info.Path, options, func(body io.Reader, _ minio.ObjectInfo) error {
					_, err := io.ReadFull(body, part)
					return err
				})
			})
		}
	}
	return group.Wait()
}

func (f *s3File) ReadAt(dst []byte, offset int64) (int, error) {
	want := Span{offset, min(offset+int64(len(dst)), f.info.Size)}
	if offset < 0 || want.From > want.To {
		return 0, io.EOF
	}
	if i := slices.IndexFunc(f.fetched, func(s fetchedSpan) bool { return s.From <= want.From && want.To <= s.To }); i >= 0 {
		copy(dst, f.fetched[i].data[offset-f.fetched[i].From:])
	} else if err := f.fetch(fetchedSpan{want, dst}); err != nil {
		return 0, err
	}
	if n := int(want.To - want.From); n < len(dst) {
		return n, io.EOF
	}
	return len(dst), nil
}

// s3Writer sends a small file in one request, and a large one in parts.
type s3Writer struct {
	bucket  *bucket
	ctx     context.Context //nolint:containedctx // Write has no place for one
	path    string
	pending []byte
	upload  string
	parts   []minio.CompletePart
}

func (b *bucket) Create(ctx context.Context, path string) (Writer, error) {
	return &s3Writer{bucket: b, ctx: ctx, path: path}, nil
}

func (w *s3Writer) Write(data []byte) (int, error) {
	if w.pending = append(w.pending, data...); len(w.pending) < 2*partBytes {
		return len(data), nil
	}
	return len(data), w.bucket.request(w.path, w.sendPart)
}

func (w *s3Writer) sendPart(k key) (err error) {
	core := minio.Core{Client: k.Client}
	if w.upload == "" {
		if w.upload, err = core.NewMultipartUpload(w.ctx, k.bucket, k.name, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	part, err := core.PutObjectPart(w.ctx, k.bucket, k.name, w.upload, len(w.parts)+1,
		bytes.NewReader(w.pending), int64(len(w.pending)), minio.PutObjectPartOptions{})
	w.parts, w.pending = append(w.parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag}), w.pending[:0]
	return err
}

func (w *s3Writer) Commit() error {
	return w.bucket.request(w.path, func(k key) (err error) {
		core := minio.Core{Client: k.Client}
		if w.upload == "" {
			_, err = core.PutObject(w.ctx, k.bucket, k.name, bytes.NewReader(w.pending), int64(len(w.pending)), "", "", minio.PutObjectOptions{})
			return err
		}
		if len(w.pending) > 0 {
			if err := w.sendPart(k); err != nil {
				return err
			}
		}
		if _, err = core.CompleteMultipartUpload(w.ctx, k.bucket, k.name, w.upload, w.parts, minio.PutObjectOptions{}); err == nil {
			w.upload = ""
		}
		return err
	})
}

func (w *s3Writer) Abort() {
	if w.upload == "" {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(w.ctx), 10*time.Second)
	defer stop()
	_ = w.bucket.request(w.path, func(k key) error {
		return minio.Core{Client: k.Client}.AbortMultipartUpload(ctx, k.bucket, k.name, w.upload)
	})
}
