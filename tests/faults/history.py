"""What the clients record."""

from dataclasses import dataclass, field

from lanai.engine.v1.revision_pb2 import Lifecycle
from tests.faults.model import Revision, Write

# After these the work may have been done.
UNKNOWN = {"OUTCOME_UNKNOWN", "SERVICE_UNAVAILABLE", "CACHE_UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"}
# After these it has not, and a later try may succeed.
PASSING = {"REMOTE_UNREACHABLE", "REMOTE_REFUSED", "REMOTE_READ_ONLY", "STORAGE_FULL", "OVERLOADED"}
OK = "OK"


@dataclass
class Call:
    """One operation, with all its tries."""

    installation: str
    kind: str
    write: Write | None = None
    request_id: str = ""
    # The call that showed `write.seen` began then.
    seen_at: float = 0
    # Each try's result, and the times of the first and the last.
    results: list = field(default_factory=list)
    began: float = 0
    retried: float = 0
    ended: float = 0
    message: str = ""
    changed: bool = False
    # What the reply says of each revision, None if that it does not exist; and their resource versions.
    shown: dict = field(default_factory=dict)
    versions: dict = field(default_factory=dict)

    def __str__(self):
        what = f"{self.request_id} {self.write}" if self.write else self.kind
        return f"{what} at {self.installation} -> {' '.join(self.results)} {self.message}".strip()


@dataclass(eq=False)
class Stream:
    """A watch from its initial events until its cursor expired, over any number of connections."""

    installation: str
    events: list = field(default_factory=list)
    live_since: float = float("inf")
    # The last time at which it was known to have every event.
    complete_at: float = 0
    cursor: str = ""
    # The result of applying its events.
    replayed: dict = field(default_factory=dict)


def key_of(revision):
    return revision.spec.package_name, revision.spec.workspace_name


def modelled(revision, objects):
    metadata, spec = revision.metadata, revision.spec
    return Revision(
        lifecycle=Lifecycle.Name(spec.lifecycle).removeprefix("LIFECYCLE_").title().replace("_", ""),
        files=objects.files(revision.status.tree_id),
        number=spec.revision,
        upstream=spec.tasks[0].clone.upstream if spec.tasks and spec.revision >= 0 else "",
        label=metadata.labels.get("mark", ""),
        finalizer=bool(metadata.finalizers),
        deleting=metadata.HasField("deletion_timestamp"),
    )
