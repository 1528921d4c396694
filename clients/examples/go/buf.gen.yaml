version: v2
inputs:
  - binary_image: lanai.binpb
# The protos name no Go package, so that the code can live in your own module.
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      path: lanai
      value: example.com/publish/gen
plugins:
  - local: [go, tool, protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
