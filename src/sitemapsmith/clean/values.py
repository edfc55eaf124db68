"""A page's plain values: `changefreq`, `priority`, and none at all."""

import re

from sitemapsmith.model.issues import Action, Remark

# What exports write for "no value".
NO_VALUE = ("", "-", "NULL", "null", "None", "\\N", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT")
CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")


def clean_changefreq(text: str) -> tuple[str | None, Remark | None]:
    if text in CHANGEFREQS:
        return text, None
    if text.lower() in CHANGEFREQS:
        return text.lower(), Remark("bad-changefreq", Action.CHANGED, "not in lower case")
    return None, Remark("bad-changefreq", Action.WARNING, f"not one of {', '.join(CHANGEFREQS)}")


def clean_priority(text: str) -> tuple[str | None, Remark | None]:
    number = re.fullmatch(
        r"\+?((?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[Ee][+-]?[0-9]{1,2})?) ?(%?)", text
    )
    value = float(number[1].replace(",", ".")) / (100 if number[2] else 1) if number else -1
    if not 0 <= value <= 1:
        return None, Remark("bad-priority", Action.WARNING, "not a number from 0.0 to 1.0")
    written = repr(round(value, 4))
    if re.search("[,%Ee]", text):
        return written, Remark("bad-priority", Action.CHANGED, "not a plain decimal number")
    return written, None
