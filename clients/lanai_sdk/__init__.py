"""The Python SDK: `Client` and `AsyncClient`. Messages are in `types`, and exceptions in `errors`."""

from typing import TYPE_CHECKING

__all__ = ["AsyncClient", "Client"]

if TYPE_CHECKING:
    from lanai_sdk._client import AsyncClient, Client
else:

    def __getattr__(name):
        # Lazy, so that `lanai_sdk.directory` does not load gRPC.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from lanai_sdk import _client

        return getattr(_client, name)
