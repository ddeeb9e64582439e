package rpc

import (
	"sync"

	"google.golang.org/grpc/mem"
)

// frames lends gRPC the buffers into which it reads HTTP/2's frames. Its own pool would clear each one first, which a
// fetch can ill afford.
type frames struct{ pool sync.Pool }

// frameSize is the most bytes that gRPC sends in one frame.
const frameSize = 16 << 10

func (f *frames) Get(length int) *[]byte {
	if length > frameSize {
		return mem.DefaultBufferPool().Get(length)
	}
	buffer, ok := f.pool.Get().(*[]byte)
	if !ok {
		buffer = new(make([]byte, frameSize))
	}
	*buffer = (*buffer)[:length]
	return buffer
}

func (f *frames) Put(buffer *[]byte) {
	if cap(*buffer) == frameSize {
		f.pool.Put(buffer)
	} else {
		mem.DefaultBufferPool().Put(buffer)
	}
}
