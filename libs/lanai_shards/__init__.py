"""Several Git adapters that divide the remotes among them, and look like one to their callers."""

# Each call says whom it is meant for, so that none is answered under another division of the remotes.
HEADER = "x-lanai-shard"


def place(index: int, count: int) -> str:
    return f"{index}/{count}"
