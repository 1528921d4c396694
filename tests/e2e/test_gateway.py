"""JSON, gRPC-Web, webhooks and the gateway's own limits."""

import base64
import hmac
import http.client
import json
import random
import socket
import struct
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlencode

import pytest

from lanai.engine.v1.access_pb2 import Identity
from lanai.engine.v1.engine_api import CaDEngine
from lanai_core.errors import Reason
from lanai_core.limits import MIB
from lanai_rpc.status import STATUS_KEY, from_call
from tests.support import needs
from tests.support.api import WEB, Api, under
from tests.support.git_server import commit, create_repository
from tests.support.server import eventually

DRAFT = "blueprints.app.v1"


@pytest.fixture
def server(single_server):
    return single_server


@pytest.fixture
async def base(engine, namespace, tmp_path):
    """The path of a namespace that has one draft."""
    create_repository(tmp_path / "remote.git")
    api = Api(engine, namespace)
    await api.register("blueprints", tmp_path / "remote.git", {"webhook_secret": "hush"})
    await api.create("blueprints", "app", metadata={"labels": {"tier": "web"}})
    return f"/v1/namespaces/{namespace}"


def details(reply):
    return {detail["@type"].rpartition(".")[2]: detail for detail in reply.json["details"]}


def put_file(server, base, path, data):
    version = server.http("GET", f"{base}/packageRevisions/{DRAFT}").json["metadata"]["resourceVersion"]
    body = {
        "resourceVersion": version,
        "partial": True,
        "files": {path: {"data": base64.b64encode(data).decode()}},
    }
    return server.http("PATCH", f"{base}/packageRevisions/{DRAFT}/files", body)


def announce_body(server, path, size, token=""):
    """Sends a request's head and the start of its body, and returns the status that comes back."""
    with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
        head = (
            f"POST {path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {token}\r\ncontent-length: {size}\r\n"
        )
        connection.sendall(f'{head}\r\n{{"name": "'.encode())
        return int(connection.recv(100).split()[1])


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "reason"),
    [
        ("GET", "/v1/namespaces/a/repositories/b", None, 404, Reason.REPOSITORY_NOT_FOUND),
        ("GET", "/v1/packageRevisions:watch?cursor=x", None, 400, Reason.INVALID_REQUEST),
        ("GET", "/v1/repositories?pagesize=1", None, 400, Reason.INVALID_REQUEST),
        ("POST", "/v1/tokens", b'{"token": ', 400, Reason.INVALID_REQUEST),
        ("POST", "/v1/tokens", b'{"token": 3}', 400, Reason.INVALID_REQUEST),
        ("GET", "/v1/nothing", None, 404, Reason.UNIMPLEMENTED),
    ],
)
def test_errors_have_one_shape_whoever_answers(server, method, path, body, status, reason):
    reply = server.http(method, path, body)
    assert (reply.status, reply.json["code"]) == (status, reason.code)
    assert details(reply)["ErrorInfo"]["reason"] == reason.name
    assert details(reply)["ErrorDetail"]["violations"][0]["message"]
    assert reply.headers["x-request-id"]


def test_a_failed_render_carries_its_functions(server, base):
    kptfile = WEB["Kptfile"].split(b"pipeline:")[0] + (
        b"pipeline:\n  mutators:\n    - image: starlark:v0.5\n      configMap:\n        source: fail('no')\n"
    )
    reply = put_file(server, base, "Kptfile", kptfile)
    assert details(reply)["ErrorInfo"]["reason"] == "RENDER_FAILED"
    assert details(reply)["RenderStatus"]["functions"][0]["exitCode"] == 1


def test_large_binary_files_go_both_ways(server, base):
    data = random.Random(1).randbytes(6 * MIB)
    assert put_file(server, base, "blob.bin", data).status == 200
    files = server.http("GET", f"{base}/packageRevisions/{DRAFT}/files?paths=blob.bin").json["files"]
    assert base64.b64decode(files["blob.bin"]["data"]) == data


def test_selectors_are_form_encoded(server, base):
    def found(labels):
        reply = server.http("GET", f"{base}/packageRevisions?{urlencode({'selector.labels': labels})}")
        return len(reply.json.get("packageRevisions", ()))

    assert (found("tier in (web, db)"), found("tier=db")) == (1, 0)


def test_a_dry_run_can_be_asked_for_in_the_query(server, base):
    assert server.http("POST", f"{base}/packageRevisions/{DRAFT}:propose?validateOnly=true", {}).status == 200
    assert (
        server.http("GET", f"{base}/packageRevisions/{DRAFT}").json["spec"]["lifecycle"] == "LIFECYCLE_DRAFT"
    )


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        (f"/{DRAFT}:propose", b'{"validateonly": true}', "validateonly"),
        (f"/{DRAFT}:propose", b'{"comment": "\\\\", dryRun: true}', "dryRun"),
        (f"/{DRAFT}:propose", b"{'comment': '\"', 'resourceVersoin': 'x'}", "resourceVersoin"),
        (f"/{DRAFT}:propose", '{"é": 1}'.encode(), "??"),
        (f"/{DRAFT}:propose?validateOnly", None, "validateOnly"),
        (":move", b'{"action": 3, "selector": {"repository": "blueprints", "label": "a"}}', "selector.label"),
        (":move", b'{"items": [{"name": "a"}, {"name": "b", "action": 3}]}', "items.action"),
    ],
)
@pytest.mark.parametrize("size", [1, 1000])
def test_an_unknown_field_is_refused(server, base, path, body, named, size):
    with closing(http.client.HTTPConnection(server.address, timeout=60)) as connection:
        chunks = body and (body[start : start + size] for start in range(0, len(body), size))
        headers = {"authorization": f"Bearer {server.token}"}
        connection.request("POST", f"{base}/packageRevisions{path}", chunks, headers)
        reply = connection.getresponse()
        error = json.load(reply)
    assert (reply.status, error["details"][0]["reason"]) == (400, "INVALID_REQUEST")
    assert f"'{named}'" in error["message"]
    assert (
        server.http("GET", f"{base}/packageRevisions/{DRAFT}").json["spec"]["lifecycle"] == "LIFECYCLE_DRAFT"
    )


def test_known_fields_pass_however_the_body_is_cut(server, base):
    revision = server.http("GET", f"{base}/packageRevisions/{DRAFT}").json
    notes = {"any-key": '{"x": [1, \\"], ' * 20, "last": "é\\"}
    revision["metadata"]["annotations"] = notes
    request = {"package_revision": revision, "updateMask": "metadata.annotations", "validateOnly": True}
    body = json.dumps(request).replace("validateOnly", "validate\\u004fnly").encode()
    for size in (1, 2, 7, len(body)):
        with closing(http.client.HTTPConnection(server.address, timeout=60)) as connection:
            chunks = (body[start : start + size] for start in range(0, len(body), size))
            headers = {"authorization": f"Bearer {server.token}"}
            connection.request("PATCH", f"{base}/packageRevisions/{DRAFT}", chunks, headers)
            assert json.load(connection.getresponse())["packageRevision"]["metadata"]["annotations"] == notes


def test_a_stream_that_fails_midway_says_so_in_its_last_line(server, base, namespace):
    token = {"name": namespace, "grants": [{"role": "ROLE_VIEWER"}]}
    secret = server.http("POST", "/v1/tokens", {"token": token}).json["secret"]
    command = [needs.program("curl"), "-sN", "--noproxy", "*", "-H", f"authorization: Bearer {secret}"]
    with subprocess.Popen(
        [*command, f"{server.url}{base}/packageRevisions:watch"], stdout=subprocess.PIPE
    ) as curl:
        try:
            assert any(b"initialEventsEnd" in line for line in curl.stdout)
            server.http("DELETE", f"/v1/tokens/{namespace}")

            def stir():
                server.http("POST", f"{base}/packageRevisions/{DRAFT}:propose", {})
                server.http("POST", f"{base}/packageRevisions/{DRAFT}:reject", {})
                return curl.poll() is not None

            eventually(stir, "the watch to end")
            last = json.loads(curl.stdout.read().splitlines()[-1])
            assert last["error"]["violations"][0]["reason"] == "UNAUTHENTICATED"
        finally:
            curl.kill()


def test_grpc_web(server):
    def call(token):
        headers = {"content-type": "application/grpc-web+proto"}
        return server.http(
            "POST", "/lanai.engine.v1.CaDEngine/GetIdentity", bytes(5), token=token, headers=headers
        )

    body = call(server.token).body
    (size,) = struct.unpack_from(">I", body, 1)
    assert Identity.FromString(body[5 : 5 + size]).user == "admin"
    assert b"grpc-status:0" in body[5 + size :]

    refusal = call("wrong").headers
    trailers = [(STATUS_KEY, base64.b64decode(refusal[STATUS_KEY] + "=="))]
    assert from_call(int(refusal["grpc-status"]), "", trailers).hint.startswith("Send 'authorization")


def test_a_webhook_is_checked_against_its_raw_body(server, base, tmp_path):
    body = b'{ "ref":"refs/heads/main", "odd": "\xff" }\n'

    def post(secret):
        signature = "sha256=" + hmac.digest(secret, body, "sha256").hex()
        headers = {"x-hub-signature-256": signature, "content-type": "application/json"}
        return server.http("POST", f"{base}/repositories/blueprints:webhook", body, token="", headers=headers)

    commit(tmp_path / "remote.git", under("web", WEB))
    assert post(b"wrong").status == 401
    assert post(b"hush").status == 200
    eventually(lambda: server.http("GET", f"{base}/packages/blueprints.web").status == 200, "the sync")


@pytest.mark.parametrize(
    ("path", "size", "status"),
    [
        ("/v1/namespaces/a/packageRevisions", 100 * MIB, 401),
        ("/v1/namespaces/a/repositories/b:webhook", 9 * MIB, 413),
        ("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", MIB, 413),
    ],
)
def test_a_large_body_without_a_token_is_refused_before_it_arrives(server, path, size, status):
    assert announce_body(server, path, size) == status


def test_a_body_of_unstated_length_is_counted(server):
    with closing(http.client.HTTPConnection(server.address, timeout=60)) as connection:
        frame = struct.pack(">BI", 0, 100 * MIB) + bytes(100_000)
        headers = {"content-type": "application/grpc-web+proto"}
        connection.request("POST", "/grpc.health.v1.Health/Check", iter([frame]), headers)
        assert "too long" in connection.getresponse().headers["grpc-message"].lower()


def test_the_openapi_document_is_served_whole_and_current(server):
    document = server.http("GET", "/openapi.json", token="").json
    operations = {
        operation["operationId"] for path in document["paths"].values() for operation in path.values()
    }
    assert set(CaDEngine.DESCRIPTOR.methods_by_name) <= operations
    references = {part.split('"')[0] for part in json.dumps(document).split("#/components/schemas/")[1:]}
    assert references == set(document["components"]["schemas"])
    subprocess.run([sys.executable, needs.ROOT / "tools" / "openapi.py", "--check"], check=True)
