import json
import random

import pytest
import yaml

from lanai_cli import stream
from lanai_core.errors import LanaiError
from lanai_core.files import EXECUTABLE, SYMLINK, File, overlay
from lanai_yaml import Map

HEAD = "apiVersion: v1\nkind: ConfigMap\n"
RESOURCES = {
    "Kptfile": "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: # kpt-merge: /p\n  name: p\n",
    "two.yaml": f"# Licence\n\n{HEAD}metadata:\n    name: a   # odd\n"
    f"---\n# only a comment\n---\n{HEAD}metadata: {{name: b}}",
    "crlf.yaml": f"\ufeff{HEAD}metadata:\n  name: größe\ndata:\n  text: |\n    one\n    two\n".replace(
        "\n", "\r\n"
    ),
    "anchors.yaml": f"{HEAD}metadata:\n  name: c\n  annotations: &a\n    x: y\ndata: *a\n",
    "anchors2.yaml": f"{HEAD}data: &a\n  x: z\nmetadata:\n  name: d\n  annotations: *a\n",
    "empty-annotations.yaml": f"{HEAD}metadata:\n  name: e\n  annotations: {{}}\n",
    "null-annotations.yaml": f"{HEAD}metadata:\n  name: f\n  annotations:\n",
    "own-path.yaml": f"{HEAD}metadata:\n  name: g\n  annotations:\n    config.kubernetes.io/path: old.yaml\n",
    "sub/kustomization.yaml": "kind: Kustomization\nresources:\n- a.yaml\n",
    "data.json": '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "h"}}\n',
}
OTHERS = {
    "README.md": File(b"# Read me\n"),
    "run.sh": File(b"#!/bin/sh\n", EXECUTABLE),
    "logo.png": File(b"\x89PNG\xff"),
    "link.yaml": File(b"two.yaml", SYMLINK),
    "comment.yaml": File(b"# nothing yet\n"),
    "values.yaml": File(b"replicas: 1\n"),
    "template.yaml": File(b"{{ if }}: [\n"),
}
FILES = {path: File(text.encode()) for path, text in RESOURCES.items()} | OTHERS


def piped(files, tool=lambda text: text):
    text = stream.encode(files, Map({"kind": "Pin"}), ".pin").decode()
    items = stream.items_of(tool(text).encode())
    return stream.changes(files, [item for item in items if item.text_at("kind") != "Pin"])


def test_a_round_trip_changes_no_byte():
    assert piped(FILES) == ({}, [])
    chance = random.Random(1)
    for _ in range(10):
        assert piped(dict(chance.sample(sorted(FILES.items()), 5))) == ({}, [])


def test_a_tool_that_drops_comments_and_layout_changes_no_byte():
    files = {path: file for path, file in FILES.items() if "anchors" not in path}
    assert piped(files, lambda text: json.dumps(yaml.safe_load(text))) == ({}, [])


def test_an_edit_changes_only_its_own_line():
    put, deleted = piped(FILES, lambda text: text.replace("name: größe", "name: size"))
    assert (put, deleted) == (
        {"crlf.yaml": File(RESOURCES["crlf.yaml"].replace("größe", "size").encode())},
        [],
    )


def test_resources_are_added_moved_and_removed():
    files = {path: FILES[path] for path in ("Kptfile", "two.yaml", "data.json", *OTHERS)}

    def tool(text):
        items = yaml.safe_load(text.replace("data.json", "moved.yaml"))["items"]
        items = [item for item in items if item["metadata"].get("name") != "a"]
        return yaml.safe_dump_all([*items, {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}}])

    after = overlay(files, *piped(files, tool))
    assert sorted(after.keys() - OTHERS.keys()) == ["Kptfile", "moved.yaml", "secret_s.yaml", "two.yaml"]
    assert OTHERS.items() <= after.items()
    assert [one["metadata"] for one in yaml.safe_load_all(after["two.yaml"].data) if one] == [{"name": "b"}]
    assert yaml.safe_load(after["moved.yaml"].data) == json.loads(RESOURCES["data.json"])


@pytest.mark.parametrize("path", ["README.md", "values.yaml", "link.yaml"])
def test_a_resource_cannot_overwrite_another_kind_of_file(path):
    with pytest.raises(LanaiError, match="not a file of resources"):
        piped(FILES, lambda text: text.replace("data.json", path))
