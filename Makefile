GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: test race lint bench generate release

test:
	go test ./...

# The servers that the tests start are built with the race detector too, and are ten times slower.
race:
	go test -race $$(go list ./... | grep -v '/tests$$')
	go test -race -timeout 20m ./tests -queries 15

lint:
	go vet ./...
	$(GOLANGCI_LINT) run

# FOLDER holds data/*.parquet and queries/*.sql.
bench:
	go run ./tests/bench $(FOLDER)

# Needs protoc, protoc-gen-go and protoc-gen-go-grpc.
generate:
	go generate ./...

# An archive for this machine's system, in dist/.
RELEASE = zarrow-$(shell git describe --tags --always)-$(shell go env GOOS)-$(shell go env GOARCH)
release:
	mkdir -p dist/$(RELEASE)
	go build -trimpath -o dist/$(RELEASE)/zarrow ./cmd/zarrow
	cp -R README.md CONTRIBUTING.md LICENSE docs dist/$(RELEASE)
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)
