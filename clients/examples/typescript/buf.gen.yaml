version: v2
inputs:
  - binary_image: lanai.binpb
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: gen
    include_imports: true
    opt: [target=ts, import_extension=js]
