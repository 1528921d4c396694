"""The API's messages and enums, in one place. Their fields are documented in `protos/lanai/engine/v1`."""

from lanai.engine.v1.access_pb2 import Grant, Identity, Role, RoleBinding, Token
from lanai.engine.v1.bulk_calls_pb2 import ItemResult, Target
from lanai.engine.v1.meta_pb2 import Condition, ObjectMeta
from lanai.engine.v1.render_pb2 import RenderStatus
from lanai.engine.v1.repository_pb2 import Credentials, Repository
from lanai.engine.v1.review_calls_pb2 import DiffPackageRevisionsResponse
from lanai.engine.v1.review_pb2 import (
    Action,
    ChangeType,
    Conflict,
    Diff,
    HistoryEntry,
    Lineage,
    LineageNode,
    OnConflict,
    Side,
)
from lanai.engine.v1.revision_calls_pb2 import WatchEvent, WriteResponse
from lanai.engine.v1.revision_pb2 import (
    CloneTask,
    EditTask,
    GitSource,
    InitTask,
    Lifecycle,
    Package,
    PackageRevision,
    Selector,
    Task,
    UpgradeStrategy,
    UpgradeTask,
    Values,
)
from lanai_core.files import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, File, Files
from lanai_sdk._files import Contents

__all__ = [
    "EXECUTABLE",
    "REGULAR",
    "SUBMODULE",
    "SYMLINK",
    "Action",
    "ChangeType",
    "CloneTask",
    "Condition",
    "Conflict",
    "Contents",
    "Credentials",
    "Diff",
    "DiffPackageRevisionsResponse",
    "EditTask",
    "File",
    "Files",
    "GitSource",
    "Grant",
    "HistoryEntry",
    "Identity",
    "InitTask",
    "ItemResult",
    "Lifecycle",
    "Lineage",
    "LineageNode",
    "ObjectMeta",
    "OnConflict",
    "Package",
    "PackageRevision",
    "RenderStatus",
    "Repository",
    "Role",
    "RoleBinding",
    "Selector",
    "Side",
    "Target",
    "Task",
    "Token",
    "UpgradeStrategy",
    "UpgradeTask",
    "Values",
    "WatchEvent",
    "WriteResponse",
]
