"""Compares packages as the conformance data asks: the same files, equal YAML, and no comment lost."""

import os
from collections import Counter
from pathlib import Path

import yaml

from lanai_core.files import EXECUTABLE, REGULAR, SYMLINK, File


class _Loader(yaml.CSafeLoader):
    """A second opinion: it shares no code with Lanai's reader."""


# These are strings to kpt.
_Loader.add_constructor("tag:yaml.org,2002:value", _Loader.construct_yaml_str)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


def read_files(directory):
    """A directory as `Files`. One that is absent is an empty package."""
    files = {}
    for path in sorted(Path(directory).rglob("*")):
        name = path.relative_to(directory).as_posix()
        if path.is_symlink():
            files[name] = File(os.fsencode(os.readlink(path)), SYMLINK)
        elif path.is_file():
            files[name] = File(path.read_bytes(), EXECUTABLE if path.stat().st_mode & 0o100 else REGULAR)
    return files


def is_yaml(path):
    return path.endswith((".yaml", ".yml", ".json")) or path.rpartition("/")[2] == "Kptfile"


def documents(data):
    return [document for document in yaml.load_all(data, _Loader) if document is not None]


def comments(data):
    """The comments of a YAML file: whatever lies between its tokens and starts with `#`."""
    text = data.decode("utf-8-sig")
    found, position = Counter(), 0
    for token in yaml.scan(text, yaml.CBaseLoader):
        start = token.start_mark.index
        gap = text[position:start]
        if getattr(token, "style", None) in ("|", ">"):
            gap += "\n" + text[start : token.end_mark.index].partition("\n")[0]
        found.update(filter(None, (line.partition("#")[2].strip() for line in gap.splitlines())))
        position = max(position, token.end_mark.index)
    return found


def _status_outline(kptfile, keep):
    """Keeps of a render's status only the condition's verdict and each step's image and exit code."""
    status = kptfile.pop("status", None) or {}
    conditions = status.get("conditions") or []
    outline = {"conditions": [c for c in conditions if c.get("type") != "Rendered"]}
    if keep:
        outline["rendered"] = [(c["status"], c["reason"]) for c in conditions if c.get("type") == "Rendered"]
        for group in ("mutationSteps", "validationSteps"):
            steps = (status.get("renderStatus") or {}).get(group) or []
            outline[group] = [(step.get("image"), step["exitCode"]) for step in steps]
    kptfile["status"] = outline


def _parsed(data, status):
    found = documents(data)
    for document in found:
        if isinstance(document, dict) and document.get("kind") == "Kptfile":
            _status_outline(document, status)
    return found


def _typed(value):
    """Tells 1, 1.0 and True apart."""
    if isinstance(value, dict):
        return {str(key): _typed(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(entry) for entry in value]
    return value if isinstance(value, str) else repr(value)


def assert_same_package(actual, expected, *, ignore=(), status=True, by_resource=False):
    """Both are `Files`. `status=False` leaves out the render status; `by_resource` which file holds what."""
    actual, expected = (
        {p: f.data for p, f in side.items() if p not in ignore} for side in (actual, expected)
    )
    if by_resource:
        actual, expected = (_in_one_file(side) for side in (actual, expected))
    assert sorted(actual) == sorted(expected)
    for path, wanted in expected.items():
        got = actual[path]
        if got == wanted:
            continue
        assert is_yaml(path), f"{path} differs: {got!r} != {wanted!r}"
        ours, theirs = (_typed(_parsed(data, status)) for data in (got, wanted))
        if by_resource:
            ours, theirs = (sorted(side, key=yaml.dump) for side in (ours, theirs))
        assert ours == theirs, f"{path} differs:\n{got.decode()}\nexpected:\n{wanted.decode()}"
        lost = comments(wanted) - comments(got)
        assert not lost, f"{path} lost the comments {list(lost)}:\n{got.decode()}"


def _in_one_file(files):
    joined = b"\n---\n".join(data.removesuffix(b"\n") for path, data in files.items() if is_yaml(path))
    return {path: data for path, data in files.items() if not is_yaml(path)} | {"all.yaml": joined + b"\n"}
