package rpc

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// shuffleReader returns a function that has one node read all of another's output.
func shuffleReader(b *testing.B, bytes int) func() {
	network, err := NewNetwork(Security{})
	check(b, err)
	b.Cleanup(network.Close)
	server, err := network.Listen("127.0.0.1:0")
	check(b, err)
	node := func(address string) *exchange.Node {
		return exchange.NewNode(
			address, b.TempDir(), memory.NewPool(8*int64(bytes)), memory.NewPool(0), network.Dial, nil,
		)
	}
	holder, reader := node(server.Address), node("reader")
	holder.Serve(server)
	server.Start()
	b.Cleanup(server.Close)

	const inFlight = 48 << 20
	schema := exchange.Schema{Columns: slices.Repeat([]types.Type{types.Of(types.Int8)}, 4)}
	rows := vector.NewBatch(schema.Columns)
	for i := range int64(vector.BatchSize) {
		rows.AppendValues(slices.Repeat([]types.Value{types.IntValue(i)}, len(schema.Columns))...)
	}
	status, err := holder.NewTask(
		inFlight, exchange.Quota{},
	).Write(exchange.OutputID{}, exchange.InOrder, schema, exchange.Single{}, func(emit vector.Emit) (err error) {
		for written := 0; written < bytes && err == nil; written += int(rows.Size()) {
			err = emit(rows)
		}
		return err
	})
	check(b, err)
	return func() {
		check(b, exchange.InOrder.Read(
			b.Context(),
			reader.NewTask(inFlight, exchange.Quota{}),
			schema,
			status.AppendBlocks(nil, 0, 1),
			func(*vector.Batch) error { return nil },
		))
	}
}

// socketReader returns a function that reads as many bytes from a socket, as they are written to it from memory.
func socketReader(b *testing.B, bytes int) func() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	defer func() { check(b, listener.Close()) }()
	in, err := net.Dial("tcp", listener.Addr().String())
	check(b, err)
	out, err := listener.Accept()
	check(b, err)
	b.Cleanup(func() { check(b, errors.Join(in.Close(), out.Close())) })
	held, chunk := slices.Repeat([]byte{1}, bytes), make([]byte, 1<<20)
	return func() {
		var writing sync.WaitGroup
		defer writing.Wait()
		writing.Go(func() { _, _ = out.Write(held) }) // the reader would notice
		for range bytes / len(chunk) {
			_, err := io.ReadFull(in, chunk)
			check(b, err)
		}
	}
}

func BenchmarkRemoteRead(b *testing.B) {
	const bytes = 512 << 20
	readers, best := []func(){shuffleReader(b, bytes), socketReader(b, bytes)}, make([]float64, 2)
	for b.Loop() {
		for i, read := range readers {
			began := time.Now()
			read()
			best[i] = max(best[i], bytes/time.Since(began).Seconds()/1e6)
		}
	}
	b.ReportMetric(best[0], "shuffle-MB/s")
	b.ReportMetric(best[1], "tcp-MB/s")
	b.ReportMetric(best[0]/best[1], "ratio")
}
