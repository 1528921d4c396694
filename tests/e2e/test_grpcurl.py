"""grpcurl and curl, with no proto files, through Envoy."""

import json
import subprocess
from contextlib import contextmanager

from tests.support import needs
from tests.support.git_server import create_repository, git

SERVICE = "lanai.engine.v1.CaDEngine"
NAME = "blueprints.web.v1"
DRAFT = {"spec": {"repository": "blueprints", "packageName": "web", "workspaceName": "v1"}}


def run(command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


def registration(tmp_path):
    create_repository(tmp_path / "remote.git")
    return {"metadata": {"name": "blueprints"}, "spec": {"git": {"repo": str(tmp_path / "remote.git")}}}


@contextmanager
def watching(command):
    """Yields the JSON objects that the command prints, on one line each or on several."""

    def events():
        text = ""
        for line in process.stdout:
            text += line
            if line.startswith(("}", '{"')):
                yield json.loads(text)
                text = ""

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            stream = events()
            assert next(stream)["initialEventsEnd"]
            yield stream
        finally:
            process.kill()


def lifecycles(events):
    seen = []
    for event in events:
        if event.get("packageRevision", {}).get("metadata", {}).get("name") == NAME:
            seen.append(event["packageRevision"]["spec"]["lifecycle"].removeprefix("LIFECYCLE_"))
            if seen[-1] == "PUBLISHED":
                break
    return seen


def test_grpcurl_lists_the_api_without_a_token(server):
    grpcurl = [needs.program("grpcurl"), "-plaintext", server.address]
    assert {SERVICE, "evaluator.FunctionEvaluator"} <= set(run([*grpcurl, "list"]).split())
    assert f"{SERVICE}.ApprovePackageRevision" in run([*grpcurl, "list", SERVICE]).split()
    assert json.loads(run([*grpcurl, "grpc.health.v1.Health/Check"])) == {"status": "SERVING"}


def test_grpcurl_publishes_while_another_watches(server, namespace, tmp_path):
    def command(method, **request):
        options = ["-plaintext", "-H", f"authorization: Bearer {server.token}"]
        data = json.dumps({"namespace": namespace, **request})
        return [needs.program("grpcurl"), *options, "-d", data, server.address, f"{SERVICE}/{method}"]

    run(command("RegisterRepository", repository=registration(tmp_path)))
    with watching(command("WatchPackageRevisions")) as events:
        run(command("CreatePackageRevision", packageRevision=DRAFT))
        proposed = json.loads(run(command("ProposePackageRevision", name=NAME)))["packageRevision"]
        run(
            command(
                "ApprovePackageRevision", name=NAME, resourceVersion=proposed["metadata"]["resourceVersion"]
            )
        )
        assert lifecycles(events) == ["DRAFT", "PROPOSED", "PUBLISHED"]
    assert git(tmp_path / "remote.git", "tag").split() == ["web/v1"]


def test_curl_publishes_while_another_watches(server, namespace, tmp_path):
    def command(path, body=None):
        options = [
            "-sSN",
            "--fail-with-body",
            "--noproxy",
            "*",
            "-H",
            f"authorization: Bearer {server.token}",
        ]
        data = [] if body is None else ["-d", json.dumps(body)]
        return [needs.program("curl"), *options, *data, f"{server.url}/v1/namespaces/{namespace}/{path}"]

    run(command("repositories", {"repository": registration(tmp_path)}))
    with watching(command("packageRevisions:watch")) as events:
        run(command("packageRevisions", {"packageRevision": DRAFT}))
        proposed = json.loads(run(command(f"packageRevisions/{NAME}:propose", {})))["packageRevision"]
        version = {"resourceVersion": proposed["metadata"]["resourceVersion"]}
        published = json.loads(run(command(f"packageRevisions/{NAME}:approve", version)))["packageRevision"]
        assert lifecycles(events) == ["DRAFT", "PROPOSED", "PUBLISHED"]
    assert published["status"]["publishedBy"] == "admin"
    assert git(tmp_path / "remote.git", "tag").split() == ["web/v1"]
