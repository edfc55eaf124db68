"""As `plain`, for megabytes of entries at a time. It makes no Python object for an entry, and other
threads can run meanwhile.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from sitemapsmith.bulk.slices import between, in_runs, split, up_to
from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.xml.plain_forms import NESTED_STARTS, SPACE, URL, extension_forms, plain_text
from sitemapsmith.xml.tag_columns import TagColumn, unescaped

_END = "</url>"
_LEAD = f"{SPACE}<url>{SPACE}"
_VALUES = SPACE + "".join(f"(?:<{tag}>{URL}</{tag}>{SPACE})?" for tag in TAG_NAMES)
_NOT_IN_URL = URL.replace("[^", "[").removesuffix("++")


def plain_columns(
    runs: Sequence[str], lines: range, document: Document, namespaces: Mapping[str, str]
) -> Batch | None:
    """The runs follow each other, and each ends with an entry."""
    texts = [text for text in map(plain_text, runs) if text is not None and text.endswith(_END)]
    if len(texts) < len(runs):
        return None
    pieces = split(pl.Series(texts), _END).explode()
    entries = pieces.filter(pieces != "")
    if len(entries) + len(texts) != len(pieces):
        return None
    forms = extension_forms(namespaces)
    is_ascii = all(map(str.isascii, texts))
    lead, locs, values, tags = _parts(entries, list(forms), document.is_in_order, is_ascii)
    (leads, lead_numbers), kinds = in_runs(lead), values.unique()
    if locs.has_nulls() or not _are_urls(locs):
        return None
    if not (_all_fit(leads, _LEAD) and _all_fit(kinds, _VALUES)):
        return None

    batch = Batch(document.name, documents=[document], is_plain=True)
    batch.columns["loc"] = unescaped(locs) if any("&" in text for text in texts) else locs
    batch.columns["line"] = partial(_lines, entries, leads, lead_numbers, lines)
    for name in TAG_NAMES:
        if kinds.str.contains(f"<{name}>").any():
            batch.columns[name] = partial(_value, values, kinds, name)
    if tags.count():
        # The members of a cluster mostly follow each other, and have the same links.
        distinct, numbers = in_runs(tags.fill_null(""))
        if not _all_fit(distinct, f"(?:{'|'.join(forms.values())})*"):
            return None
        for name, start in NESTED_STARTS.items():
            if distinct.str.contains(start, literal=True).any():
                batch.columns[name] = TagColumn(name, distinct, numbers)
    return batch


def _all_fit(texts: pl.Series, form: str) -> bool:
    """The bulk engine never backtracks, and would read a possessive + as a repeat."""
    return texts.str.contains(f"^{re.sub(r'(?<=[*+?])[+]', '', form)}$").all()


def _are_urls(texts: pl.Series) -> bool:
    """Most are ASCII, whose least and greatest bytes are found sooner than a pattern is."""
    data = texts.str.join("").cast(pl.Binary).cast(pl.List(pl.UInt8)).explode()
    is_visible = (
        data.to_frame("byte").select((pl.min("byte") > 0x20) & (pl.max("byte") < 0x7F)).item()
    )
    return not texts.str.contains('["<>]' if is_visible else _NOT_IN_URL).any()


def _parts(
    entries: pl.Series, prefixes: Sequence[str], is_in_order: bool, is_ascii: bool
) -> pl.DataFrame:
    """What comes before <loc>, the URL, the plain values after it, and the extension tags.

    Between them they hold all of an entry, or else the URL is null.
    """
    entry, start, end, at = pl.col("entry").str, pl.col("start"), pl.col("end"), pl.col("at")
    rows = entries.to_frame("entry").with_columns(
        start=entry.find("<loc>", literal=True).cast(pl.Int64),
        end=entry.find("</loc>", literal=True).cast(pl.Int64),
        at=entry.find(f"<(?:{'|'.join(prefixes)}):") if prefixes else pl.lit(None, pl.UInt32),
    )
    first, after = start + len("<loc>"), end + len("</loc>")
    is_in_turn = (end > first) & (at >= after).fill_null(True)
    # Where each letter is a byte, none has to be counted.
    cut = pl.col("entry").cast(pl.Binary).bin.slice if is_ascii else entry.slice
    rows = rows.select(
        lead=cut(0, start),
        loc=pl.when(is_in_turn).then(cut(first, (end - first).clip(0))),
        values=cut(after, (at - after).clip(0)),
        tags=cut(at),
    ).cast(pl.String)
    if is_in_order:
        return rows
    # The careful way has reported that values follow the tags, which it does once for a file.
    tags, value = pl.col("tags"), f"<(?:{'|'.join(TAG_NAMES)})>"
    later = tags.str.slice(tags.str.find(value)).fill_null("")
    return rows.with_columns(pl.col("values") + later, up_to(tags, value))


def _value(values: pl.Series, kinds: pl.Series, name: str) -> pl.Series:
    """Days repeat, so each is cut out once. Times mostly do not."""
    texts = kinds if len(kinds) * 4 < len(values) else values
    found = unescaped(between(texts, {name: (f"<{name}>", len(name) + 2, "<")}).to_series())
    return values.replace_strict(kinds, found, return_dtype=pl.String) if texts is kinds else found


def _lines(entries: pl.Series, leads: pl.Series, numbers: pl.Series, lines: range) -> pl.Series:
    """Of each <loc>."""
    before = leads.str.count_matches("\n", literal=True).gather(numbers)
    # Most often no line ends anywhere else, which saves looking.
    breaks = before if before.sum() == len(lines) else entries.str.count_matches("\n")
    return breaks.cum_sum() - breaks + before + lines.start
