"""Runs the installed `lanai serve`, as a user does."""

import http.client
import json
import os
import re
import secrets
import signal
import socket
import subprocess
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import NamedTuple

from lanai.engine.v1.engine_api import CaDEngine
from lanai_rpc import client
from tests.support import needs

MODES = ("single", "split")
PATIENCE = 90


def eventually(probe, what="the condition"):
    """Polls until `probe()` is true, and returns its value."""
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """`with Server(tmp_path) as server:`. It can be stopped and started again, with the same port and data.

    `settings` is the text of a settings file. With `token=""` the server makes its own.
    """

    def __init__(self, directory, mode="single", *, arguments=(), settings="", environment=None, token=None):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.data_directory = self.directory / "data"
        self.mode = mode
        self.port = 0
        self.token = secrets.token_urlsafe() if token is None else token
        self.process = None
        self._log = self.directory / "server.log"
        self._arguments = [*arguments, *(["--split"] if mode == "split" else [])]
        if mode == "split":
            needs.program("redis-server")
        if settings:
            (self.directory / "settings.yaml").write_text(settings)
            self._arguments += ["--config", self.directory / "settings.yaml"]
        # Nothing of the user's own is read or written.
        self.bare_environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("LANAI_")},
            "PATH": needs.SEARCH_PATH,
            "XDG_STATE_HOME": str(self.directory / "state"),
            "XDG_DATA_HOME": str(self.directory / "share"),
            "LANAI_CONTAINER_RUNTIME": "none",
        }
        self._overrides = environment or {}

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"http://{self.address}"

    @property
    def environment(self):
        """For a client process."""
        return {**self.bare_environment, "LANAI_SERVER": self.address, "LANAI_TOKEN": self.token}

    @property
    def log(self):
        """All that the server has printed, over all its runs."""
        return self._log.read_text(errors="replace") if self._log.exists() else ""

    def launch(self):
        command = [needs.program("lanai"), "serve", "--data-dir", self.data_directory]
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port), *self._arguments],
                env={**self.bare_environment, "LANAI_TOKEN": self.token, **self._overrides},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self.process

    def start(self):
        earlier = len(self.log)
        self.launch()

        def ready():
            assert self.process.poll() is None, f"lanai serve has exited:\n{self.log[earlier:]}"
            return re.search(r"Lanai is ready at \S+:(\d+)", self.log[earlier:])

        try:
            self.port = int(eventually(ready, "lanai serve")[1])
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def stop(self, signal_number=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(signal_number)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def is_healthy(self):
        try:
            return self.http("GET", "/healthz", token="").status == 200
        except (OSError, http.client.HTTPException):
            return False

    def pid(self, child):
        """Of `gateway`, and with --split of `redis` or a service such as `engine` or `git`."""
        return int(re.findall(rf"started {child} as process (\d+)", self.log)[-1])

    @asynccontextmanager
    async def connect(self, token=None, api=CaDEngine):
        """`async with server.connect() as engine:` is a gRPC client through Envoy that raises LanaiError."""
        async with client.channel(self.address) as channel:
            yield client.connect(api, channel, self._authorization(token))

    def http(self, method, path, body=None, *, token=None, headers=None):
        """One HTTP call. A body that is not bytes is sent as JSON. `token=""` sends none."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with closing(http.client.HTTPConnection(self.address, timeout=PATIENCE)) as connection:
            connection.request(method, path, data, {**self._authorization(token), **(headers or {})})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def lanai(self, *arguments, **options):
        """Runs the `lanai` command against this server, and returns the CompletedProcess."""
        options = {"env": self.environment, "capture_output": True, "text": True, **options}
        return subprocess.run([needs.program("lanai"), *map(str, arguments)], timeout=PATIENCE, **options)

    def _authorization(self, token):
        token = self.token if token is None else token
        return {"authorization": f"Bearer {token}"} if token else {}
