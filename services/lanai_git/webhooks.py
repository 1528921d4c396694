"""Tells whether a push webhook comes from the host. Its payload is never read: it only starts a sync."""

from __future__ import annotations

import hmac
from collections.abc import Iterator, Mapping


def is_authentic(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    return bool(secret) and any(
        hmac.compare_digest(given.encode(), expected.encode())
        for given, expected in _proofs(secret, body, headers)
    )


def _proofs(secret: str, body: bytes, headers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """What each kind of host would have sent, beside what it should be."""
    digest = hmac.digest(secret.encode(), body, "sha256").hex()
    yield headers.get("x-hub-signature-256", ""), f"sha256={digest}"
    yield headers.get("x-gitea-signature", ""), digest
    yield headers.get("x-gitlab-token", ""), secret
