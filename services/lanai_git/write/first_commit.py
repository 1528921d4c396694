"""Creates a missing branch, as Porch does."""

from __future__ import annotations

from lanai_core.errors import LanaiError, Reason
from lanai_core.files import REGULAR
from lanai_git.format import commits, times
from lanai_git.registration import Registration
from lanai_git.storage import packs
from lanai_git.storage.objects import BLOB, COMMIT, TREE, pack
from lanai_git.wire.protocol import Lease


async def create_branch(registration: Registration) -> None:
    readme = pack(BLOB, b"Created by porch")
    tree = pack(TREE, b"%o README.md\0%s" % (REGULAR, bytes.fromhex(readme.id)))
    message = "Initial commit: Creating main branch\n"
    commit = pack(COMMIT, commits.encode(tree.id, [], commits.COMMITTER, times.now(), message))
    ref, link = registration.branch_ref, registration.link
    report = await link.push({ref: Lease("", commit.id)}, packs.encode([readme, tree, commit]))
    # Someone else may have created it meanwhile.
    if report.refused and ref not in (await link.list_refs()).refs:
        message = f"the remote refused to create {ref}: {report.words} ({report.refused[ref]})"
        raise LanaiError(Reason.REMOTE_REFUSED, message)
