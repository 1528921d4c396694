"""The lifecycle states under short names, and as users write them."""

from lanai.engine.v1 import revision_pb2
from lanai.engine.v1.revision_pb2 import Lifecycle, PackageRevision

DRAFT = revision_pb2.LIFECYCLE_DRAFT
PROPOSED = revision_pb2.LIFECYCLE_PROPOSED
PUBLISHED = revision_pb2.LIFECYCLE_PUBLISHED
DELETION_PROPOSED = revision_pb2.LIFECYCLE_DELETION_PROPOSED

TITLES = {DRAFT: "Draft", PROPOSED: "Proposed", PUBLISHED: "Published", DELETION_PROPOSED: "DeletionProposed"}


def title(state: Lifecycle) -> str:
    return TITLES.get(state, f"lifecycle {state}")


def is_published(revision: PackageRevision) -> bool:
    return revision.spec.lifecycle in (PUBLISHED, DELETION_PROPOSED)
