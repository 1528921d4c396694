version: v2
modules:
  - path: protos
  # Google's annotations; `make generate` copies them here from googleapis-common-protos.
  - path: .build/googleapis
    lint:
      ignore: [.build/googleapis]
    breaking:
      ignore: [.build/googleapis]
lint:
  use: [STANDARD, COMMENT_SERVICE]
  # The API follows Google's AIPs, where a method returns the resource itself, and keeps Porch's names.
  except:
    - SERVICE_SUFFIX
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
  ignore: [protos/lanai/porch]
breaking:
  use: [FILE]
