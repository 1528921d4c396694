"""The shared Git remote. It records each push, and reads revisions from Git as docs/git.md lays them out."""

import hashlib
import io
import json
import re
import threading
import time
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import NamedTuple

from dulwich.protocol import Protocol
from dulwich.repo import Repo

from tests.faults import model
from tests.faults.model import BRANCH, REPOSITORY, Revision
from tests.support.git_server import DROP, GitServer

MAIN, NOTES = f"refs/heads/{BRANCH}", "refs/notes/lanai"
OUTSIDER = "plain git"
_TRAILER = re.compile(r"^Lanai-([\w-]+): (.*)$", re.MULTILINE)


class Push(NamedTuple):
    by: str
    began: float
    ended: float
    # New ids by ref; empty for a deletion.
    moved: dict


class Remote(GitServer):
    """Takes one push or listing at a time, so that `ledger` is the order in which things really happened.

    Each of `faults` is called as `fault(request, carry_on)`, and returns the reply.
    """

    def __init__(self, root):
        super().__init__(root)
        self.create(REPOSITORY)
        # The checker reads old commits, so nothing may be pruned.
        for setting in ("receive.autogc", "false"), ("core.fsync", "none"), ("pack.window", "0"):
            self.git(REPOSITORY, "config", *setting)
        self.objects = Objects(self.path(REPOSITORY))
        self.tips = self.refs(REPOSITORY)
        self.ledger = [Push(OUTSIDER, 0, 0, dict(self.tips))]
        self.faults = []
        self.turn = threading.RLock()
        self._is_atomic = True

    def __exit__(self, *_):
        self.objects.close()
        self.stop()

    def answer(self, request):
        carry_on = partial(self._serve, request)
        for fault in list(self.faults):
            carry_on = partial(fault, request, carry_on)
        return carry_on()

    @contextmanager
    def recording(self, by, refs):
        with self.turn:
            began = time.monotonic()
            yield
            now = {ref: self.tip(ref) for ref in refs}
            if moved := {ref: id for ref, id in now.items() if id != self.tips.get(ref, "")}:
                self.tips = {ref: id for ref, id in (self.tips | moved).items() if id}
                self.ledger.append(Push(by, began, time.monotonic(), moved))

    def offer_atomic_push(self, offered):
        """While it is withdrawn, pushes are cut off: Git would take them ref by ref, whatever they ask."""
        with self.turn:
            self.git(REPOSITORY, "config", "receive.advertiseAtomic", str(offered).lower())
            self._is_atomic = offered

    def matching(self, pattern):
        return sorted(filter(re.compile(pattern).match, self.tips))

    def tip(self, ref):
        file = self.path(REPOSITORY) / ref
        return file.read_text().strip() if file.is_file() else ""

    def _serve(self, request):
        if request.is_push:
            with self.recording(sender(request), [ref for *_, ref in commands(request)]):
                return super().answer(request) if self._is_atomic else DROP
        if request.method == "GET":
            with self.turn:
                return super().answer(request)
        return super().answer(request)


def commands(push):
    """The old id, the new id and the name of each ref."""
    lines = Protocol(io.BytesIO(push.body).read, None).read_pkt_seq()
    return [line.partition(b"\0")[0].decode().split() for line in lines]


def sender(request):
    """Each installation registers with its name as the token."""
    return request.headers.get("authorization", "").removeprefix("Bearer ")


class Objects:
    def __init__(self, path):
        self._store = Repo(str(path)).object_store
        for method in ("get", "files", "_revision", "_note"):
            setattr(self, method, lru_cache(20_000)(getattr(self, method)))

    def close(self):
        self._store.close()

    def get(self, id):
        return self._store[id.encode()]

    def parents(self, commit):
        return [parent.decode() for parent in self.get(commit).parents]

    def trailers(self, commit):
        return [(key, json.loads(text)) for key, text in _TRAILER.findall(self.get(commit).message.decode())]

    def files(self, tree):
        try:
            return model.value_of(
                {
                    entry.path.decode(): self.get(entry.sha.decode()).data
                    for entry in self.get(tree).items()
                    if entry.path.startswith(b"value.")
                }
            )
        except KeyError:
            return f"the tree {tree}, which is not on the remote"

    def package(self, commit, path):
        """Its files; None if the commit has no such package."""
        tree = self._find(commit, path)
        return self.files(tree) if tree and b"Kptfile" in self.get(tree) else None

    def family(self, tips, family):
        state = {}
        for ref, commit in tips.items():
            if found := re.fullmatch(rf"refs/(?:heads/(drafts|proposed)|tags)/({family}/.+)/(\w+)", ref):
                kind, package, leaf = found.groups()
                workspace, fields = self._revision(commit, package)
                if kind:
                    fields = fields | {"lifecycle": model.DRAFT if kind == "drafts" else model.PROPOSED}
                else:
                    fields = fields | {"lifecycle": _published(tips, package, leaf), "number": int(leaf[1:])}
                key = package, leaf if kind else workspace
                note = self._note(tips.get(NOTES), key)
                state[(package, ref) if key in state else key] = Revision(**fields, **note)
        for package in (f"{family}/{member}" for member in model.MEMBERS):
            if (files := self.package(tips[MAIN], package)) is not None:
                state[package, BRANCH] = Revision(_published(tips, package, BRANCH), files, -1)
        return state

    def _revision(self, commit, package):
        first = commit
        while dict(self.trailers(first)).get("Action") != "create":
            first = self.parents(first)[-1]
        workspace = re.search(r'"workspaceName":"(\w+)"', self.get(first).message.decode())[1]
        return workspace, {
            "files": self.package(commit, package),
            "upstream": dict(self.trailers(first))["Task"].get("clone", {}).get("upstream", ""),
            "base": self.package(self.parents(first)[0], package),
        }

    def _note(self, notes, key):
        digest = hashlib.sha256(key[0].encode()).hexdigest()
        blob = notes and self._find(notes, f"{digest[:2]}/{digest[2:32]}/w-{key[1]}.json")
        note = json.loads(self.get(blob).data) if blob else {}
        return {
            "label": note.get("labels", {}).get("mark", ""),
            "finalizer": bool(note.get("finalizers")),
            "deleting": "deletionTimestamp" in note,
        }

    def _find(self, commit, path):
        id = self.get(commit).tree
        for name in path.encode().split(b"/"):
            if name not in (tree := self.get(id.decode())):
                return None
            id = tree[name][1]
        return id.decode()


def _published(tips, package, leaf):
    return model.DOOMED if f"refs/heads/deletionProposed/{package}/{leaf}" in tips else model.PUBLISHED
