"""Collects text, and keeps what follows a block scalar from becoming part of it."""

from __future__ import annotations

import re

from lanai_yaml._layout import BREAKS, indent_of
from lanai_yaml._source import NEWLINE, Source

_ANY_BREAK = re.compile(f"[{BREAKS}]")
_MARGIN = re.compile(rf"(?<![^{BREAKS}])[ \t]+")


def _shift(text: str, by: int, first_line: bool) -> str:
    """Indents lines further or less. Empty lines stay empty."""
    lines = text.splitlines(keepends=True)
    start = 0 if first_line else 1
    if by > 0:
        lines[start:] = [line if line[0] in BREAKS else " " * by + line for line in lines[start:]]
    else:
        lines[start:] = [line[min(-by, indent_of(line)) :] for line in lines[start:]]
    return "".join(lines)


def has_break(text: str) -> bool:
    return _ANY_BREAK.search(text) is not None


def last_line(text: str) -> str:
    return (text + ".").splitlines()[-1][:-1]


def comment_lines(text: str) -> list[str]:
    lines = text.split("\n") if text else []
    return ["#" + line if line[:1] in ("", "#") else "# " + line for line in lines]


class Output:
    def __init__(self, source: Source | None, newline: str) -> None:
        self.source = source
        self.newline = newline
        self.parts: list[str] = []
        # The block scalar that the text ends in: its content's indent, and whether it keeps blank lines.
        self._block: tuple[int, bool] | None = None
        # Whether that scalar's value includes the last line break.
        self._break_matters = False
        # Spaces that ended the source after it, and are harmless only if nothing follows.
        self._last_spaces = ""
        # A block scalar that ended its source without a line break: the part that is its header, and the
        # header that keeps its value the same if a break must follow.
        self._unterminated: list[tuple[int, str]] = []
        self._unterminated_end: int | None = 0

    @property
    def at_line_start(self) -> bool:
        return not self.parts or self.parts[-1][-1] in BREAKS

    def write(self, text: str) -> None:
        if text:
            self._block = None
            self.parts.append(text)

    def local(self, text: str, source: Source | None, by: int = 0, first_line: bool = False) -> str:
        """A source's text, indented further by some columns. Another file's takes this one's line ends."""
        if by:
            text = _shift(text, by, first_line)
        if source is self.source or (self.newline == "\n" and "\r" not in text):
            return text
        return NEWLINE.sub(self.newline, text)

    def copy(self, text: str, source: Source, by: int = 0, first_line: bool = False) -> None:
        self.write(self.local(text, source, by, first_line))

    def end_line(self, eol: str = "") -> None:
        if not self.at_line_start:
            self.parts.append(eol or self.newline)

    def trivia(self, text: str, source: Source | None, by: int = 0) -> None:
        """Writes comment and blank lines."""
        if not text:
            return
        self.end_line()
        if "\t" in text:
            # libyaml allows a tab in the margin only below a plain scalar, which may be gone.
            text = _MARGIN.sub(lambda margin: margin[0].replace("\t", " "), text)
        lines = self.local(text, source, by, first_line=True).splitlines(keepends=True)
        for line in lines:
            if self._block is None:
                self.parts.append(line)
                continue
            indent, keep = self._block
            content = line.lstrip(" ")
            if content.strip(BREAKS):
                self.write(line if indent_of(line) < indent else content)
            elif not keep:
                blank = line.rstrip(BREAKS)
                if kept := line if len(blank) <= indent else content:
                    self.parts.append(kept)
                    self._break_matters = False
            elif not content and len(line) <= indent:
                self._last_spaces = line

    def after_block_scalar(self, indent: int, keep: bool, break_matters: bool) -> None:
        self.end_line()
        self._block, self._break_matters, self._last_spaces = (indent, keep), break_matters, ""
        if self._unterminated_end is None:
            self._unterminated_end = len(self.parts)

    def unterminated_header(self, header: str) -> None:
        self._unterminated.append((len(self.parts), header.replace("+", "").replace("-", "") + "-"))
        self._unterminated_end = None
        self.write(header)

    def text(self, final_newline: bool) -> str:
        self.end_line()
        if not final_newline and self.parts and not (self._block and self._break_matters):
            last = self.parts[-1]
            self.parts[-1] = last[:-2] if last.endswith("\r\n") else last[:-1]
            if self._unterminated and self._unterminated_end == len(self.parts):
                self._unterminated.pop()
        for position, header in self._unterminated:
            self.parts[position] = header
        return "".join(self.parts) + (self._last_spaces if self._block else "")
