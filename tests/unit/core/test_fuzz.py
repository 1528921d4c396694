"""Seeded text for the parsers of names, refs, paths, annotations, field paths and YAML."""

import contextlib
import json
import posixpath
import random

import pytest
import yaml
from dulwich.refs import check_ref_format

from lanai_core import names, paths
from lanai_core.errors import LanaiError, Reason
from lanai_functions import FunctionFailed, Resource
from lanai_functions.builtins._field_path import FieldPath
from lanai_git.format import commits, layout, tasks
from lanai_validation import forms
from lanai_yaml import load, parse

NAME_PIECES = [*"aabb01--//.A @{~^:*\\\n\0é", "..", ".lock", ".git", "v1"]


def texts(seed, pieces, most, count=3000):
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randint(0, most))) for _ in range(count)]


def test_a_valid_name_makes_a_legal_ref_and_comes_back_from_it():
    pairs = zip(texts(1, NAME_PIECES, 4, 20_000), texts(2, NAME_PIECES, 2, 20_000), strict=True)
    valid = {pair for pair in pairs if not any(forms.identity("repo", *pair))}
    assert len(valid) > 50
    for package, workspace in valid:
        place = layout.Place(layout.DRAFTS, package, workspace)
        assert check_ref_format(place.ref.encode())
        assert layout.parse(place.ref) == place
    assert len({names.revision_name("repo", *pair) for pair in valid}) == len(valid)


def test_any_ref_is_read_or_passed_over():
    for text in texts(3, [*NAME_PIECES, "drafts/", "proposed/", "9" * 30, "٣"], 6):
        for prefix in layout.HEADS, layout.TAGS:
            if place := layout.parse(prefix + text):
                assert "/" not in place.leaf
                assert 0 <= layout.number(place.leaf) < 2**63
                assert not place.path or place.ref == prefix + text


def test_an_accepted_path_stays_in_the_package():
    for path in texts(4, [*NAME_PIECES, ".GIT", "\x1b", "\u200c"], 6):
        if not paths.path_fault(path):
            assert posixpath.normpath(f"/package/{path}") == f"/package/{path}"
            assert ".git" not in path.lower().replace("\u200c", "").split("/")
            assert min(path) >= " "


def test_any_annotation_is_read_or_passed_over():
    rng = random.Random(5)
    keys = "package workspaceName revision task type init clone upgrade edit upstreamRef git name keywords"

    def value(depth):
        if depth and rng.random() < 0.7:
            return {key: value(depth - 1) for key in rng.sample(keys.split(), 6)}
        return rng.choice(
            [None, 1, 1e99, True, [], [1, "a"], "", "\ud800", "init", "clone", "upgrade", "edit"]
        )

    found = 0
    for _ in range(500):
        line = json.dumps(value(3))
        line = line[: rng.choice([len(line)] * 4 + [rng.randrange(len(line))])]
        for annotation in commits.Commit(
            "", f"tree {'1' * 40}\n\nSubject\n\nkpt:{line}\n".encode()
        ).annotations:
            found += isinstance(annotation.path, str)
            if task := tasks.from_porch(annotation.task):
                task.SerializeToString()
    assert found > 20


@pytest.mark.parametrize("many", [False, True])
def test_any_field_path_is_followed_or_refused(many):
    text = "a:\n- {name: x, b: [1, ~]}\n- x\nb: {c.d: 1}\n"
    pieces = [*"....ab01-*[]=\\( é", "[name=x]", "[=x]", "[c.d]", "-1", "9" * 20]
    for path in texts(6, pieces, 7, 1500):
        file = parse(text)
        with contextlib.suppress(FunctionFailed):
            field_path, resource = FieldPath(path, many=many), Resource(file.documents[0])
            found = field_path.find(resource)
            assert file.dump().decode() == text
            assert set(found) <= set(field_path.find(resource, create=True))
            assert load(file.dump()) == [file.documents[0].plain()]


def test_any_text_is_yaml_that_can_be_edited_or_is_refused():
    pieces = [
        *"ab1 \n\n\"'[]{},#|>\t\r",
        ": ",
        "- ",
        "? ",
        "&x ",
        "*x ",
        "!t ",
        "---\n",
        "<<: ",
        "  ",
        "\\ud83d",
    ]
    for text in texts(7, pieces, 9, 4000):
        try:
            file = parse(f"k: {text}")
        except LanaiError as error:
            assert error.reason is Reason.INVALID_YAML
            continue
        expected = load(file.dump())
        file.documents[0].set("new", expected[0].setdefault("new", "value"))
        assert load(file.dump()) == expected, text
        list(yaml.parse(file.dump(), yaml.CBaseLoader))
