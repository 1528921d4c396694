"""SSH, over one connection that is kept. The key stays in memory, and nothing of `~/.ssh` is read."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator
from urllib.parse import unquote, urlsplit

import asyncssh

from lanai.engine.v1.repository_pb2 import Credentials
from lanai_core.errors import LanaiError, Reason
from lanai_git.wire.protocol import FLUSH, Advertisement
from lanai_git.wire.transport import CHUNK_BYTES, CONNECT_SECONDS, SILENCE_SECONDS, CutOffError, Transport

_IDLE_SECONDS = 30
# OpenSSH allows ten sessions on a connection.
_SESSIONS = 4


class SshTransport(Transport):
    def __init__(self, url: str, credentials: Credentials) -> None:
        self.url = url
        if url.startswith("ssh://"):
            parts = urlsplit(url)
            path = unquote(parts.path)
        else:
            login, _, path = url.partition(":")
            parts = urlsplit(f"ssh://{login}")
        self._path = path[1:] if path.startswith("/~") else path
        if self._path.startswith("-"):
            raise LanaiError(Reason.INVALID_REQUEST, "the path of an SSH address may not start with `-`")
        self._address = parts.hostname or "", parts.port or 22
        self._user = unquote(parts.username or "") or credentials.username or "git"
        self._key, self._hosts = _keys(credentials)
        self._connection: asyncssh.SSHClientConnection | None = None
        self._connecting = asyncio.Lock()
        self._sessions = asyncio.Semaphore(_SESSIONS)
        self._users = 0
        self._idle: asyncio.TimerHandle | None = None

    async def advertise(self, service: str) -> bytes:
        async with self._session(service) as (process, advertisement):
            # A host that refuses may have hung up already.
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(FLUSH)
                process.stdin.write_eof()
            return advertisement

    async def exchange(self, service: str, request: bytes) -> AsyncIterator[bytes]:
        async with self._session(service) as (process, advertisement):
            # It raises if the host has refused.
            Advertisement(advertisement)
            process.stdin.write(request)
            while chunk := await self._read(process):
                yield chunk

    async def close(self) -> None:
        self._disconnect()

    @contextlib.asynccontextmanager
    async def _session(self, service: str) -> AsyncIterator[tuple[asyncssh.SSHClientProcess[bytes], bytes]]:
        # Quoted as Git does, since hosts parse the command themselves.
        quoted = self._path.replace("'", "'\\''").replace("!", "'\\!'")
        self._users += 1
        try:
            async with self._sessions:
                connection = await self._connect()
                async with asyncio.timeout(CONNECT_SECONDS):
                    process = await connection.create_process(f"git-{service} '{quoted}'", encoding=None)
                with contextlib.closing(process):
                    yield process, await self._advertisement(process)
        except (asyncssh.Error, OSError) as error:
            self._disconnect()
            raise CutOffError(f"lost the connection to {self.url}: {str(error) or 'no answer'}") from None
        finally:
            self._users -= 1
            if self._idle:
                self._idle.cancel()
            self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._disconnect_if_idle)

    async def _advertisement(self, process: asyncssh.SSHClientProcess[bytes]) -> bytes:
        data, offset = bytearray(), 0
        while chunk := await self._read(process):
            data += chunk
            while len(length := data[offset : offset + 4]) == 4:
                if length == FLUSH or not all(digit in b"0123456789abcdef" for digit in length):
                    return bytes(data)
                offset += int(length, 16)
        # Gitea prints an empty line when it refuses.
        if data.strip():
            return bytes(data)
        async with asyncio.timeout(CONNECT_SECONDS):
            words = (await process.stderr.read()).decode(errors="replace").strip()
        raise LanaiError(Reason.NOT_A_REPOSITORY, f"cannot open {self.url}: {words}")

    @staticmethod
    async def _read(process: asyncssh.SSHClientProcess[bytes]) -> bytes:
        async with asyncio.timeout(SILENCE_SECONDS):
            return await process.stdout.read(CHUNK_BYTES)

    async def _connect(self) -> asyncssh.SSHClientConnection:
        async with self._connecting:
            if self._connection is None or self._connection.is_closed():
                self._connection = await self._dial()
            return self._connection

    async def _dial(self) -> asyncssh.SSHClientConnection:
        try:
            return await asyncssh.connect(
                *self._address,
                username=self._user,
                client_keys=[self._key],
                known_hosts=self._hosts,
                config=None,
                agent_path=None,
                x509_trusted_certs=None,
                gss_host=None,
                preferred_auth="publickey",
                connect_timeout=CONNECT_SECONDS,
            )
        except (asyncssh.HostKeyNotVerifiable, asyncssh.KeyExchangeFailed):
            message = f"the host key of {self.url} is not among the known hosts"
            hint = "Check the host's key, and give it as `ssh-keyscan` prints it."
            raise LanaiError(Reason.REMOTE_AUTH_FAILED, message, hint=hint) from None
        except asyncssh.PermissionDenied:
            raise LanaiError(Reason.REMOTE_AUTH_FAILED, f"{self.url} refused the SSH key") from None
        except (asyncssh.Error, OSError) as error:
            message = f"cannot reach {self.url}: {str(error) or 'no answer'}"
            raise LanaiError(Reason.REMOTE_UNREACHABLE, message) from None

    def _disconnect_if_idle(self) -> None:
        if not self._users:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _keys(credentials: Credentials) -> tuple[asyncssh.SSHKey, asyncssh.SSHKnownHosts]:
    if not credentials.ssh_private_key or not credentials.ssh_known_hosts.strip():
        message = "an SSH address needs a private key, and the host's keys as known hosts"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="credentials")
    try:
        key = asyncssh.import_private_key(credentials.ssh_private_key.removeprefix("\ufeff").encode())
    except ValueError:
        message = "the SSH key is not a private key in OpenSSH or PEM form, or it has a passphrase"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="credentials.ssh_private_key") from None
    try:
        return key, asyncssh.import_known_hosts(credentials.ssh_known_hosts.removeprefix("\ufeff"))
    except ValueError:
        message = "the known hosts are not in the form of a `known_hosts` file"
        raise LanaiError(Reason.INVALID_REQUEST, message, field="credentials.ssh_known_hosts") from None
