"""A file of documents: bytes in, bytes out."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from lanai_core.errors import LanaiError, Reason
from lanai_yaml import _layout as cut
from lanai_yaml._collections import to_node, wrap
from lanai_yaml._node import EDITED, Node, Seat
from lanai_yaml._output import Output
from lanai_yaml._source import Source
from lanai_yaml._tokens import source_of
from lanai_yaml._writer import Writer, loose_lines


class YamlFile:
    def __init__(self, name: str = "", documents: Iterable[Any] = ()) -> None:
        self.name = name
        self.documents: list[Node] = [to_node(document) for document in documents]
        self._source: Source | None = None
        self._parsed: list[Node] = []

    def dump(self) -> bytes:
        source = self._source
        if source and self.documents == self._parsed and all(root._state != EDITED for root in self._parsed):
            text = source.text
        else:
            text = self._write()
        try:
            return ((source.bom if source else "") + text).encode()
        except UnicodeEncodeError:
            raise LanaiError(Reason.INVALID_YAML, "a string is not valid Unicode", file=self.name) from None

    def close(self) -> None:
        """Undoes the cycles between parents and children, so that dropping the file frees it at once."""
        if self._source and not self._source.linked:
            for root in (*self._parsed, *self.documents):
                root._close()

    def _write(self) -> str:
        source, documents = self._source, self.documents
        model = source or next(filter(None, map(source_of, documents)), None)
        out = Output(source, model.newline if model else "\n")
        write = Writer.json_document if self._is_json() else Writer.yaml_document
        loose = self._between_documents()
        for place, root in enumerate(documents):
            out.trivia(loose[place], source)
            out.end_line()
            write(Writer(out, root), self._marker(out, root))
        out.trivia(loose[-1], source)
        return out.text(final_newline=not source or source.text[-1:] in cut.BREAKS)

    def _is_json(self) -> bool:
        """A .json file that holds other YAML, such as comments, is kept as the YAML that it is."""
        if not self.name.lower().endswith(".json"):
            return False
        try:
            json.loads((self._source and self._source.text.strip()) or "{}", parse_int=str)
        except ValueError:
            return False
        return True

    def _between_documents(self) -> list[str]:
        """The empty and comment-only documents to write before each document, and after the last."""
        source = self._source
        if source is None or not source.roots:
            return [source.text if source else "", *[""] * len(self.documents)]
        loose = loose_lines(source, None, self.documents)
        first = source.roots[0]
        if cut.is_block(first) and not any(root._raw is first for root in self.documents):
            # A file's header, such as a licence, outlives the document that it stood on.
            header = cut.layout(source, first).slots[0].lead
            loose[0] += header if "#" in header else ""
        loose[-1] += cut.layout(source, None).closing
        return loose

    def _marker(self, out: Output, root: Node) -> str:
        """The `---` that opens a document, with any directives."""
        seat = root._seat
        own = seat.slot.intro if seat and seat.slot.kind == cut.ROOT else ""
        if out.parts:
            return own or "---"
        return own if seat and (own != "---" or (seat.source is self._source and not seat.position)) else ""


def parse(data: bytes | str, name: str = "") -> YamlFile:
    source = Source(data, name)
    file = YamlFile(name)
    file._source = source
    file._parsed = [wrap(root, Seat(source, None, place), None) for place, root in enumerate(source.roots)]
    file.documents = list(file._parsed)
    source.linked_nodes.clear()
    return file


def load(data: bytes | str, name: str = "") -> list[Any]:
    source = Source(data, name)
    return [source.plain(root) for root in source.roots]


def dump(*documents: Any) -> bytes:
    return YamlFile("", documents).dump()
