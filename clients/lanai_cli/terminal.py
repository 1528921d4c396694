"""All output goes through here, so that no package's or server's text can steer the terminal."""

from __future__ import annotations

import os
import re
import sys
from typing import TextIO

import click

# Control characters but tab and line ends, and those that reorder text.
UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)")


def safe(text: str) -> str:
    """The text with control characters spelled out."""
    return UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return text if text.isprintable() else safe(" ".join(text.split()))


def coloured(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def out(text: str = "", colour: str | None = None) -> None:
    """A line of standard output."""
    _write(sys.stdout, text, colour)


def err(text: str = "", colour: str | None = None) -> None:
    """A line of standard error."""
    sys.stdout.flush()
    _write(sys.stderr, text, colour)


def data(content: bytes) -> None:
    """Bytes for another program: exact in a pipe or file, made harmless on a terminal."""
    if sys.stdout.isatty():
        sys.stdout.write(safe(content.decode(errors="backslashreplace")))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
    sys.stdout.flush()


def _write(stream: TextIO, text: str, colour: str | None) -> None:
    text = safe(text)
    if colour and coloured(stream):
        text = click.style(text, bold=True) if colour == "bold" else click.style(text, fg=colour)
    stream.write(text + "\n")
