"""The servers under test, and their Redis."""

import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
import redis

from lanai.engine.v1.engine_api import CaDEngine
from lanai_core.errors import Code, LanaiError
from lanai_rpc import client
from tests.support import needs
from tests.support.api import Api
from tests.support.server import PATIENCE, Server, eventually

SERVICES = ("gateway", "engine", "validation", "lifecycle", "task", "evaluator", "draft", "git")


async def until(probe, what):
    """Polls until `await probe()` is true, and returns its value."""
    deadline = asyncio.get_running_loop().time() + 2 * PATIENCE
    while not (found := await probe()):
        assert asyncio.get_running_loop().time() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.05)
    return found


async def answer(call):
    """Repeats a call for as long as a service or the remote is away."""

    async def attempt():
        try:
            return [await call()]
        except LanaiError as error:
            if error.code is not Code.UNAVAILABLE:
                raise
        return None

    return (await until(attempt, "an answer"))[0]


@asynccontextmanager
async def started(*installations):
    try:
        for result in await asyncio.gather(*(it.start() for it in installations), return_exceptions=True):
            if result:
                raise result
        yield installations
    finally:
        await asyncio.gather(*(installation.stop() for installation in installations))


class Redis:
    def __enter__(self):
        # A socket's path has to be short.
        self._directory = Path(tempfile.mkdtemp(prefix="lanai-redis-"))
        self.url = f"unix://{self._directory}/socket"
        self._start()
        return self

    def __exit__(self, *_):
        self._kill()
        shutil.rmtree(self._directory)

    def command(self, *words):
        with redis.Redis.from_url(self.url, retry=None) as connection:
            return connection.execute_command(*words)

    def restart(self, from_snapshot=False):
        """The snapshot is that of the last SAVE."""
        self._kill()
        if not from_snapshot:
            (self._directory / "dump.rdb").unlink(missing_ok=True)
        self._start()

    def _start(self):
        options = ["--port", "0", "--unixsocket", self._directory / "socket", "--save", ""]
        self.process = subprocess.Popen(
            [needs.program("redis-server"), *options, "--dir", self._directory], stdout=subprocess.DEVNULL
        )
        eventually(self._answers, "Redis")

    def _answers(self):
        with suppress(redis.RedisError):
            return self.command("PING")

    def _kill(self):
        self.process.kill()
        self.process.wait()


class Installation:
    """With `redis`, it runs with --split."""

    def __init__(self, directory, name, redis=None, patches=(), sync_seconds=2):
        self.name, self.redis = name, redis
        path = [str(Path(__file__).parent / "patches"), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.server = Server(
            directory / name,
            "split" if redis else "single",
            arguments=["--redis-url", redis.url] if redis else [],
            environment={
                "PYTHONPATH": os.pathsep.join(path),
                "FAULTS_PATCHES": " ".join(patches),
                "LANAI_LOG_LEVEL": "warning",
                "LANAI_SYNC_SECONDS": str(sync_seconds),
                "LANAI_SHUTDOWN_SECONDS": "1",
                "LANAI_WORKERS": "1",
            },
        )
        # None while it is down.
        self.api = None

    async def start(self, namespace="default"):
        # Its old port may have gone to another program.
        self.server.port = 0
        await asyncio.to_thread(self.server.start)
        self._channel = client.channel(self.server.address)
        engine = client.connect(CaDEngine, self._channel, {"authorization": f"Bearer {self.server.token}"})
        self.api = Api(engine, namespace)

    async def stop(self, signal_number=signal.SIGTERM):
        api, self.api = self.api, None
        if self.server.process:
            await asyncio.to_thread(self.server.stop, signal_number)
        if api:
            await self._channel.close(1)

    async def restart(self):
        await self.stop(signal.SIGKILL)
        await self.start()

    def process(self, service):
        """The process that holds a service; None while it is being restarted."""
        with suppress(psutil.Error):
            server = psutil.Process(self.server.process.pid)
            if self.server.mode == "single" and service != "gateway":
                return server
            for child in server.children():
                with suppress(psutil.Error):
                    is_gateway = service == "gateway" and "envoy" in child.name()
                    if child.status() != psutil.STATUS_ZOMBIE and (
                        is_gateway or child.cmdline()[-1:] == [service]
                    ):
                        return child
        return None

    async def recovered(self):
        await until(lambda: asyncio.to_thread(self.server.is_healthy), f"{self.name} to recover")

    def mirrors(self):
        """A deleted one lives on for as long as the adapter has it open."""
        found = sorted(self.server.data_directory.glob("git/*/*.db"))
        if not found and (adapter := self.process("git")):
            with suppress(OSError):
                held = Path(f"/proc/{adapter.pid}/fd").iterdir()
                return [file for file in held if os.readlink(file).endswith(".db (deleted)")][:1]
        return found

    def usage(self):
        """Resident MiB and open files, over all its processes and its Redis."""
        server = psutil.Process(self.server.process.pid)
        stores = [psutil.Process(self.redis.process.pid)] if self.redis else []
        memory = files = 0
        for process in server, *server.children(recursive=True), *stores:
            with suppress(psutil.Error):
                memory, files = memory + process.memory_info().rss, files + process.num_fds()
        return memory / 2**20, files
