// Package pb is the protocol between coordinators and workers.
package pb

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. cluster.proto
