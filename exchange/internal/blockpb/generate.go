// Package blockpb is the block service's protocol.
package blockpb

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. block.proto
