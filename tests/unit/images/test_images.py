"""Against a small registry with token auth. tests/cluster has a real one, with TLS and a password."""

import asyncio
import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lanai_core.errors import Reason
from lanai_images import credentials
from lanai_images.access import RegistryAccess
from lanai_images.cache import Images
from lanai_images.reference import parse
from tests.support.api import refused

LOGIN = base64.b64encode("üser:pass:word".encode()).decode()


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.documents, self.headers, self.served, self.logins = {}, {}, [], set()
        self.private = self.down = False

    def put(self, kind, document, *tags):
        data = json.dumps(document).encode()
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        self.documents |= {f"/v2/team/fn/{kind}/{key}": data for key in (digest, *tags)}
        return digest

    def push(self, *tags, **process):
        return self.put("manifests", {"config": {"digest": self.put("blobs", {"config": process})}}, *tags)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, given = self.server, self.headers.get("Authorization")
        registry.logins.add(given)
        if registry.down:
            self.answer(503)
        elif self.path.startswith("/token?"):
            allowed = "scope=repository" in self.path and (given == f"Basic {LOGIN}" or not registry.private)
            self.answer(*((200, b'{"token": "t"}') if allowed else (401,)))
        elif given != "Bearer t":
            challenge = (
                f'Bearer realm="http://{registry.host}/token",service="s",scope="repository:team/fn:pull"'
            )
            self.answer(401, headers={"WWW-Authenticate": challenge})
        else:
            registry.served.append(f"{self.command} {self.path.split('/')[4]}")
            found = registry.documents.get(self.path, b"")
            digest = {"Docker-Content-Digest": f"sha256:{hashlib.sha256(found).hexdigest()}"}
            self.answer(200 if found else 404, found, registry.headers.get(self.path, digest))

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.01,)).start()
        registry.now = 0
        registry.images = Images(RegistryAccess(plain_http=(registry.host,)), lambda: registry.now)
        registry.image = lambda suffix: registry.images.image(parse(f"{registry.host}/team/fn{suffix}"))
        yield registry
        registry.shutdown()


@pytest.mark.parametrize(
    ("image", "full"),
    [
        ("team/fn:v1", "docker.io/team/fn:v1"),
        ("index.docker.io/busybox", "docker.io/library/busybox"),
        ("localhost/fn", "localhost/fn"),
        (f"Host.example:5000/a/fn:V1@sha256:{'0' * 64}", f"host.example:5000/a/fn:V1@sha256:{'0' * 64}"),
    ],
)
def test_names_are_completed_as_docker_does(image, full):
    assert str(parse(image)) == full


async def test_callers_share_one_lookup_and_a_moved_tag_is_noticed(registry):
    first = registry.push("v1", Entrypoint=["/fn"], Cmd=["--flag"])
    found = await asyncio.gather(*(registry.image(":v1") for _ in range(20)))
    assert {(one.digest, one.command) for one in found} == {(first, ("/fn", "--flag"))}
    registry.now += 31
    await registry.image(":v1")
    assert registry.served == ["GET manifests", "GET blobs", "HEAD manifests"]

    second = registry.push("v1", Entrypoint=None, Cmd=["/new"])
    assert (await registry.image(":v1")).digest == first
    registry.now += 31
    assert (await registry.image(":v1")).digest == second
    assert (await registry.image(f":v1@{first}")).command == ("/fn", "--flag")


async def test_an_outage_keeps_the_last_answer_but_a_deletion_does_not(registry):
    digest = registry.push("v1", Cmd=["/fn"])
    await registry.image(":v1")
    registry.down, registry.now = True, 31
    assert (await registry.image(":v1")).digest == digest
    with refused(Reason.REMOTE_UNREACHABLE, "HTTP 503"):
        await registry.image(":v2")
    registry.down, registry.now, registry.documents = False, 62, {}
    with refused(Reason.FUNCTION_NOT_FOUND, "team/fn:v1"):
        await registry.image(":v1")


async def test_an_index_gives_its_own_digest_and_the_linux_command(registry):
    def entry(system, architecture):
        digest = registry.push(Entrypoint=[f"/{system}-{architecture}"])
        return {"digest": digest, "platform": {"os": system, "architecture": architecture}}

    others = [entry("unknown", "unknown"), entry("windows", "amd64")]
    linux = [entry("linux", one) for one in ("mips", "amd64", "arm64")]
    index = registry.put("manifests", {"manifests": others + linux}, "v1")
    found = await registry.image(":v1")
    assert found.digest == index and found.command in (("/linux-amd64",), ("/linux-arm64",))
    registry.put("manifests", {"manifests": others}, "v2")
    with refused(Reason.FUNCTION_UNAVAILABLE, "no image for Linux"):
        await registry.image(":v2")


async def test_a_constraint_reads_every_page_of_tags(registry):
    path, name = "/v2/team/fn/tags/list", parse(f"{registry.host}/team/fn")
    registry.documents[path] = b'{"tags": ["latest", "v0.4.9", "v0.5.0"]}'
    registry.headers[path] = {"Link": f'<{path}?last=v0.5.0>; rel="next"'}
    registry.documents[f"{path}?last=v0.5.0"] = b'{"tags": ["v0.4.10"]}'
    assert (await registry.images.highest(name, "~0.4")).tag == "v0.4.10"
    with refused(Reason.FUNCTION_NOT_FOUND, "fits '>1'"):
        await registry.images.highest(name, ">1")


async def test_credentials_are_exchanged_for_a_token(registry, tmp_path):
    registry.private, digest = True, registry.push("v1", Cmd=["/fn"])
    (tmp_path / "config.json").write_text(json.dumps({"auths": {"other.example": {"auth": LOGIN}}}))
    with refused(Reason.FUNCTION_UNAVAILABLE, "denied access"):
        await registry.image(":v1")
    config = json.dumps({"auths": {f"https://{registry.host}/v2/": {"auth": LOGIN}}}, indent=2)
    (tmp_path / "config.json").write_text(config.replace("\n", "\r\n"), "utf-8-sig")
    assert (await registry.image(":v1")).digest == digest


async def test_a_netrc_login_is_not_sent(registry, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    digest = registry.push("v1", Cmd=["/fn"])
    assert (await registry.image(":v1")).digest == digest and registry.logins == {None, "Bearer t"}


def test_a_credential_helper_is_asked(tmp_path, monkeypatch):
    helper = tmp_path / "docker-credential-test"
    helper.write_text('#!/bin/sh\nread host; echo "{\\"Username\\": \\"u\\", \\"Secret\\": \\"$host\\"}"\n')
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "config").write_text('{"auths": {"a.example": {}}, "credHelpers": {"a.example": "test"}}')
    access = RegistryAccess(docker_config=str(tmp_path / "config"))
    assert credentials.find(access, "a.example") == ("u", "a.example")
    assert credentials.find(access, "b.example") is None
    (tmp_path / "config").write_text("{")
    with refused(Reason.FUNCTION_UNAVAILABLE, "cannot read the registry credentials"):
        credentials.find(access, "a.example")


async def test_bad_answers_are_refused(registry):
    registry.push("empty")
    forged = registry.push(Cmd=["/fn"])
    registry.documents[f"/v2/team/fn/manifests/{forged}"] += b" "
    registry.documents["/v2/team/fn/manifests/page"] = b"<html>"
    registry.documents["/v2/team/fn/manifests/huge"] = b" " * 9_000_000
    for suffix, phrase in {
        ":empty": "neither an entrypoint nor a command",
        f"@{forged}": "does not match",
        ":page": "malformed",
        ":huge": "larger than 8 MiB",
    }.items():
        with refused(Reason.FUNCTION_UNAVAILABLE, phrase):
            await registry.image(suffix)


async def test_plain_http_needs_the_setting_and_a_closed_port_fails_at_once(registry):
    reference = parse(f"{registry.host}/team/fn:v1")
    with refused(Reason.FUNCTION_UNAVAILABLE, "TLS failed"):
        await Images(RegistryAccess()).image(reference)
    with refused(Reason.FUNCTION_UNAVAILABLE, "cannot load the CA file /absent"):
        await Images(RegistryAccess(ca_file="/absent")).image(reference)
    registry.shutdown()
    registry.server_close()
    with refused(Reason.REMOTE_UNREACHABLE, "Connection refused"):
        await registry.images.image(reference)
