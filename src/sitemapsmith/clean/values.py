"""This module cleans a page's plain values: `changefreq`, `priority` and `section`."""

import re
from functools import lru_cache
from unicodedata import normalize

from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.model.sections import section_key
from sitemapsmith.text.messages import Message

BAD_CHANGEFREQ = Rule(
    "bad-changefreq", Subject.VALUES, Severity.ERROR, Action.WARNING,
    title="Change frequencies are not valid",
    reason="The protocol has seven values. Google and Bing ignore the tag anyway.",
    remedy="Use always, hourly, daily, weekly, monthly, yearly or never, or remove it.",
    bad=ex.entry("/a", "<changefreq>often</changefreq>"),
    good=ex.entry("/a", "<changefreq>daily</changefreq>"),
)  # fmt: skip
BAD_PRIORITY = Rule(
    "bad-priority", Subject.VALUES, Severity.ERROR, Action.WARNING,
    title="Priorities are not valid",
    reason="A priority is a number from 0.0 to 1.0. Google and Bing ignore the tag anyway.",
    remedy="Correct it, or remove it.",
    bad=ex.entry("/a", "<priority>high</priority>"),
    good=ex.entry("/a", "<priority>0.8</priority>"),
)  # fmt: skip

# What exports write for "no value".
NO_VALUE = ("", "-", "NULL", "null", "None", "\\N", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT")
CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")


def half_width(text: str) -> str:
    """Korean and Japanese keyboards give full-width letters and digits."""
    return normalize("NFKC", text).strip()


def clean_changefreq(text: str) -> tuple[str | None, Issue | None]:
    if text in CHANGEFREQS:
        return text, None
    if (lowered := half_width(text).lower()) in CHANGEFREQS:
        return lowered, Issue(BAD_CHANGEFREQ.mended.mild, Message("not in lower case"))
    return None, Issue(
        BAD_CHANGEFREQ, Message("not one of {changefreqs}", changefreqs=", ".join(CHANGEFREQS))
    )


def clean_priority(text: str) -> tuple[str | None, Issue | None]:
    number = re.fullmatch(
        r"\+?((?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[Ee][+-]?[0-9]{1,2})?) ?(%?)", half_width(text)
    )
    value = float(number[1].replace(",", ".")) / (100 if number[2] else 1) if number else -1
    if not 0 <= value <= 1:
        return None, Issue(BAD_PRIORITY, Message("not a number from 0.0 to 1.0"))
    written = repr(round(value, 4))
    if re.search("[^0-9.+]", text):
        return written, Issue(BAD_PRIORITY.mended.mild, Message("not a plain decimal number"))
    return written, None


@lru_cache(maxsize=256)
def priority_number(text: str) -> float | str:
    return float(text) if re.fullmatch(r"[0-9]{0,3}\.?[0-9]+", text) else text


def clean_section(text: str) -> tuple[str | None, None]:
    """Return a section's key. It is plain ASCII, which servers and upload tools leave alone."""
    from anyascii import anyascii  # most jobs meet no section

    name = " ".join(half_width(text).lower().split())
    spelling = re.sub("[^a-z0-9]+", "-", anyascii(name).lower())[:80].strip("-")
    return section_key(name, spelling) if spelling else None, None
