"""Tells a person's edit from the previous render's work.

Local is rendered once more by its own pipeline, with the doubtful values taken back. What the render then
puts back was never an edit.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Sequence

from lanai_core.files import File, Files
from lanai_kpt.kptfile import Kptfile
from lanai_merge.fields import is_absent
from lanai_merge.identity import is_kptfile
from lanai_merge.losses import Probe
from lanai_merge.memo import tidy
from lanai_merge.places import Editor, Unreachable, Value, restore
from lanai_merge.trees import Tree, edited_paths, is_edited
from lanai_yaml import Node


def taken_back(local: Files, probes: Sequence[Probe]) -> Files:
    """The files to render. They have no validators, which might refuse what is only a question."""
    editor = Editor(local)
    for probe in probes:
        with contextlib.suppress(Unreachable):
            editor.put(probe.place, restore(probe.place, probe.value))
    files = editor.files()
    tree = Tree(files, editable=True)
    for path in filter(is_kptfile, files):
        if b"validators" in files[path].data and (file := tree.yaml(path)) and file.documents:
            Kptfile(file).put("pipeline", "validators", None)
            files[path] = File(file.dump())
    return files


def put_back(local: Files, asked: Files, rendered: Files, probes: Sequence[Probe]) -> list[bool]:
    """For each probe, whether the render turned what `taken_back` gave it into local's value."""
    editors = [Editor(files, editable=False) for files in (local, asked, rendered)]

    def came_back(probe: Probe) -> bool:
        try:
            own, before, after = (editor.get(probe.place) for editor in editors)
        except Unreachable:
            return False
        return _same(after, own, probe) and not _same(before, own, probe)

    answers: list[bool] = []
    for path, in_file in itertools.groupby(probes, lambda probe: probe.place.path):
        tidy()
        answers += map(came_back, in_file)
        for editor in editors:
            editor.forget(path)
    return answers


def _same(value: Value, own: Value, probe: Probe) -> bool:
    if isinstance(value, dict) or isinstance(own, dict):
        return isinstance(value, dict) and isinstance(own, dict) and not edited_paths(value, own)
    if isinstance(value, Node) and isinstance(own, Node):
        return value.equals(own) if probe.place.steps else not is_edited(value, own)
    return is_absent(value) and is_absent(own)
