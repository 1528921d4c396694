"""An image's name with its registry spelt out."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from lanai_functions import images

DOCKER_HUB = "docker.io"


@dataclass(frozen=True)
class Reference:
    registry: str
    repository: str
    tag: str = ""
    digest: str = ""

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    @property
    def prefix(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def base(self) -> str:
        return self.name.rpartition("/")[2]

    def __str__(self) -> str:
        return self.name + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


def is_registry(segment: str) -> bool:
    return segment == "localhost" or "." in segment or ":" in segment


@functools.lru_cache(maxsize=1024)
def parse(image: str) -> Reference:
    """Fills in the registry and `library/` as Docker does, but no tag. Raises INVALID_IMAGE."""
    name, tag, digest = images.split(image)
    *path, base = name.split("/")
    registry = path.pop(0).lower() if path and is_registry(path[0]) else DOCKER_HUB
    if registry in (DOCKER_HUB, "index.docker.io"):
        registry, path = DOCKER_HUB, path or ["library"]
    return Reference(registry, "/".join([*path, base]), tag, digest)
