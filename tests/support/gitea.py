"""A real Gitea on loopback, over HTTPS and SSH, for tests and benchmarks.

with Gitea(tmp_path / "gitea") as gitea:
    url = gitea.create("blueprints", {"app/Kptfile": "..."})
    server.lanai("repo", "register", url, *gitea.flags("https"))
    gitea.refs("blueprints")
"""

import base64
import configparser
import http.client
import json
import os
import secrets
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import asyncssh

from tests.support import needs
from tests.support.git_server import git
from tests.support.server import PATIENCE, eventually, free_port

USER = "robot"


def make_ca(directory):
    """Writes `ca.pem`, and `cert.pem` and `key.pem` for 127.0.0.1 signed by it. Returns the first."""
    directory.mkdir(parents=True, exist_ok=True)
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    for arguments in (
        "-subj /CN=Private-CA -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem",
        "-subj /CN=gitea -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        " -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem",
    ):
        command = [needs.program("openssl"), *request.split(), *arguments.split()]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return directory / "ca.pem"


def make_ssh_key(path, algorithm="ssh-ed25519"):
    """Writes a private key, and returns the public one."""
    key = asyncssh.generate_private_key(algorithm)
    key.write_private_key(path)
    return key.export_public_key().decode().strip()


class Gitea:
    """One account, USER, owns every repository, and all are private. `tls=False` serves plain HTTP.

    Credentials: `password`, `ca_file`, `key_file` and `known_hosts_file`.
    """

    def __init__(self, directory, tls=True):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.scheme = "https" if tls else "http"
        self.port, self.ssh_port = free_port(), free_port()
        self.password = secrets.token_hex()
        self.ca_file = make_ca(self.directory / "tls")
        self.key_file = self.directory / "id_ed25519"
        self.known_hosts_file = self.directory / "known_hosts"
        self.process = None
        self._log = self.directory / "gitea.log"
        self._config = self.directory / "app.ini"
        self._command = [needs.program("gitea"), "--work-path", self.directory, "--config", self._config]
        self._options = {"cwd": self.directory, "env": {"PATH": needs.SEARCH_PATH, "HOME": self.directory}}

    def __enter__(self):
        host_key = make_ssh_key(self.directory / "host_key", "ssh-rsa")
        self.known_hosts_file.write_text(f"[127.0.0.1]:{self.ssh_port} {host_key}\n")
        self._configure()
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self._command, "web"], stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )
        try:
            eventually(self._is_ready, "Gitea")
            account = ["--username", USER, "--password", self.password, "--email", "robot@example.com"]
            create = ["admin", "user", "create", "--admin", "--must-change-password=false", *account]
            subprocess.run([*self._command, *create], check=True, **self._options)
            self.add_key(self.key_file)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def url(self, name, transport="https"):
        if transport == "ssh":
            return f"ssh://git@127.0.0.1:{self.ssh_port}/{USER}/{name}.git"
        return f"{self.scheme}://127.0.0.1:{self.port}/{USER}/{name}.git"

    def flags(self, transport="https"):
        """The credentials, for `lanai repo register`."""
        if transport == "ssh":
            return ["--repo-ssh-key-file", self.key_file, "--repo-known-hosts-file", self.known_hosts_file]
        login = ["--repo-basic-username", USER, "--repo-basic-password", self.password]
        return [*login, "--repo-ca-file", self.ca_file]

    def create(self, name, files=None):
        """Makes a repository with one commit on `main`; with `files={}`, with none. Returns the URL."""
        self.api("POST", "user/repos", {"name": name, "private": True, "default_branch": "main"})
        if files != {}:
            self.add_files(name, files or {"README.md": "Packages\n"})
        return self.url(name)

    def add_files(self, name, files):
        """Commits new files to `main`, as Gitea's editor does."""
        changes = [
            {"operation": "create", "path": path, "content": base64.b64encode(text.encode()).decode()}
            for path, text in files.items()
        ]
        self.api("POST", f"repos/{USER}/{name}/contents", {"files": changes})

    def push(self, name, source):
        """Pushes every ref of a local repository."""
        header = f"http.extraHeader=Authorization: {self._authorization}"
        git(source, "-c", header, "-c", f"http.sslCAInfo={self.ca_file}", "push", "--mirror", self.url(name))

    def git(self, name, *arguments):
        """Runs Git in Gitea's own copy. Only read: Gitea would not notice a write."""
        return git(self.directory / "repositories" / USER / f"{name}.git", *arguments)

    def refs(self, name):
        lines = self.git(name, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        return dict(line.split() for line in lines)

    def add_key(self, path):
        """Writes a new SSH key that the account accepts, and returns its id."""
        return self.api("POST", "user/keys", {"title": secrets.token_hex(), "key": make_ssh_key(path)})["id"]

    def api(self, method, path, body=None):
        """Calls /api/v1/`path` as the account."""
        headers = {"authorization": self._authorization, "content-type": "application/json"}
        status, reply = self._request(method, f"/api/v1/{path}", body and json.dumps(body), headers)
        assert status < 300, f"{method} {path}: {status} {reply}"
        return json.loads(reply or "null")

    @property
    def _authorization(self):
        return "Basic " + base64.b64encode(f"{USER}:{self.password}".encode()).decode()

    def _request(self, method, path, body=None, headers=None):
        if self.scheme == "https":
            context = ssl.create_default_context(cafile=self.ca_file)
            connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=PATIENCE, context=context
            )
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with closing(connection):
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read()

    def _is_ready(self):
        assert self.process.poll() is None, f"Gitea has exited:\n{self._log.read_text()}"
        try:
            return self._request("GET", "/api/healthz")[0] == 200
        except OSError:
            return False

    def _configure(self):
        off = {"ENABLED": "false"}
        root = f"{self.scheme}://127.0.0.1:{self.port}/"
        sections = {
            "server": {
                "PROTOCOL": self.scheme,
                "DOMAIN": "127.0.0.1",
                "HTTP_ADDR": "127.0.0.1",
                "HTTP_PORT": self.port,
                "ROOT_URL": root,
                "LOCAL_ROOT_URL": root,
                "CERT_FILE": self.directory / "tls" / "cert.pem",
                "KEY_FILE": self.directory / "tls" / "key.pem",
                "START_SSH_SERVER": "true",
                "BUILTIN_SSH_SERVER_USER": "git",
                "SSH_LISTEN_HOST": "127.0.0.1",
                "SSH_PORT": self.ssh_port,
                "SSH_SERVER_HOST_KEYS": self.directory / "host_key",
                "OFFLINE_MODE": "true",
            },
            "database": {"DB_TYPE": "sqlite3", "SQLITE_JOURNAL_MODE": "WAL", "SQLITE_TIMEOUT": 30_000},
            "repository": {"ROOT": self.directory / "repositories", "DISABLE_MIGRATIONS": "true"},
            # Every request with a password hashes it, so the default would dominate any timing.
            "security": {"INSTALL_LOCK": "true", "PASSWORD_HASH_ALGO": "pbkdf2$1$50"},
            "service": {"DISABLE_REGISTRATION": "true"},
            "webhook": {"ALLOWED_HOST_LIST": "loopback"},
            "log": {"LEVEL": "Warn"},
            # Nothing leaves the machine.
            "picture": {"DISABLE_GRAVATAR": "true", "ENABLE_FEDERATED_AVATAR": "false"},
            "openid": {"ENABLE_OPENID_SIGNIN": "false", "ENABLE_OPENID_SIGNUP": "false"},
            **dict.fromkeys(
                ("cron.update_checker", "actions", "federation", "mailer", "mirror", "oauth2", "packages"),
                off,
            ),
        }
        parser = configparser.ConfigParser(interpolation=None)
        parser.optionxform = str
        parser.read_dict(sections)
        with self._config.open("w") as file:
            # CI containers have no other user.
            file.write("I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n" if os.geteuid() == 0 else "")
            parser.write(file)
