"""search-replace: finds fields by value, path or file, and sets their value or comment."""

from __future__ import annotations

import re

from lanai_functions import Call, FunctionFailed, Resource
from lanai_functions.builtins import _config, _patterns, _regex, _walk
from lanai_functions.builtins._field_path import FieldPath
from lanai_functions.builtins._reports import bracketed, failed_at, quote, report_field, reporting_failure
from lanai_yaml import Scalar, Seq, dump

VERSIONS = ("v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3")

_KEYS = ("by-value", "by-file-path", "by-value-regex", "by-path", "put-value", "put-comment")
_GROUP = re.compile(r"\$\{([0-9]+)\}")


def run(call: Call) -> None:
    with reporting_failure(call, "failed to perform search-replace operation: "):
        search = _Search(call)
        for resource in call.resources:
            search.visit(resource)
    if not call.results:
        call.report("no matches")


class _Search:
    def __init__(self, call: Call) -> None:
        config = _config.data(call)
        for key in config:
            if key not in _KEYS:
                raise FunctionFailed(
                    f"invalid matcher {quote(key)}, must be one of {bracketed(map(quote, _KEYS))}"
                )
        self._value, file, self._regex, self._path, self._put_value, self._put_comment = (
            config.get(key, "") for key in _KEYS
        )
        if self._value and self._regex:
            raise FunctionFailed('only one of ["by-value", "by-value-regex"] can be provided')
        self._call = call
        self._file_fits = _patterns.file_matcher(file) if file else None
        self._path_fits = _patterns.field_matcher(self._path) if self._path else None
        self._value_fits = (
            _regex.matcher(self._regex) if self._regex else self._value.__eq__ if self._value else None
        )
        # A plain path with a value to put names a field that need not exist yet.
        plain = all(self._path.split(".")) and "*" not in self._path and "[" not in self._path
        self._created = FieldPath(self._path) if plain and self._put_value and not self._value_fits else None

    def visit(self, resource: Resource) -> None:
        if self._file_fits and not self._file_fits(resource.path):
            return
        if self._created:
            self._put(resource, self._created)
        elif self._path_fits or self._value_fits:
            for node, path in _walk.fields(resource.node):
                if self._path_fits and not self._path_fits(path):
                    continue
                if isinstance(node, Seq):
                    if self._path_fits and self._put_comment and len(node):
                        self._comment_list(resource, node)
                elif not self._value_fits or self._value_fits(node.text):
                    self._change(resource, node, path)

    def _put(self, resource: Resource, path: FieldPath) -> None:
        for field in path.find(resource, create=True):
            if isinstance(field, Scalar):
                field.set_raw(self._put_value)
            else:
                field = field.replace_with(Scalar.raw(self._put_value))
            report_field(
                self._call, f"Mutated field value to {quote(self._put_value)}", resource, field, self._path
            )

    def _comment_list(self, resource: Resource, items: Seq) -> None:
        _walk.set_comment(items, _bare(self._put_comment))
        shown = Seq(items.plain())
        shown.flow = True
        message = f"Mutated field value to {quote(dump(shown).decode().strip())}"
        report_field(self._call, message, resource, items, f"{self._path} # {self._put_comment}")

    def _change(self, resource: Resource, field: Scalar, path: str) -> None:
        if self._put_comment:
            _walk.set_comment(field, _bare(self._expand(self._put_comment, resource, field)))
        if self._put_value:
            field.set_raw(self._expand(self._put_value, resource, field))
        verb = "Mutated field value to" if self._put_comment or self._put_value else "Matched field value"
        report_field(self._call, f"{verb} {quote(_walk.written(field))}", resource, field, path)

    def _expand(self, template: str, resource: Resource, field: Scalar) -> str:
        """`${1}` is the first group. The result stands for the whole value, not only for the match."""
        if not self._regex or "${" not in template:
            return template
        groups = {
            str(number): text for number, text in enumerate(_regex.groups(self._regex, field.text) or (), 1)
        }
        if not groups.keys() >= set(_GROUP.findall(template)):
            raise failed_at(resource, field, "unable to resolve capture groups")
        return _GROUP.sub(lambda match: groups[match[1]], template)


def _bare(comment: str) -> str:
    return comment[1:].removeprefix(" ") if comment.startswith("#") else comment
