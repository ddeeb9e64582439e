GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: test race lint bench generate release

test:
	go test -timeout 20m ./...

# The servers that the tests start are built with the race detector too, and are ten times slower.
# So that CI stays short, the tests that spend their time on volume are left to "make test". RACE_SKIP=none has them too.
RACE_SKIP = EveryOperatorSpills|SortsSpill|DeepStatements|EveryKindOfChain|EveryFunction|RandomQueries|Recorded|WhatArrowWrites|RestartedWorker|S3|LargeRowGroup|RecursionSpills|CancelledStatements|LargeStatements|LargeValuesAre
# Of the tests with servers, it runs those in which sessions or processes work side by side. RACE_TESTS=. has them all.
RACE_FILES = console fault flight history limits membership property protocol reuse shuffle transactions
RACE_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9]*\).*/^\1$$/p' $(RACE_FILES:%=tests/%_test.go) | paste -sd '|')
race:
	go test -race -skip '$(RACE_SKIP)' $$(go list ./... | grep -v '/tests$$')
	go test -race -run '$(RACE_TESTS)' -skip '$(RACE_SKIP)' -timeout 30m ./tests -queries 15

lint:
	go vet ./...
	go run ./internal/lint
	$(GOLANGCI_LINT) run

# FOLDER holds data/*.parquet and queries/*.sql.
bench:
	go run ./tests/bench $(FOLDER)

# The .proto files need protoc, protoc-gen-go and protoc-gen-go-grpc.
generate:
	go generate ./...

# An archive for this machine's system, in dist/.
RELEASE = zarrow-$(shell git describe --tags --always)-$(shell go env GOOS)-$(shell go env GOARCH)
release:
	mkdir -p dist/$(RELEASE)
	go build -trimpath -tags=disable_grpc_modules -buildvcs=true -o dist/$(RELEASE)/zarrow ./cmd/zarrow
	cp -R README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs dist/$(RELEASE)
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)
