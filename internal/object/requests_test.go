package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mockS3 returns a store whose requests to S3 all go to a handler.
func mockS3(t *testing.T, handler http.HandlerFunc) Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "tester")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return NewStore(nil)
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It cannot fail.
	return data
}

// openMock opens an object of some size. Each request for it passes through before, which may wait.
func openMock(t *testing.T, size int, before func(*http.Request)) (File, []byte) {
	data := randomBytes(size)
	store := mockS3(t, func(w http.ResponseWriter, r *http.Request) {
		before(r)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	})
	file, err := store.Open(t.Context(), Info{Path: "s3://bucket/a", Size: int64(size)})
	noError(t, err)
	return file, data
}

func expectContent(t *testing.T, file File, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := file.ReadAt(got, 0)
	noError(t, errors.Join(err, file.Close()))
	if !bytes.Equal(got, want) {
		t.Error("other bytes were read")
	}
}

func TestALargeRangeIsSplitAndItsPartsAreAskedForTogether(t *testing.T) {
	const parts = 5
	var mu sync.Mutex
	ranges, allAsked := map[string]bool{}, make(chan struct{})
	file, data := openMock(t, parts*blocksPerRequest*blockBytes-1, func(r *http.Request) {
		mu.Lock()
		isNew := !ranges[r.Header.Get("Range")]
		ranges[r.Header.Get("Range")] = true
		if isNew && len(ranges) == parts {
			close(allAsked)
		}
		mu.Unlock()
		select { // No part is answered until all are in flight.
		case <-allAsked:
		case <-time.After(30 * time.Second):
			t.Error("the other parts were not asked for meanwhile")
		}
	})
	expectContent(t, file, data)
}

func TestASlowRequestIsMadeAgain(t *testing.T) {
	var asked atomic.Int64
	file, data := openMock(t, 1000, func(r *http.Request) {
		if asked.Add(1) > 1 {
			return
		}
		select {
		case <-r.Context().Done():
		case <-time.After(30 * time.Second):
			t.Error("the reader still waits for its first request")
		}
	})
	expectContent(t, file, data)
}

func TestClosingAFileEndsItsRequests(t *testing.T) {
	asked := make(chan struct{}, maxRequests)
	file, data := openMock(t, 2*smallObject, func(r *http.Request) {
		asked <- struct{}{}
		select {
		case <-r.Context().Done():
		case <-time.After(30 * time.Second):
			t.Error("a request has outlived its file")
		}
	})
	noError(t, file.Prefetch([]Span{{0, int64(len(data))}}))
	<-asked
	noError(t, file.Close())
}

// Cloudflare's R2, for one, refuses an upload whose parts, but for the last, differ in size.
func TestALargeFileIsSentInEqualParts(t *testing.T) {
	var mu sync.Mutex
	parts := map[int][]byte{}
	store := mockS3(t, func(w http.ResponseWriter, r *http.Request) {
		number, err := strconv.Atoi(r.URL.Query().Get("partNumber"))
		if err != nil {
			_, _ = fmt.Fprint(w, "<Result><UploadId>1</UploadId></Result>")
			return
		}
		mu.Lock()
		defer mu.Unlock()
		parts[number], _ = io.ReadAll(r.Body) // A short part shows below.
		w.Header().Set("ETag", strconv.Itoa(number))
	})
	data, r := randomBytes(2*partBytes+12345), rand.New(rand.NewPCG(1, 1))
	w, err := store.Create(t.Context(), "s3://bucket/a")
	noError(t, err)
	for rest := data; len(rest) > 0; {
		n, err := w.Write(rest[:min(len(rest), r.IntN(7<<20))])
		noError(t, err)
		rest = rest[n:]
	}
	noError(t, w.Commit())
	if len(parts) != 3 || len(parts[1]) != len(parts[2]) {
		t.Errorf("of %d parts, the first two have %d and %d bytes", len(parts), len(parts[1]), len(parts[2]))
	}
	if !bytes.Equal(slices.Concat(parts[1], parts[2], parts[3]), data) {
		t.Error("other bytes were sent")
	}
}
