"""A repository on this machine, through Git's own server programs, so that its locks and hooks apply."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path

from lanai_core import remotes
from lanai_core.errors import LanaiError, Reason
from lanai_git.wire.transport import CHUNK_BYTES, SILENCE_SECONDS, CutOffError, Transport

# A push to a checked-out branch updates its files too, and is refused if they have uncommitted changes.
_SETTINGS = ("-c", "receive.denyCurrentBranch=updateInstead")
# Hooks get none of the server's secrets, and no GIT_DIR of its parent redirects the programs.
_INHERITED = ("PATH", "HOME", "TMPDIR", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")


class LocalTransport(Transport):
    def __init__(self, url: str) -> None:
        self.url = url
        self._path = remotes.parse(url).path

    async def advertise(self, service: str) -> bytes:
        try:
            return await self._output(service, "--stateless-rpc", "--advertise-refs", self._path)
        except CutOffError as error:
            raise LanaiError(Reason.NOT_A_REPOSITORY, error.message) from None

    def exchange(self, service: str, request: bytes) -> AsyncIterator[bytes]:
        return self._run(request, service, "--stateless-rpc", self._path)

    async def take_back(self, commits: list[str]) -> None:
        # Git updates checked-out files before it locks the refs, and leaves them so if that fails. This
        # two-way merge takes such files back, and keeps all others as they are.
        with contextlib.suppress(CutOffError):
            listed = await self._output("-C", self._path, "worktree", "list", "--porcelain", "-z")
            for line in os.fsdecode(listed).split("\0"):
                directory = line.removeprefix("worktree ")
                if directory != line and Path(directory, ".git").exists():
                    await self._restore(directory, commits)

    async def _restore(self, directory: str, commits: list[str]) -> None:
        for commit in commits:
            with contextlib.suppress(CutOffError):
                await self._output("-C", directory, "diff-index", "--cached", "--quiet", commit, "--")
                await self._output("-C", directory, "read-tree", "-m", "-u", commit, "HEAD")

    async def _output(self, *arguments: str) -> bytes:
        return b"".join([chunk async for chunk in self._run(b"", *arguments)])

    async def _run(self, request: bytes, *arguments: str) -> AsyncIterator[bytes]:
        pipe = asyncio.subprocess.PIPE
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        try:
            process = await asyncio.create_subprocess_exec(
                "git", *_SETTINGS, *arguments, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd="/"
            )
        except OSError as error:
            message = f"cannot run `git`, which a repository on a local path needs: {error.strerror}"
            raise LanaiError(Reason.REMOTE_UNREACHABLE, message) from None
        assert process.stdin and process.stdout and process.stderr
        complaints = asyncio.ensure_future(process.stderr.read())
        try:
            process.stdin.write(request)
            process.stdin.close()
            while True:
                async with asyncio.timeout(SILENCE_SECONDS):
                    chunk = await process.stdout.read(CHUNK_BYTES)
                if not chunk:
                    break
                yield chunk
            if await process.wait():
                words = (await complaints).decode(errors="replace").strip()
                raise CutOffError(f"Git failed in {self._path}: {words}")
        except TimeoutError:
            raise CutOffError(f"Git did not answer in {self._path}") from None
        finally:
            complaints.cancel()
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    process.terminate()
