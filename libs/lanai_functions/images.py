"""Function image names, as kpt reads them."""

from __future__ import annotations

import re

from lanai_core.errors import LanaiError, Reason
from lanai_functions import versions

DEFAULT_PREFIX = "ghcr.io/kptdev/krm-functions-catalog"
OFFICIAL_PREFIXES = (DEFAULT_PREFIX, "gcr.io/kpt-fn")

# The grammar of the OCI distribution specification.
_LABEL = r"[a-zA-Z0-9]++(?:-++[a-zA-Z0-9]++)*+"
_HOST = rf"(?:{_LABEL}(?:\.{_LABEL})*+|\[[a-fA-F0-9:]+\])(?::[0-9]+)?"
_SEGMENT = r"[a-z0-9]++(?:(?:\.|__?|-++)[a-z0-9]++)*+"
_TAG = r"\w[\w.-]{0,127}"
_REFERENCE = re.compile(
    rf"((?:{_HOST}/)?{_SEGMENT}(?:/{_SEGMENT})*+)(?::({_TAG}))?(?:@(sha(?:256|384|512):[0-9a-f]{{64,128}}))?",
    re.ASCII,
)
_NAME_CHARACTERS = 255


def split(image: str) -> tuple[str, str, str]:
    """An image's repository, tag and digest. Raises INVALID_IMAGE."""
    match = _REFERENCE.fullmatch(image)
    if not match or len(match[1]) > _NAME_CHARACTERS:
        raise LanaiError(
            Reason.INVALID_IMAGE,
            f"function image reference {image!r} is invalid",
            hint="Write it as [REGISTRY/]NAME[:TAG][@DIGEST], with the name in lower case.",
        )
    return match[1], match[2] or "", match[3] or ""


def resolve(image: str, tag: str = "", prefix: str = DEFAULT_PREFIX) -> tuple[str, str]:
    """A pipeline step's `image` and `tag` as a full image name and a constraint.

    With a constraint the name has no tag. Without one it has a tag or a digest. Raises INVALID_IMAGE.
    """
    repository, own_tag, digest = split(image)
    if "/" not in repository:
        repository, image = (f"{prefix.rstrip('/')}/{name}" for name in (repository, image))
    if not tag:
        return image if own_tag or digest else f"{image}:latest", ""
    if versions.parse(tag) is None and versions.is_constraint(tag):
        return repository, tag
    if not re.fullmatch(_TAG, tag, re.ASCII):
        raise LanaiError(
            Reason.INVALID_IMAGE, f"tag {tag!r} is neither an image tag nor a version constraint"
        )
    return f"{repository}:{tag}", ""
