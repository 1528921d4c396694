version: v2
inputs:
  - binary_image: lanai.binpb
plugins:
  - local: protoc-gen-python_betterproto2
    out: gen
    # The plugin writes one module for a whole package, so it must see every file at once.
    strategy: all
    include_imports: true
    include_wkt: true
    opt: client_generation=sync
