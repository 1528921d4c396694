"""Who last set each entry of a spec, so that each user's edit is a commit in that user's name.

While one user's edits wait, `edited-by` says it all. Once a second user edits, `edited-entries` has a line
`<user><tab><entry>` for each entry that is changed. Later lines win, and the first gives all other entries to
the first user. The admission policy works out the same lines, and refuses any others.
"""

from __future__ import annotations

from lanai_controller import agreement, stamps
from lanai_controller.resources import annotation, at
from lanai_kube.kinds import Object

OPERATION = "subpackageOperation"
_OTHERS = "*"


def stamped(new: Object, old: Object | None, user: str) -> dict[str, str]:
    """Empty unless the write adds to another user's edits that are yet to be done."""
    if old is None or not stamps.is_edit(new, old):
        return {}
    if not (before := stamps.waiting(old, stamps.EDITED_BY)):
        return {}
    if not (earlier := annotation(old, stamps.EDITED_ENTRIES)) and before == user:
        return {}
    changed = agreement.differing(agreement.of_resource(old), agreement.of_resource(new))
    entries = [key for key in changed if agreement.in_kptfile(key)]
    if at(new, "spec", OPERATION) != at(old, "spec", OPERATION):
        entries.append(OPERATION)
    lines = "".join(f"{user}\t{entry}\n" for entry in entries)
    return {stamps.EDITED_ENTRIES: (earlier or f"{before}\t{_OTHERS}\n") + lines}


def of_entries(resource: Object, entries: list[str]) -> dict[str, list[str]]:
    """The entries by user, in the order in which the users first edited."""
    lines = [line.partition("\t") for line in annotation(resource, stamps.EDITED_ENTRIES).split("\n")]
    users = {entry: user for user, _, entry in lines if entry}
    first = users.get(_OTHERS) or stamps.author(resource, stamps.EDITED_BY)
    groups: dict[str, list[str]] = {user: [] for user in (first, *users.values())}
    for entry in entries:
        groups[users.get(entry, first)].append(entry)
    return {user: theirs for user, theirs in groups.items() if theirs}
