"""Finds the revisions that a selector chooses and the caller may see, reading as few as it can."""

from __future__ import annotations

from collections.abc import AsyncIterator

from lanai.engine.v1.revision_pb2 import PackageRevision, Selector
from lanai_cache import keys
from lanai_cache.reader import Cache
from lanai_core import limits, names, states
from lanai_core.errors import LanaiError, Reason
from lanai_core.selectors import parse_labels
from lanai_engine import permissions
from lanai_engine.paging import Rows
from lanai_engine.selectors import Term, parse_fields


class Query:
    def __init__(self, namespace: str, selector: Selector) -> None:
        if selector.ByteSize() > limits.SELECTOR_BYTES:
            message = f"a selector has at most {limits.SELECTOR_BYTES} bytes"
            raise LanaiError(Reason.LIMIT_EXCEEDED, message, field="selector")
        plain = {
            "spec.repository": selector.repository,
            "spec.packageName": selector.package_name,
            "spec.workspaceName": selector.workspace_name,
            "spec.lifecycle": selector.lifecycle and states.title(selector.lifecycle),
        }
        terms = [Term(field, value) for field, value in plain.items() if value] + parse_fields(
            selector.fields
        )
        self._fixed = {term.field: term.value for term in terms if term.equal}
        self._tests = [term.test() for term in terms]
        self._labels = parse_labels(selector.labels)
        self.empty = not (terms or self._labels)
        self.namespace = namespace or self._fixed.get("metadata.namespace", "")
        self.repository = self._fixed.get("spec.repository") or names.repository_of(
            self._fixed.get("metadata.name", "")
        )
        self.authorise()

    @classmethod
    async def checked(cls, cache: Cache, namespace: str, selector: Selector) -> Query:
        """A repository that is misspelt must not pass for one with no matches."""
        query = cls(namespace, selector)
        if namespace and selector.repository:
            await cache.get_repository(namespace, selector.repository)
        return query

    def authorise(self) -> None:
        """Takes note of the caller's roles. A long stream does it again."""
        if self.namespace and self.repository:
            permissions.require(permissions.VIEWER, self.namespace, self.repository)
        permissions.require_somewhere(permissions.VIEWER, self.namespace)
        self._sees_all = permissions.may_view(self.namespace, self.repository)

    def matches(self, revision: PackageRevision) -> bool:
        for test in self._tests:
            if not test(revision):
                return False
        for requirement in self._labels:
            if not requirement.matches(revision.metadata.labels):
                return False
        if self._sees_all:
            return self.namespace in ("", revision.metadata.namespace)
        return self.covers(revision.metadata.namespace, revision.spec.repository)

    def is_exact(self) -> bool:
        """Whether `rows` holds nothing but matches."""
        return self._sees_all and not self._labels and len(self._tests) == ("spec.repository" in self._fixed)

    def covers(self, namespace: str, repository: str) -> bool:
        within = self.namespace in ("", namespace) and self.repository in ("", repository)
        return within and permissions.may_view(namespace, repository)

    async def rows(self, cache: Cache, after: str = "") -> Rows:
        """Every match and perhaps more, by key."""
        for prefix in await self._prefixes(cache):
            async for some in cache.rows(prefix, after):
                yield some

    async def revisions(self, cache: Cache) -> AsyncIterator[PackageRevision]:
        async for some in self.rows(cache):
            for _, value in some:
                if self.matches(revision := PackageRevision.FromString(value)):
                    yield revision

    async def _prefixes(self, cache: Cache) -> list[str]:
        """A revision's name starts with its repository's and its package's, so either narrows the scan."""
        package, name = self._fixed.get("spec.packageName", ""), self._fixed.get("metadata.name")
        if not (package or self.repository) and self._sees_all:
            return [keys.prefix(keys.REVISION, *filter(None, [self.namespace]))]
        if self.namespace and self.repository:
            places = [(self.namespace, self.repository)]
        else:
            places = [place for place in await cache.repository_names(self.namespace) if self.covers(*place)]
        starts = (
            (namespace, name or f"{names.package_name(repository, package)}.")
            for namespace, repository in places
        )
        return sorted(keys.key(keys.REVISION, *start) for start in starts)
