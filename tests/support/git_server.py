"""A real `git http-backend` behind a small HTTP server on loopback, for tests and benchmarks.

with GitServer(tmp_path / "git") as server:
    url = server.create("blueprints", {"app/Kptfile": "..."})
    server.git("blueprints", "for-each-ref")
"""

import base64
import contextlib
import os
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

ENVIRONMENT = {
    "PATH": os.environ.get("PATH", os.defpath),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Outsider",
    "GIT_AUTHOR_EMAIL": "outsider@example.com",
    "GIT_COMMITTER_NAME": "Outsider",
    "GIT_COMMITTER_EMAIL": "outsider@example.com",
}


def git(directory, *arguments, input=None):
    """Runs plain Git, free of the user's configuration, and returns what it printed."""
    command = ["git", "-C", str(directory), *map(str, arguments)]
    done = subprocess.run(command, input=input, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stderr}{done.stdout}"
    return done.stdout.strip()


def create_repository(path, files=None, bundle=None):
    """Makes a bare repository: a bundle's refs, else one commit on `main`. With `files={}`, no commit."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if bundle:
        git(path.parent, "clone", "--quiet", "--mirror", "--template=", bundle, path)
    else:
        git(path.parent, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", path)
    # A repack in the background would race with whatever reads the repository after a push.
    git(path, "config", "receive.autogc", "false")
    if not bundle and files != {}:
        commit(path, files or {"README.md": "Packages\n"})
    return path


def commit(path, files, branch="main", message="Change files", parent=None):
    """Commits as someone outside Lanai would, and returns the id. A file of None is deleted.

    The commit follows `parent` if given, by force if need be; else the branch's tip, if it has one.
    """
    ref = f"refs/heads/{branch}"
    parent = parent or git(path, "for-each-ref", "--format=%(objectname)", ref)

    def data(content):
        content = content.encode() if isinstance(content, str) else content
        return b"data %d\n%s\n" % (len(content), content)

    stream = f"commit {ref}\ncommitter Outsider <outsider@example.com> {int(time.time())} +0000\n".encode()
    stream += data(message) + (f"from {git(path, 'rev-parse', parent)}\n".encode() if parent else b"")
    for name, content in files.items():
        stream += (
            f"D {name}\n".encode() if content is None else f"M 644 inline {name}\n".encode() + data(content)
        )
    command = ["git", "-C", str(path), "fast-import", "--quiet", "--force"]
    subprocess.run(command, input=stream, env=ENVIRONMENT, check=True)
    return git(path, "rev-parse", ref)


@dataclass
class Request:
    method: str
    # With the query.
    path: str
    headers: dict
    body: bytes

    @property
    def is_push(self):
        return self.method == "POST" and self.path.endswith("/git-receive-pack")


@dataclass
class Reply:
    """A fault's answer, in place of Git's."""

    status: int
    headers: tuple = ()
    body: bytes = b""


# A fault's answer that closes the connection without a word.
DROP = Reply(0)


class GitServer:
    """Serves the bare repositories under `root`, on a free port.

    `basic` is a (user, password) pair and `bearer` a token; either may be changed while it runs. With
    `tls`, `ca_bundle` holds the certificate to trust.

    Faults: `before(request)` runs ahead of Git and `after(request)` once Git is done. Either may block, or
    return a Reply or DROP to be sent instead. `stop()` and `start()` take the server down and bring it
    back on the same port.

    Counts: `requests`, `pushes`, and `seconds` of Git's own time.
    """

    def __init__(self, root, basic=None, bearer=None, tls=False, port=0, host="127.0.0.1"):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.basic, self.bearer, self.host, self.port = basic, bearer, host, port
        self.before = self.after = None
        self.requests = self.pushes = 0
        self.seconds = 0.0
        self.ca_bundle = ""
        self._context = self._make_certificate() if tls else None
        self._backend = Path(git(self.root, "--exec-path")) / "git-http-backend"
        self._lock = threading.Lock()
        self._server = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = _Server((self.host, self.port), _Handler)
        self._server.owner, self._server.connections = self, set()
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        server, self._server = self._server, None
        if server:
            server.shutdown()
            server.server_close()
            for connection in list(server.connections):
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def url(self, name):
        return f"{'https' if self._context else 'http'}://{self.host}:{self.port}/{name}.git"

    def path(self, name):
        return self.root / f"{name}.git"

    def create(self, name, files=None, bundle=None):
        """As `create_repository`. Returns the URL."""
        create_repository(self.path(name), files, bundle)
        return self.url(name)

    def git(self, name, *arguments, input=None):
        return git(self.path(name), *arguments, input=input)

    def commit(self, name, files, **options):
        return commit(self.path(name), files, **options)

    def refs(self, name):
        lines = self.git(name, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        return dict(line.split() for line in lines)

    def hook(self, name, hook, script):
        """Installs a shell script as a hook, such as `pre-receive`. None removes it."""
        path = self.path(name) / "hooks" / hook
        path.unlink(missing_ok=True)
        if script is not None:
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)

    def answer(self, request):
        with self._lock:
            self.requests += 1
        if self.before and (reply := self.before(request)):
            return reply
        if not self._admits(request.headers.get("authorization")):
            return Reply(401, (("WWW-Authenticate", 'Basic realm="git"'),))
        reply = self._run_backend(request)
        return (self.after and self.after(request)) or reply

    def _admits(self, authorization):
        accepted = [f"Bearer {self.bearer}"] if self.bearer else []
        if self.basic:
            accepted.append(f"Basic {base64.b64encode(':'.join(self.basic).encode()).decode()}")
        return not accepted or authorization in accepted

    def _run_backend(self, request):
        path, _, query = request.path.partition("?")
        environment = ENVIRONMENT | {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "tester",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": unquote(path),
            "QUERY_STRING": query,
            "CONTENT_LENGTH": str(len(request.body)),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
        }
        started = time.perf_counter()
        output = subprocess.run(
            [self._backend], input=request.body, env=environment, capture_output=True
        ).stdout
        with self._lock:
            self.seconds += time.perf_counter() - started
            self.pushes += request.is_push
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        headers.pop("Content-Length", None)
        return Reply(int(headers.pop("Status", "200" if head else "500")[:3]), tuple(headers.items()), body)

    def _make_certificate(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.TemporaryDirectory() as directory:
            command = (
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
                " -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost -keyout key -out cert"
            )
            subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
            context.load_cert_chain(Path(directory, "cert"), Path(directory, "key"))
            self.ca_bundle = Path(directory, "cert").read_text()
        return context


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def finish_request(self, request, client_address):
        # A client that hangs up, or distrusts the certificate, is no fault of the server's.
        with contextlib.suppress(OSError):
            if context := self.owner._context:
                request = context.wrap_socket(request, server_side=True)
            self.connections.add(request)
            try:
                super().finish_request(request, client_address)
            finally:
                self.connections.discard(request)
                request.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.owner.answer(Request(self.command, self.path, headers, self._body()))
        if reply is DROP:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        for name, value in (*reply.headers, ("Content-Length", len(reply.body))):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    do_POST = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        pass
