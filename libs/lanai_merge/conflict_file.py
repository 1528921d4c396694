"""The file that holds a draft's open conflicts: a version line, then one JSON record a line.

It lies at the package's root and has no YAML or JSON extension, so kpt does not read it.
"""

PATH = ".lanai-conflicts"
HEADER = b"lanai-conflicts v1"


def count(data: bytes) -> int:
    """How many conflicts are open. The file goes with its last one, so even a damaged one counts."""
    return max(1, sum(line.startswith(b"{") for line in data.splitlines()))
