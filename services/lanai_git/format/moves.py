"""The record of what a change did to one revision: for its history, and to know a request again."""

from __future__ import annotations

from typing import NamedTuple, cast

from lanai.engine.v1 import review_pb2
from lanai.engine.v1.review_pb2 import Action
from lanai_git.format import loose_json, times
from lanai_git.format.commits import Commit

ACTION_NAMES = {
    Action.Value(name): name.removeprefix("ACTION_").lower().replace("_", "-")
    for name in Action.DESCRIPTOR.values_by_name
}
_ACTIONS = {name: action for action, name in ACTION_NAMES.items()}
_KEYS = ("package", "workspace", "action", "actor", "time", "comment", "commit", "requestId", "requestHash")

# The trailers of a notes commit: a move that made no annotated commit, and a request to remember.
MOVE = "Move"
REQUEST = "Request"


class Move(NamedTuple):
    path: str
    workspace: str
    action: Action
    actor: str
    time: int
    comment: str = ""
    commit: str = ""
    request_id: str = ""
    request_hash: str = ""

    def dump(self) -> str:
        values = (*self[:2], ACTION_NAMES.get(self.action), self.actor, times.text(self.time), *self[5:])
        return loose_json.dump({key: value for key, value in zip(_KEYS, values, strict=True) if value})

    def as_request(self) -> Move:
        return self._replace(actor="", comment="", commit="")


def load(source: str) -> Move:
    document = loose_json.load(source)
    path, workspace, action, actor, time, *rest = (loose_json.text(document, key) for key in _KEYS)
    return Move(path, workspace, _action(action), actor, times.parse(time), *rest)


def of_commit(commit: Commit) -> Move | None:
    """What one of Lanai's annotated commits says of itself."""
    if not commit.annotations or "Action" not in commit.trailers:
        return None
    path, workspace, *_ = commit.annotations[0]
    action, comment, id, hash = map(commit.trailer, ("Action", "Comment", "Request-Id", "Request-Hash"))
    return Move(path, workspace, _action(action), commit.actor, commit.time, comment, commit.id, id, hash)


def listed(commit: Commit, *kinds: str) -> list[Move]:
    """The records in the message of a notes commit."""
    return [load(value) for name, value in commit.all_trailers if name in kinds]


def _action(name: str) -> Action:
    return cast(Action, _ACTIONS.get(name, review_pb2.ACTION_UNSPECIFIED))
