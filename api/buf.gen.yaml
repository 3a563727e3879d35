# Run by `go generate ./api`. Keep the versions equal to those in go.mod.
version: v2
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12]
    out: .
    opt: paths=source_relative
  - local: [go, run, connectrpc.com/connect/cmd/protoc-gen-connect-go@v1.21.1]
    out: .
    opt: [paths=source_relative, simple]
