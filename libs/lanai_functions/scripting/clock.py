"""The `time` library. Its values are structs, so arithmetic on them goes down the chain."""

from __future__ import annotations

import calendar
import re
import time
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from lanai_core import durations
from lanai_functions.scripting.libraries import Library

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# Go's layouts spell out one reference time. These are its parts, longest first, with their strftime codes.
_CODES = {
    "January": "%B",
    "Jan": "%b",
    "Monday": "%A",
    "Mon": "%a",
    "MST": "%Z",
    "2006": "%Y",
    "002": "%j",
    "01": "%m",
    "02": "%d",
    "03": "%I",
    "04": "%M",
    "05": "%S",
    "06": "%y",
    "15": "%H",
    "_2": "%d",
    "1": "%m",
    "2": "%d",
    "3": "%I",
    "4": "%M",
    "5": "%S",
    "PM": "%p",
    "pm": "%p",
}
_PART = re.compile(rf"[Z-]07(?::?00)?|[.,](?:0+|9+)(?!\d)|{'|'.join(_CODES)}|%")

# Nanoseconds since 1970, and the name of a zone or its offset in seconds.
Moment = tuple[int, str | int]


def _zone(location: str | int) -> tzinfo:
    if isinstance(location, int):
        return timezone(timedelta(seconds=location))
    return UTC if location in ("", "UTC", "Local") else ZoneInfo(location)


def _is_zone(location: str) -> bool:
    try:
        return bool(_zone(location))
    except (KeyError, ValueError, OSError):
        return False


def _local(nanoseconds: int, location: str | int) -> datetime:
    return (_EPOCH + timedelta(seconds=nanoseconds // durations.SECOND)).astimezone(_zone(location))


def _fields(nanoseconds: int, location: str | int) -> dict[str, int]:
    local = _local(nanoseconds, location)
    return {name: getattr(local, name) for name in ("year", "month", "day", "hour", "minute", "second")}


def _compose(year: int, month: int, day: int, seconds: int, location: str) -> int:
    """As in Go, a field past its range carries over."""
    first = datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1, tzinfo=_zone(location))
    return (
        calendar.timegm((first + timedelta(days=day - 1, seconds=seconds)).utctimetuple()) * durations.SECOND
    )


def _format(nanoseconds: int, location: str | int, layout: str) -> str:
    local = _local(nanoseconds, location)

    def spell(match: re.Match[str]) -> str:
        part = match[0]
        if part[0] in ".,":
            digits = part[0] + f"{nanoseconds % durations.SECOND:09}"[: len(part) - 1]
            return digits if part[1] == "0" else digits.rstrip("0").rstrip(".,")
        if part[0] in "Z-":
            offset = local.strftime("%z")
            if part[0] == "Z" and not local.utcoffset():
                return "Z"
            return f"{offset[:3]}:{offset[3:5]}" if ":" in part else offset[: len(part)]
        text = local.strftime(_CODES.get(part, "%%"))
        if part in ("1", "2", "3", "4", "5", "_2"):
            return str(int(text)).rjust(len(part))
        return text.lower() if part == "pm" else text

    return _PART.sub(spell, layout)


def _parse(text: str, layout: str, location: str) -> Moment:
    def code(match: re.Match[str]) -> str:
        return {".": "", ",": "", "Z": "%z", "-": "%z", "%": "%%"}.get(match[0][0], _CODES.get(match[0], ""))

    # Go takes a fraction after the seconds, whatever the layout says.
    fraction = re.search(r"(?<=:\d\d)[.,](\d+)", text)
    parsed = datetime.strptime(
        text.replace(fraction[0], "", 1) if fraction else text, _PART.sub(code, layout)
    )
    offset = parsed.utcoffset()
    zone = location if offset is None else int(offset.total_seconds()) or "UTC"
    seconds = calendar.timegm(parsed.replace(tzinfo=_zone(zone)).utctimetuple())
    return seconds * durations.SECOND + (int(fraction[1].ljust(9, "0")[:9]) if fraction else 0), zone


TIME = Library(
    {
        "now": time.time_ns,
        "fields": _fields,
        "compose": _compose,
        "format": _format,
        "parse": _parse,
        "duration": durations.nanoseconds,
        "is_zone": _is_zone,
    },
    # Structs compare field by field in the order of their names, so `_at` decides.
    """
_lanai_moments = {}

def _lanai_moment(at, zone = "UTC"):
    # Functions are equal only to themselves, so equal times must be one value.
    if (at, zone) not in _lanai_moments:
        _lanai_moments[(at, zone)] = struct(
            _at = at,
            _type = _lanai_stand_in,
            unix = at // 1000000000,
            unix_nano = at,
            nanosecond = at % 1000000000,
            format = partial(_lanai_time_format, at, zone),
            in_location = partial(_lanai_moment, at),
            **_lanai_time_fields(at, zone)
        )
    return _lanai_moments[(at, zone)]

def _lanai_span(length):
    return struct(
        _at = length,
        _type = _lanai_stand_in,
        hours = length / 3600e9,
        minutes = length / 60e9,
        seconds = length / 1e9,
        milliseconds = int(length / 1e6),
        microseconds = int(length / 1e3),
        nanoseconds = length,
    )

def _lanai_new(year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, nanosecond = 0, location = ""):
    at = _lanai_time_compose(year, month, day, hour * 3600 + minute * 60 + second, location)
    return _lanai_moment(at + nanosecond, location or "UTC")

def _lanai_parse(x, format = "2006-01-02T15:04:05Z07:00", location = "UTC"):
    return _lanai_moment(*_lanai_time_parse(x, format, location))

_lanai_approximate("this use of a time or duration")
_lanai_time = struct(
    now = lambda: _lanai_moment(_lanai_time_now()),
    from_timestamp = lambda sec, nsec = 0: _lanai_moment(sec * 1000000000 + nsec),
    time = _lanai_new,
    parse_time = _lanai_parse,
    parse_duration = lambda text: _lanai_span(_lanai_time_duration(text)),
    is_valid_timezone = _lanai_time_is_zone,
    nanosecond = _lanai_span(1),
    microsecond = _lanai_span(1000),
    millisecond = _lanai_span(1000000),
    second = _lanai_span(1000000000),
    minute = _lanai_span(60000000000),
    hour = _lanai_span(3600000000000),
)
""",
)
