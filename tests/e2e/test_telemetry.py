"""One write, as the log, the metrics and the traces tell it."""

import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import WEB, under
from tests.support.git_server import create_repository, git
from tests.support.server import MODES, Server, free_port

TRACE_ID = "0af7651916cd43dd8448eb211c80319c"
PHASES = {"Validator", "DraftCommit", "TaskCoordinator", "Renderer", "GitAdapter"}
FUNCTIONS = {"set-namespace", "apply-setters"}


@pytest.fixture
def collector():
    class Collector(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            spans.extend(
                span for one in request.resource_spans for scope in one.scope_spans for span in scope.spans
            )
            return trace_service_pb2.ExportTraceServiceResponse()

    spans = []
    server = grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Collector(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield f"http://127.0.0.1:{port}", spans
    server.stop(0)


def scrape(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as reply:
        families = text_string_to_metric_families(reply.read().decode())
        return [sample for family in families for sample in family.samples]


@pytest.mark.parametrize("mode", MODES)
def test_a_clone_is_logged_counted_and_traced(tmp_path, collector, mode):
    endpoint, spans = collector
    port = free_port()
    settings = {"log": {"level": "debug"}, "metrics": {"port": port}, "traces": {"endpoint": endpoint}}
    create_repository(tmp_path / "remote.git", under("web", WEB))
    git(tmp_path / "remote.git", "tag", "web/v1", "main")
    repository = {"metadata": {"name": "repo"}, "spec": {"git": {"repo": str(tmp_path / "remote.git")}}}
    place = {"repository": "repo", "packageName": "shop", "workspaceName": "v1"}
    revision = {"spec": {**place, "tasks": [{"clone": {"upstream": "repo.web.v1"}}]}}
    with Server(tmp_path, mode, settings=json.dumps(settings)) as server:
        server.http("POST", "/v1/namespaces/team/repositories", {"repository": repository})
        headers = {"traceparent": f"00-{TRACE_ID}-b7ad6b7169203331-01"}
        reply = server.http(
            "POST", "/v1/namespaces/team/packageRevisions", {"packageRevision": revision}, headers=headers
        )
        assert reply.status == 200
        server.http("GET", "/v1/identity", token="wrong")
        samples = scrape(port)

    lines = [json.loads(line) for line in server.log.splitlines() if not line.startswith("Lanai is ready")]
    own = [line for line in lines if line.get("request_id") == reply.headers["x-request-id"]]
    assert {line["message"].partition("/")[0] for line in own} >= PHASES
    assert {line["trace_id"] for line in own} == {TRACE_ID}
    expected = {"message": "CaDEngine/CreatePackageRevision", "level": "info", "user": "admin", "code": "OK"}
    assert own[-1].items() >= expected.items()

    def labels(metric, label):
        return {sample.labels[label] for sample in samples if sample.name == metric and sample.value}

    assert labels("lanai_call_seconds_sum", "service") >= {"CaDEngine", *PHASES}
    assert labels("lanai_calls_total", "code") == {"OK", "UNAUTHENTICATED"}
    assert {image.rpartition("/")[2] for image in labels("lanai_function_seconds_sum", "image")} == FUNCTIONS
    assert not labels("lanai_calls_in_flight", "method")

    trace = {span.span_id: span for span in spans if span.trace_id.hex() == TRACE_ID}

    def ancestry(span):
        parent = trace.get(span.parent_span_id)
        return [*(ancestry(parent) if parent else []), span.name.partition("/")[0]]

    assert {span.name.partition("/")[0] for span in trace.values()} >= PHASES
    steps = [ancestry(span) for span in trace.values() if span.name == "function"]
    assert steps == [["CaDEngine", "TaskCoordinator", "Renderer", "function"]] * 2
