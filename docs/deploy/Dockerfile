FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -o /zarrow ./cmd/zarrow

# PostgreSQL's parser is C, so the image needs a C library.
FROM debian:bookworm-slim
COPY --from=build /zarrow /usr/local/bin/zarrow
USER 65532:65532
ENTRYPOINT ["zarrow"]
