"""The stated limits. They are the same for reading and for writing."""

MIB = 1024 * 1024

PACKAGE_BYTES = 80 * MIB
PACKAGE_FILES = 20_000
# Every Kptfile in a repository is parsed for the index, outside the workers.
KPTFILE_BYTES = MIB
PATH_BYTES = 1024
NAME_BYTES = 255
PATH_DEPTH = 64
# A whole package, its paths and the envelope fit in one message.
MESSAGE_BYTES = PACKAGE_BYTES + 32 * MIB
# Between services, an upgrade from a Git URL carries two versions of a package.
INTERNAL_MESSAGE_BYTES = 2 * MESSAGE_BYTES

YAML_DEPTH = 200
YAML_ALIAS_NODES = 1_000_000

FUNCTION_SECONDS = 120
# A Starlark script or a CEL condition.
SCRIPT_SECONDS = 20
FUNCTION_MEMORY_BYTES = 2048 * MIB
FUNCTION_OUTPUT_BYTES = MESSAGE_BYTES

METADATA_BYTES = 256 * 1024
COMMENT_BYTES = 16 * 1024
REQUEST_ID_BYTES = 128
REQUEST_ID_SECONDS = 24 * 60 * 60

SELECTOR_BYTES = 64 * 1024
PAGE_SIZE = 1000
MAX_PAGE_SIZE = 10_000
BATCH_ITEMS = 20_000
# Reads; and writes to one repository. Writes to a remote that hangs leave room for both.
CALLS_IN_FLIGHT = 512
WRITES_IN_FLIGHT = 2048
WATCHERS = 4096
# What one process works on at a time (see `load`). It needs about ten times as much memory.
BYTES_IN_FLIGHT = 96 * MIB
# A message or package up to this size is never refused for that.
SMALL_BYTES = 256 * 1024
# Requests to one method that are slow to arrive.
UPLOADS = 4
