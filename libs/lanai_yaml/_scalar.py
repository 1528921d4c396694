"""A string, number, boolean or null."""

from __future__ import annotations

from typing import Any

from lanai_yaml._node import PRISTINE, Node
from lanai_yaml._quoting import string_style, style_for
from lanai_yaml._typing import STANDARD, WORDS, Value, resolve, same, spell


class Scalar(Node):
    _kind = "scalar"
    _text = ""
    _style = ""
    _tag = ""
    _inherited_style = ""

    def __init__(self, value: Value = None) -> None:
        if isinstance(value, str):
            self._text, self._style = value, string_style(value)
        else:
            self._text = spell(value)

    @classmethod
    def raw(cls, text: str) -> Scalar:
        """A scalar whose type is whatever its text reads as."""
        scalar = cls()
        scalar.set_raw(text)
        return scalar

    def _holder(self) -> Scalar:
        return self if self._target is None else self._target._holder()

    @property
    def text(self) -> str:
        return self._text if self._target is None else self._holder()._text

    @property
    def style(self) -> str:
        return self._holder()._style

    @property
    def tag(self) -> str:
        holder = self._holder()
        return resolve(holder._text, holder._style, holder._tag)[0]

    def plain(self) -> Value:
        holder = self._holder()
        return resolve(holder._text, holder._style, holder._tag)[1]

    def equals(self, other: Any) -> bool:
        if not isinstance(other, Node):
            return super().equals(other)
        return isinstance(other, Scalar) and (self.written_as(other) or super().equals(other))

    def written_as(self, other: Node) -> bool:
        if not isinstance(other, Scalar):
            return False
        ours, theirs = self._holder(), other._holder()
        return ours._text == theirs._text and ours._style == theirs._style and ours._tag == theirs._tag

    @property
    def value(self) -> Value:
        return self.plain()

    @property
    def is_null(self) -> bool:
        return self.text in WORDS and self.tag == "null"

    @property
    def is_verbatim(self) -> bool:
        if self._state != PRISTINE or not self._origin or not self._text:
            return False
        written = self._origin.source.text[self._raw.start_mark.index : self._raw.end_mark.index]
        return written == self._style + self._text + self._style

    def set(self, value: Value) -> None:
        if same(self.plain(), value):
            return
        self._edit()
        raw = self._raw
        if raw is not None and same(resolve(raw.value, raw.style, raw.tag)[1], value):
            self._text, self._style, self._tag = raw.value, raw.style, raw.tag
        elif isinstance(value, str):
            self._write(value, string_style(value, self._usual_style()))
        else:
            self._text, self._style, self._tag = spell(value), "", ""

    def set_raw(self, text: str, style: str | None = None) -> None:
        if text == self.text and style in (None, self.style):
            return
        self._edit()
        raw = self._raw
        if raw is not None and text == raw.value and style in (None, raw.style):
            self._text, self._style, self._tag = raw.value, raw.style, raw.tag
        else:
            self._write(text, style_for(text, self._usual_style() if style is None else style))

    def _usual_style(self) -> str:
        """The author's choice, which the quotes that an earlier value forced are not."""
        return self._inherited_style if self._raw is None else str(self._raw.style)

    def _write(self, text: str, style: str) -> None:
        self._text, self._style = text, style
        if self._tag.startswith(STANDARD):
            self._tag = ""

    def _snapshot(self) -> None:
        holder = self._holder()
        self._text, self._style, self._tag = holder._text, holder._style, holder._tag
        self._inherited_style = holder._usual_style()
        super()._snapshot()
