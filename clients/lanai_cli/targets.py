"""Reads a roll-out's targets file, and remembers the line of everything in it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection

from lanai.engine.v1.bulk_calls_pb2 import Target
from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_yaml import Map, Node, Scalar, Seq, dump, parse

# From the file's keys to the API's fields.
_TEXTS = {"repository": "repository", "package": "package_name", "workspace": "workspace_name"}
_MAPS = {
    "labels": "labels",
    "annotations": "annotations",
    "setters": "values.setters",
    "context": "values.context",
}
_KEYS = _TEXTS | _MAPS
_REPORTED = 50


class Targets:
    """`defaults` may hold any key of a target. A target's own maps are laid over those of the defaults."""

    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        self._faults: list[LanaiError] = []
        documents = parse(data, name).documents
        root = documents[0] if documents else None
        entries = root.seq_at("targets") if root else None
        if len(documents) > 1:
            raise self._error("a targets file has one YAML document", documents[1])
        if not isinstance(root, Map) or entries is None or len(entries) == 0:
            raise self._error("expected `targets:` with a list of one target or more", root)
        self._check_keys(root, ("targets", "defaults"))
        self._entries: Seq = entries
        self._defaults = root.get("defaults")
        defaults = Target()
        if self._defaults and not self._defaults.is_null:
            self._fill(defaults, self._defaults)
        self.targets = [self._target(defaults, entry) for entry in entries]
        raise_all(sorted(self._faults, key=lambda fault: fault.line)[:_REPORTED])

    def locate(self, error: LanaiError) -> None:
        """Gives the server's violations of `targets[N]...` their file and line."""
        for violation in (error, *error.others):
            if found := re.match(r"targets\[(\d+)\]\.?(.*)", violation.field):
                entry = self._entries[int(found[1])]
                keys = [key for key, field in _KEYS.items() if field.rpartition(".")[2] in found[2]]
                owners = [entry, self._defaults] if self._defaults else [entry]
                nodes = (node for key in keys for owner in owners if (node := owner.lookup(key)))
                violation.file, violation.line = self._name, next(nodes, entry).line

    def _target(self, defaults: Target, entry: Node) -> Target:
        target = Target()
        target.CopyFrom(defaults)
        before = len(self._faults)
        self._fill(target, entry)
        for key in ("repository", "package"):
            if len(self._faults) == before and not getattr(target, _TEXTS[key]):
                self._faults.append(self._error(f"this target has no `{key}`", entry))
        return target

    def _fill(self, target: Target, entry: Node) -> None:
        if not isinstance(entry, Map):
            self._faults.append(self._error("expected keys such as `repository` and `package`", entry))
            return
        self._check_keys(entry, _KEYS)
        for key, node in entry.items():
            if key in _TEXTS:
                setattr(target, _TEXTS[key], self._text(key, node))
            elif key in _MAPS and isinstance(node, Map):
                into = getattr(target.values if "." in _MAPS[key] else target, key)
                into.update({name: self._value(key, name, value) for name, value in node.items()})
            elif key in _MAPS and not node.is_null:
                self._faults.append(self._error(f"`{key}` must be a map of names to values", node))

    def _value(self, section: str, name: str, node: Node) -> str:
        if section == "setters" and isinstance(node, Seq):
            # apply-setters takes a list as YAML in a string.
            return dump(node).decode()
        return self._text(name, node)

    def _text(self, key: str, node: Node) -> str:
        # The text as written, so that `1.10` and `no` stay what they look like.
        if isinstance(node, Scalar) and not node.is_null:
            return node.text
        self._faults.append(self._error(f"`{key}` must have a single value", node))
        return ""

    def _check_keys(self, entry: Map, known: Collection[str]) -> None:
        for key, node in entry.items():
            if key not in known:
                close = difflib.get_close_matches(key, known, 1)
                advice = f"did you mean `{close[0]}`?" if close else f"expected {', '.join(known)}"
                self._faults.append(self._error(f"unknown key `{key}`; {advice}", node))

    def _error(self, message: str, node: Node | None) -> LanaiError:
        return LanaiError(Reason.INVALID_REQUEST, message, file=self._name, line=node.line if node else 1)
