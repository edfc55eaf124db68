"""This module turns dates as people write them into a form that suits a sitemap's schema."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message

BAD_LASTMOD = Rule(
    "bad-lastmod", Subject.VALUES, Severity.ERROR, Action.WARNING,
    title="Dates of change are not valid",
    reason="Only two forms suit both W3C Datetime and the schema: a date, or a time with seconds "
    "and a zone.",
    remedy="Write 2025-03-09 or 2025-03-09T14:05:00+09:00.",
    bad=ex.entry("/a", "<lastmod>09/03/2025</lastmod>"),
    good=ex.entry("/a", "<lastmod>2025-03-09</lastmod>"),
)  # fmt: skip
FUTURE_LASTMOD = Rule(
    "future-lastmod", Subject.VALUES, Severity.WARNING, Action.WARNING,
    title="Dates of change lie in the future",
    reason="Search engines use lastmod only while it proves accurate.",
    remedy="Give the date of the last real change, or none.",
    bad=ex.entry("/a", "<lastmod>2999-01-01</lastmod>"),
    good=ex.entry("/a", "<lastmod>2025-03-09</lastmod>"),
)  # fmt: skip

DATE_ORDERS = ("dmy", "mdy", "ymd")
W3C_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
W3C_TIME = "T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
W3C_ZONE = "(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
W3C_FORMS = rf"{W3C_DATE}(?:{W3C_TIME}(?:\.[0-9]+)?{W3C_ZONE})?"
W3C_NO_DAY = "[12][0-9]{3}(?:-0[1-9]|-1[0-2])?"
_W3C = re.compile(W3C_FORMS)
_ZONED_DAY = re.compile(rf"({W3C_DATE})(?:Z|[+-][0-9]{{2}}:?[0-9]{{2}})")

# The epoch and anything before it is a program's empty value, not a date.
EARLIEST = "1970-01-02"

NO_SECONDS = rf"{W3C_DATE}T\d\d:\d\d{W3C_ZONE}"
# Valid as W3C Datetime or by the schema, but not by both. Search engines accept these.
_HALF_VALID = {
    f"{W3C_NO_DAY}|{NO_SECONDS}": Message("W3C Datetime, but the schema wants a day, and seconds"),
    f"{W3C_DATE}{W3C_TIME}": Message("a time with no zone"),
    f"{W3C_DATE}{W3C_ZONE}": Message("a zone with no time"),
}
_NOT_A_DATE = Issue(BAD_LASTMOD, Message("not a date"))
_RESPELLED = Issue(BAD_LASTMOD.mended, Message("not in the form that sitemaps need"))

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in range(3, len(name) + 1)
}
_WEEKDAY = re.compile(
    r"(?i)\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]?|\(.\)|.요일"
)
_TIME = re.compile(
    r"(?i)(?:T|\s|at )*(?P<before>오전|오후|午前|午後|[ap]m)?\s*"
    r"(?P<hour>\d{1,2})(?::|시 ?)(?P<minute>\d\d?)"
    r"(?:(?::|분 ?)(?P<second>\d\d?)(?:[.,]\d+)?)?[분초]?"
    r"\s*(?P<after>[ap]\.?m\.?)?\s*(?P<name>Z|UTC|[A-Z]{1,4}T)?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
# Not CST, which is China's and America's, nor any other name with two meanings.
_ZONE_HOURS = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "KST": 9, "JST": 9,
    "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_DAY = re.compile(r"(?i)(\d{1,4}|[a-z]{3,9})\W*?[-/.,\s년年]+(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?"
                  r"[-/.,\s월月]+(\d{1,4})[.,일日]?")  # fmt: skip
_EXCEL_EPOCH = datetime(1899, 12, 30)


def latest_plausible() -> datetime:
    """Return the present time in the zone that is furthest ahead, as if that were UTC."""
    return datetime.now(UTC) + timedelta(hours=14)


def parse_w3c(text: str) -> date | None:
    """Return the date or time, if the text is valid in a sitemap as it stands."""
    if _W3C.fullmatch(text):
        with suppress(ValueError):
            return (date if len(text) == 10 else datetime).fromisoformat(text)
    return None


def readings(text: str) -> dict[str, date]:
    """Return what the text means under each order of day, month and year that gives a date."""
    text = text.strip().lstrip("'")
    if zoned := _ZONED_DAY.fullmatch(text):
        text = zoned[1]
    try:
        if text[4:5] == "-" and text[7:8] == "-" and (len(text) == 10 or ":" in text):
            with suppress(ValueError):
                parse = (date if len(text) == 10 else datetime).fromisoformat
                return dict.fromkeys(DATE_ORDERS, parse(text))
        if re.fullmatch(r"[0-9]{5,}(?:\.[0-9]+)?|[0-9]{8}T[0-9]{6}Z?", text):
            return dict.fromkeys(DATE_ORDERS, _from_number(text))
        text = _WEEKDAY.sub("", text).strip()
        clock = _TIME.search(text) if len(text) < 80 else None
        days = _days(text[: clock.start()] if clock else text[:80])
        if clock is None or not _is_zone_known(clock):
            return days
        return {order: datetime.combine(day, _time(clock)) for order, day in days.items()}
    except (ValueError, OverflowError, OSError):
        return {}


def format_date(value: date, zone: tzinfo | None) -> str:
    """A time needs a zone; with none known, only the day is true."""
    if not isinstance(value, datetime):
        return value.isoformat()
    if value.tzinfo is None:
        if zone is None:
            return value.date().isoformat()
        value = value.replace(tzinfo=zone)
    text = value.isoformat(timespec="seconds")
    return text if _W3C.fullmatch(text) else text[:10]


@lru_cache(maxsize=1 << 14)
def date_or_text(text: str) -> date | str:
    return parse_w3c(text) or text


def clean_lastmod(
    text: str, value: date | None, zone: tzinfo | None, latest: datetime
) -> tuple[str | None, Issue | None]:
    """Decide what to publish for `text`, which was read as `value`."""
    written = format_date(value, zone) if value else ""
    is_valid = _W3C.fullmatch(text) is not None
    half_valid = None if is_valid else _half_valid_issue(text)
    if written < EARLIEST:
        return None, half_valid if half_valid and len(text) < 10 else _NOT_A_DATE
    if len(written) == 10:
        is_future = written > latest.date().isoformat()
    else:
        is_future = datetime.fromisoformat(written) > latest
    if is_future:
        rule = FUTURE_LASTMOD.with_severity(Severity.ERROR)
        return None, Issue(
            FUTURE_LASTMOD if is_valid or half_valid else rule, Message("in the future")
        )
    return written, None if is_valid else half_valid or _RESPELLED


def _half_valid_issue(text: str) -> Issue | None:
    for form, message in _HALF_VALID.items():
        if re.fullmatch(form, text):
            return Issue((BAD_LASTMOD if len(text) < 10 else BAD_LASTMOD.mended).mild, message)
    return None


def _from_number(text: str) -> date:
    digits = len(text.partition(".")[0])
    if digits == 5:
        moment = _EXCEL_EPOCH + timedelta(seconds=round(float(text) * 86400))
        return moment if moment.time() != time() else moment.date()
    if digits in (10, 13):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if digits == 14:
        return datetime.strptime(text, "%Y%m%d%H%M%S")
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)


def _days(text: str) -> dict[str, date]:
    found = _DAY.fullmatch(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text.strip()))
    if found is None:
        return {}
    parts = found.groups()
    # A month's name, a unit or a leading full year fixes the order, whatever the column's is.
    fixed = None
    if (len(parts[0]) == 4 and parts[0].isdigit()) or "년" in text or "年" in text:
        fixed = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        fixed = "mdy" if parts[0].isalpha() else "dmy"
    days: dict[str, date] = {}
    for order in DATE_ORDERS:
        year, month, day = (parts[(fixed or order).index(letter)] for letter in "ymd")
        with suppress(ValueError, KeyError):
            number = _MONTHS[month.lower()] if month.isalpha() else int(month)
            if len(year) == 4:
                days[order] = date(int(year), number, int(day))
            elif len(year) == 2 and (fixed or 2000 + int(year) <= latest_plausible().year):
                days[order] = date(2000 + int(year), number, int(day))
    return days


def _is_zone_known(clock: re.Match[str]) -> bool:
    """A time in a zone that is named but not known is in no zone that we could write."""
    return bool(clock["sign"]) or (clock["name"] or "Z").upper() in _ZONE_HOURS


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if half := (clock["before"] or clock["after"] or "").lower():
        hour = hour % 12 + (12 if half in ("오후", "午後") or half.startswith("p") else 0)
    zone = None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(offset if clock["sign"] == "+" else -offset)
    elif (hours := _ZONE_HOURS.get((clock["name"] or "").upper())) is not None:
        zone = timezone(timedelta(hours=hours))
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), tzinfo=zone)
