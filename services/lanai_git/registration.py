"""One registered repository: what the registry keeps of it, and how its syncs have gone."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field

from google.protobuf import json_format

from lanai.engine.v1.repository_pb2 import (
    DRAFT_STORAGE_LOCAL,
    Credentials,
    GitRepository,
    Repository,
    RepositoryStatus,
)
from lanai_core import names
from lanai_core.errors import LanaiError, Reason
from lanai_git.format import layout
from lanai_git.wire.link import Link

KIND = "repositories"
_FORMAT = 1

Key = tuple[str, str]
# A serialised object before and after; empty where there is none.
Update = tuple[bytes, bytes]


@dataclass
class Updates:
    """What one step of indexing changed in one package."""

    revisions: list[Update] = field(default_factory=list)
    package: Update = (b"", b"")


@dataclass(eq=False)
class Registration:
    # With no status.
    repository: Repository
    credentials: Credentials = field(repr=False)
    link: Link
    # Why the last sync failed. Until one succeeds, nothing that others fetch or push is shown here.
    error: LanaiError | None = None
    synced_at: int = 0
    syncs_begun: int = 0
    # The part of the status that comes from the index; None while there is no index.
    summary: RepositoryStatus | None = None
    # It is in the registry, and so belongs in the cache.
    listed: bool = False
    # The cache of this life holds the whole index but for the backlog.
    cache_life: int | None = None
    backlog: list[Updates] = field(default_factory=list)
    # The cache has an older `record`.
    changed: bool = False

    def __post_init__(self) -> None:
        self.key = key_of(self.repository)
        self.namespace, self.name = self.key
        self.branch, self.directory = self.git.branch, self.git.directory
        self.branch_ref = layout.HEADS + self.branch

    @property
    def git(self) -> GitRepository:
        return self.repository.spec.git

    @property
    def keeps_drafts(self) -> bool:
        return self.repository.spec.drafts == DRAFT_STORAGE_LOCAL

    def path(self, package: str) -> str:
        return layout.join(self.directory, package)

    def can_push_with(self, other: Registration) -> bool:
        return self is other or (self.credentials == other.credentials and self.git.repo == other.git.repo)

    def record(self) -> Repository:
        """As clients see it."""
        record = Repository(metadata=self.repository.metadata, spec=self.repository.spec, status=self.summary)
        version = hashlib.sha256(self.repository.SerializeToString(deterministic=True))
        record.metadata.uid = names.uid("repository", *self.key)
        record.metadata.resource_version = version.hexdigest()[:20]
        status, secrets = record.status, self.credentials
        if self.error:
            status.conditions.add(type="Ready", status="False", reason="Error", message=str(self.error))
        elif self.summary is None:
            status.conditions.add(type="Ready", status="False", reason="Reconciling", message="Being fetched")
        else:
            status.conditions.add(type="Ready", status="True", reason="Ready", message="Repository Ready")
        if self.synced_at:
            status.last_sync_time.FromMicroseconds(self.synced_at)
        held = {
            "ssh": secrets.ssh_private_key,
            "bearer": secrets.bearer_token,
            "basic": secrets.username or secrets.password,
        }
        status.credentials = next((kind for kind, secret in held.items() if secret), "")
        return record


def key_of(repository: Repository) -> Key:
    return repository.metadata.namespace, repository.metadata.name


def document_name(key: Key) -> str:
    return ".".join(key)


def rotated(old: Credentials, new: Credentials) -> Credentials:
    """No client can read secrets back, so what `new` leaves out stays. With nothing in it, nothing does."""
    merged = Credentials()
    if new.ByteSize():
        merged.CopyFrom(old)
    if new.username or new.password or new.bearer_token or new.ssh_private_key:
        merged.password = merged.bearer_token = merged.ssh_private_key = ""
    if new.bearer_token:
        merged.username = ""
    merged.MergeFrom(new)
    return merged


def dump(repository: Repository, credentials: Credentials) -> bytes:
    parts = {"repository": repository, "credentials": credentials}
    document = {name: json_format.MessageToDict(part) for name, part in parts.items()}
    return json.dumps({"format": _FORMAT, **document}).encode()


def load(name: str, data: bytes) -> tuple[Repository, Credentials]:
    try:
        document = json.loads(data)
        if document["format"] == _FORMAT:
            return (
                json_format.ParseDict(document["repository"], Repository(), ignore_unknown_fields=True),
                json_format.ParseDict(document["credentials"], Credentials(), ignore_unknown_fields=True),
            )
    except (ValueError, LookupError, TypeError, json_format.ParseError):
        # The parser's own message could quote a secret.
        pass
    raise LanaiError(
        Reason.UNSUPPORTED_FORMAT, f"the registration {name} is damaged, or from a later release"
    )
