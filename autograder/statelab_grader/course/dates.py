"""Reads a date and time as people and learning platforms write them, and never guesses."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from statelab_grader.locale import user_error

_KOREAN = (
    (r"[(\s,]*[월화수목금토일]요일[)\s,]*|\([월화수목금토일]\)", " "),
    (r"(\d{4})\s*[년.]\s*(\d\d?)\s*[월.]\s*(\d\d?)\s*[일.]?", r"\1-\2-\3 "),
    (r"(\d\d?)시\s*(\d\d?)분", r"\1:\2"),
    (r"오전\s*([\d:]+)", r"\1 AM"),
    (r"오후\s*([\d:]+)", r"\1 PM"),
)
# Whatever the text leaves open differs between these two.
_EARLIEST, _LATEST = datetime(2000, 1, 1), datetime(2004, 12, 31, 23, 59, 59)
_MAX_LENGTH = 100


def parse_datetime(text: str, zone: tzinfo | None, *, is_deadline: bool = False) -> datetime:
    """In UTC and naive, as nbgrader keeps it. A deadline lasts to the end of its day or minute."""
    first, last = _earliest_and_latest(text, zone)
    if first.hour != last.hour and not is_deadline:
        raise user_error("lms.moment.no_time", text=text)
    local = last if is_deadline else first
    if local.tzinfo is None:
        if zone is None:
            raise user_error("lms.moment.no_zone", text=text)
        local = local.replace(tzinfo=zone)
        if is_deadline and local.utcoffset() != local.replace(fold=1).utcoffset():
            raise user_error("lms.moment.clock_change", text=text)
    return local.astimezone(UTC).replace(tzinfo=None)


def format_datetime(utc: datetime, zone: tzinfo | None) -> str:
    return f"{utc.replace(tzinfo=UTC).astimezone(zone or UTC):%Y-%m-%d %H:%M %Z}"


def _earliest_and_latest(text: str, zone: tzinfo | None) -> tuple[datetime, datetime]:
    plain = text
    for pattern, replacement in _KOREAN:
        plain = re.sub(pattern, replacement, plain[:_MAX_LENGTH])

    def offset(name: str | None, seconds: int | None) -> tzinfo | None:
        if seconds is not None:
            return timezone(timedelta(seconds=seconds))
        if name and name not in (datetime(2027, m, 1, tzinfo=zone).tzname() for m in (1, 7)):
            raise ValueError(name)  # abbreviations are not unique
        return None

    # POSIX, and so dateutil, takes UTC+9 to lie west of Greenwich. Nobody means that.
    plain = re.sub(r"(?:UTC|GMT)(?=[+-])", "", plain).strip()
    try:
        first = parser.parse(plain, default=_EARLIEST, tzinfos=offset)
        may_swap = not re.match(r"\d{4}", plain)
        last = parser.parse(plain, default=_LATEST, tzinfos=offset, dayfirst=may_swap)
    except (ValueError, OverflowError):
        raise user_error("lms.moment.unreadable", text=text[:_MAX_LENGTH]) from None
    if first.date() != last.date() or not 2000 <= first.year < 3000 or str(first.year) not in text:
        raise user_error("lms.moment.ambiguous", text=text)
    return first, last
