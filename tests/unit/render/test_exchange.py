"""Functions that are not built in: what they are sent, and how their output is folded back."""

import copy
import random
import re

import pytest
import yaml

from lanai_core.errors import Reason
from lanai_functions.runtime import Output
from tests.unit.render.support import Rendered, kptfile, resource
from tests.unit.render.test_pipeline import HAND_WRITTEN

FILES = {
    "Kptfile": kptfile("image: example.com/fn, configMap: {count: 3}"),
    "web.yaml": HAND_WRITTEN + "---\n" + HAND_WRITTEN.replace("web ", "api "),
    "empty.yaml": resource("e", rest="  annotations: {}\n"),
    "sub/Kptfile": kptfile(),
    "sub/data.json": '{\n  "apiVersion": "v1",\n  "kind": "Secret",\n  "metadata": {"name": "j"}\n}\n',
}


def rewriting(edit):
    """A function that, like many, drops comments, anchors and key order."""

    def function(data):
        document = yaml.safe_load(data)
        document["items"] = [
            copy.deepcopy(item) for item in yaml.safe_load(yaml.safe_dump(document))["items"]
        ]
        edit(document)
        return Output(yaml.safe_dump(document).encode())

    return function


def test_the_function_is_told_where_each_resource_is():
    seen = {}
    rendered = Rendered(FILES, rewriting(seen.update))
    assert (rendered.error, list(rendered.put)) == (None, ["Kptfile"])
    assert seen["functionConfig"]["data"] == {"count": "3"}
    keys = [f"internal.config.kubernetes.io/{key}" for key in ("package-path", "path", "index")]
    places = [[item["metadata"]["annotations"][key] for key in keys] for item in seen["items"]]
    assert places[3:] == [["/", "web.yaml", "1"], ["/sub", "Kptfile", "0"], ["/sub", "data.json", "0"]]
    assert seen["items"][2]["spec"]["template"]["metadata"] == {"annotations": {"note": "folded text"}}


def test_only_the_edit_shows():
    rendered = Rendered(FILES, rewriting(lambda d: d["items"][2]["spec"].update(replicas=2)))
    assert rendered.text("web.yaml") == FILES["web.yaml"].replace("replicas: 1", "replicas: 2", 1)


def test_comments_reach_the_function_and_its_own_come_back():
    rendered = Rendered(FILES, lambda data: Output(data.replace(b"${replicas}", b"${count}")))
    assert rendered.text("web.yaml") == FILES["web.yaml"].replace("${replicas}", "${count}")


def test_a_comment_that_the_function_moved_is_not_doubled():
    rendered = Rendered(FILES, lambda data: Output(re.sub(rb"-\n +(# Gr)", rb"- \1", data)))
    assert list(rendered.put) == ["Kptfile"]


def test_the_legacy_path_moves_a_resource_with_its_comments():
    move = {"config.kubernetes.io/path": "api.yaml"}
    rendered = Rendered(FILES, rewriting(lambda d: d["items"][3]["metadata"]["annotations"].update(move)))
    assert (rendered.text("web.yaml"), rendered.text("api.yaml")) == tuple(FILES["web.yaml"].split("---\n"))


def test_resources_that_lost_their_marks_stay_in_their_files():
    rendered = Rendered(FILES, rewriting(lambda d: d["items"][5]["metadata"].pop("annotations")))
    assert (list(rendered.put), rendered.deleted) == (["Kptfile"], [])


@pytest.mark.parametrize("seed", range(40))
def test_any_edit_arrives(seed):
    chance, wanted = random.Random(seed), {}

    def edit(document):
        spec = wanted["spec"] = document["items"][2]["spec"]
        for _ in range(4):
            parent = spec
            while (inner := [v for v in parent.values() if isinstance(v, dict)]) and chance.random() < 0.6:
                parent = chance.choice(inner)
            key = chance.choice([*parent, "new"])
            parent[key] = chance.choice([1, True, 1.0, "1", "on", None, "a\nb\n", [{"name": "x"}], {"k": []}])
            if chance.random() < 0.2:
                del parent[key]

    got = yaml.safe_load(Rendered(FILES, rewriting(edit)).text("web.yaml").split("---\n")[0])
    assert yaml.safe_dump(got["spec"]) == yaml.safe_dump(wanted["spec"])
    assert got["metadata"]["annotations"] == {"note": "folded text"}


def test_a_failure_has_its_results_with_file_and_line():
    results = """
      kind: ResourceList
      results:
        items:
        - message: too few
          severity: error
          resourceRef: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: prod}}
          field: {path: spec.replicas, suggestedValue: 3}
    """
    rendered = Rendered(FILES, lambda _: Output(results.encode(), b"\xffbad\n", 3))
    (run,) = rendered.runs
    assert (run.exit_code, run.stderr, run.results[0].proposed_value) == (3, "\ufffdbad\n", "3")
    assert str(rendered.error) == "web.yaml:13: example.com/fn:latest failed with exit code 3: too few"


@pytest.mark.parametrize("stdout", [b"", b"{{", b"hello", b"kind: ResourceList\nitems: 3", b"kind: Pod"])
def test_bad_output_loses_nothing(stdout):
    rendered = Rendered(FILES, lambda _: Output(stdout))
    assert rendered.error.reason in (Reason.RENDER_FAILED, Reason.INVALID_RESOURCE)
    assert (list(rendered.put), rendered.deleted) == (["Kptfile"], [])
