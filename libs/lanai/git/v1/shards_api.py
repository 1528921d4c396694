# Generated from lanai/git/v1/shards.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import google.protobuf.empty_pb2
import lanai.git.v1.shards_pb2


class GitShard(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.git.v1.shards_pb2.DESCRIPTOR.services_by_name["GitShard"]

    @abc.abstractmethod
    async def CountShards(self, request: google.protobuf.empty_pb2.Empty) -> lanai.git.v1.shards_pb2.CountShardsResponse: ...
