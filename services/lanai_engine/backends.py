"""The services that the engine sequences, in its own process or not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lanai.draft.v1.draft_api import DraftCommit
from lanai.engine.v1.review_pb2 import Conflict
from lanai.engine.v1.revision_pb2 import PackageRevision
from lanai.git.v1.git_api import GitAdapter
from lanai.lifecycle.v1.lifecycle_api import LifecycleManager
from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.task.v1.task_api import TaskCoordinator
from lanai.validation.v1.validation_api import Validator
from lanai_access.access import Access
from lanai_cache.reader import Cache, content_of


@dataclass(frozen=True)
class Backends:
    cache: Cache
    validator: Validator
    lifecycle: LifecycleManager
    drafts: DraftCommit
    tasks: TaskCoordinator
    git: GitAdapter
    evaluator: FunctionEvaluator
    access: Access

    async def open_conflicts(self, revision: PackageRevision) -> Sequence[Conflict]:
        if not revision.status.open_conflicts:
            return ()
        return (await self.tasks.ReadConflicts(content_of(revision))).conflicts


class Calls:
    """One group of CaDEngine's methods."""

    def __init__(self, backends: Backends) -> None:
        self.backends = backends
