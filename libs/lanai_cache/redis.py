"""The store that several processes share. Each operation is one Lua script, so one atomic round trip."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any

from redis import asyncio as redis
from redis.asyncio.connection import AbstractConnection

from lanai_cache.store import BLOB_BYTES, LOG_BYTES, LOG_ENTRIES, Position, Store, StoreLostError
from lanai_core.errors import LanaiError, Reason

_TIMEOUT = 10.0
_KEYS = ("state", "order", "values", "log", "blobs", "blob-order")
# An eviction policy can take one key and leave the others, so each of the map's keys holds a sentinel.
_PRELUDE = """
local state, order, values, log, blobs, blob_order = unpack(KEYS)
local epoch, ready, head = unpack(redis.call('HMGET', state, 'epoch', 'ready', 'head'))
if redis.call('EXISTS', order, values) < 2 then epoch, ready = false, false end
head = tonumber(head) or 0
"""
# Names one run of the server. It is empty where INFO is not allowed.
_SERVER = "(string.match(tostring(redis.pcall('INFO', 'server')), 'run_id:(%x+)') or '')"
# A restarted server or a promoted replica may have gone back in time. Either takes a new connection.
_ON_CONNECT = f"""{_PRELUDE}
if epoch and redis.call('HGET', state, 'server') ~= {_SERVER} then
  redis.call('UNLINK', state, order, values, log)
end
"""
_SCRIPTS = {
    "begin": f"""
        if epoch then return epoch end
        redis.call('UNLINK', state, order, values, log)
        redis.call('HSET', state, 'epoch', ARGV[1], 'server', {_SERVER})
        redis.call('ZADD', order, 0, '')
        redis.call('HSET', values, '', '')
        return ARGV[1]""",
    "reset": "return redis.call('UNLINK', state, order, values, log)",
    "finish": """
        if epoch ~= ARGV[1] then return false end
        redis.call('HSET', state, ARGV[2] .. ' of ' .. ARGV[3], 1)
        for writer = 0, ARGV[3] - 1 do
          if redis.call('HEXISTS', state, writer .. ' of ' .. ARGV[3]) == 0 then return 1 end
        end
        return redis.call('HSET', state, 'ready', 1)""",
    "commit": """
        if epoch ~= ARGV[1] then return false end
        local puts_end = 5 + 2 * ARGV[4]
        local deletes_end = puts_end + ARGV[5]
        for i = 6, puts_end, 2 do
          if redis.call('HSET', values, ARGV[i], ARGV[i + 1]) == 1 then
            redis.call('ZADD', order, 0, ARGV[i])
          end
        end
        for i = puts_end + 1, deletes_end do
          redis.call('HDEL', values, ARGV[i])
          redis.call('ZREM', order, ARGV[i])
        end
        local length = redis.call('XLEN', log)
        local size = length > 0 and tonumber(redis.call('HGET', state, 'logged')) or 0
        for i = deletes_end + 1, #ARGV do
          head, length, size = head + 1, length + 1, size + #ARGV[i]
          redis.call('XADD', log, string.format('%d-0', head), 'e', ARGV[i])
        end
        while length > tonumber(ARGV[2]) or size > tonumber(ARGV[3]) do
          length, size = length - 1, size - #redis.call('XRANGE', log, '-', '+', 'COUNT', 1)[1][2][2]
          redis.call('XTRIM', log, 'MAXLEN', length)
        end
        return redis.call('HSET', state, 'head', head, 'logged', size)""",
    "get": """
        if not ready then return false end
        local found = {}
        for i, key in ipairs(ARGV) do found[i] = redis.call('HGET', values, key) end
        return found""",
    "scan": """
        if not ready and ARGV[4] == '0' then return false end
        local found = {}
        for i, key in ipairs(redis.call('ZRANGEBYLEX', order, ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])) do
          found[2 * i - 1], found[2 * i] = key, redis.call('HGET', values, key)
        end
        return found""",
    "head": "if ready then return {epoch, head} else return false end",
    "read_log": """
        local after = tonumber(ARGV[2])
        if epoch ~= ARGV[1] or after > head or after < head - redis.call('XLEN', log) then return 0 end
        local found = {}
        for i, entry in ipairs(redis.call('XRANGE', log, ARGV[2] .. '-1', '+', 'COUNT', ARGV[3])) do
          found[i] = entry[2][2]
        end
        return found""",
    "put_blob": """
        if redis.call('HSETNX', blobs, ARGV[1], ARGV[2]) == 0 then return 1 end
        redis.call('RPUSH', blob_order, ARGV[1])
        local size = redis.call('HINCRBY', blobs, '', #ARGV[2])
        while size > tonumber(ARGV[3]) do
          local oldest = redis.call('LPOP', blob_order)
          if not oldest then return redis.call('UNLINK', blobs) end
          size = redis.call('HINCRBY', blobs, '', 0 - redis.call('HSTRLEN', blobs, oldest))
          redis.call('HDEL', blobs, oldest)
        end
        return 1""",
}


class RedisStore(Store):
    """`installation` keeps apart the keys of Lanai installations that share one Redis."""

    def __init__(
        self,
        url: str,
        installation: str = "",
        log_entries: int = LOG_ENTRIES,
        blob_bytes: int = BLOB_BYTES,
        log_bytes: int = LOG_BYTES,
    ) -> None:
        pool = redis.BlockingConnectionPool.from_url(
            url, max_connections=64, timeout=None, socket_timeout=None, redis_connect_func=self._on_connect
        )
        self._redis = redis.Redis.from_pool(pool)
        self._keys = [f"lanai:1:{{{installation}}}:{name}" for name in _KEYS]
        self._scripts = {
            name: self._redis.register_script(_PRELUDE + body) for name, body in _SCRIPTS.items()
        }
        self._log_bounds = log_entries, log_bytes
        self._blob_bytes = blob_bytes

    async def begin(self) -> str:
        epoch: bytes = await self._run("begin", secrets.token_hex(8))
        return epoch.decode()

    async def reset(self) -> None:
        await self._run("reset")

    async def finish(self, epoch: str, writer: int, writers: int) -> None:
        await self._run("finish", epoch, writer, writers)

    async def commit(self, epoch: str, changes: Mapping[str, bytes | None], entries: Sequence[bytes]) -> None:
        puts = [part for key, value in changes.items() if value is not None for part in (key, value)]
        deletes = [key for key, value in changes.items() if value is None]
        await self._run(
            "commit", epoch, *self._log_bounds, len(puts) // 2, len(deletes), *puts, *deletes, *entries
        )

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        values: list[bytes | None] = await self._run("get", *keys)
        return values

    async def scan(
        self, prefix: str, after: str, limit: int, unfinished: bool = False
    ) -> list[tuple[str, bytes]]:
        start = f"[{prefix}" if after < prefix else f"({after}"
        found = await self._run("scan", start, b"(" + prefix.encode() + b"\xff", limit, int(unfinished))
        return list(zip(map(bytes.decode, found[::2]), found[1::2], strict=True))

    async def head(self) -> Position:
        epoch, number = await self._run("head")
        return Position(epoch.decode(), number)

    async def read_log(self, after: Position, limit: int, wait: float) -> list[bytes] | None:
        entries = await self._run("read_log", *after, limit)
        if entries == [] and wait:
            grown = self._redis.xread({self._keys[3]: f"{after.number}-0"}, 1, max(int(wait * 1000), 1))
            await self._answer(grown, wait)
            entries = await self._run("read_log", *after, limit)
        return entries if isinstance(entries, list) else None

    async def get_blob(self, key: str) -> bytes | None:
        blob: bytes | None = await self._answer(self._redis.hget(self._keys[4], key))
        return blob

    async def put_blob(self, key: str, data: bytes) -> None:
        if len(data) <= self._blob_bytes // 4:
            await self._run("put_blob", key, data, self._blob_bytes)

    async def close(self) -> None:
        await self._redis.aclose()

    async def _on_connect(self, connection: AbstractConnection) -> None:
        await connection.on_connect()
        await connection.send_command("EVAL", _ON_CONNECT, len(self._keys), *self._keys)
        await connection.read_response()

    async def _run(self, script: str, *arguments: str | bytes | int) -> Any:
        result = await self._answer(self._scripts[script](self._keys, arguments))
        if result is None:
            raise StoreLostError
        return result

    @staticmethod
    async def _answer(command: Awaitable[Any], wait: float = 0) -> Any:
        try:
            async with asyncio.timeout(_TIMEOUT + wait):
                return await command
        except (redis.RedisError, OSError) as error:
            cause = str(error) or f"no answer in {_TIMEOUT:.0f} seconds"
            raise LanaiError(Reason.CACHE_UNAVAILABLE, f"Redis is unavailable: {cause}") from error
