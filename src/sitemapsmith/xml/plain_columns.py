"""This module reads megabytes of plain entries at a time, as Polars columns.

It accepts what `plain` defines, but makes no Python object for an entry, so other threads can run
meanwhile. `plain_columns` takes three steps:

1. It splits the text at each `</url>`.
2. It cuts each entry into four parts: its lead, its URL, its values and its extension tags. Cutting
   at positions is ten times as fast as a pattern with groups.
3. It holds each part to its form, and gives up on the whole text if one does not fit.

The extension tags stay text in a `TagColumn`, until a stage asks for them as a frame or a reader of
pages asks for Python objects.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import polars as pl

from sitemapsmith.bulk.slices import between, copied, in_runs, pieces_after, split, up_to
from sitemapsmith.clean.fields import TAG_NAMES
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.text.display import XML_ENTITIES
from sitemapsmith.xml.plain import (
    NESTED_READERS,
    NESTED_STARTS,
    SPACE,
    URL,
    extension_forms,
    plain_text,
)
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS

_CHARACTERS = {entity: character for character, entity in XML_ENTITIES.items()}
_LINK_BOUNDS = {
    name: (rf'[ \t\n]{attribute}="', len(attribute) + 3, '"')
    for name, attribute in (("code", "hreflang"), ("loc", "href"))
}

_END = "</url>"
_LEAD = f"{SPACE}<url>{SPACE}"
_VALUES = SPACE + "".join(f"(?:<{tag}>{URL}</{tag}>{SPACE})?" for tag in TAG_NAMES)
_NOT_IN_URL = URL.replace("[^", "[").removesuffix("++")


class TagColumn(Sequence[object]):
    """This is a column of links, images or videos that are still the plain tags of their entries.

    `name` is the field. Each row has the number of one of the `texts`, which is called its `set`.
    """

    def __init__(self, name: str, texts: pl.Series, numbers: pl.Series) -> None:
        self.name, self.texts, self.numbers = name, texts, numbers

    @classmethod
    def joined(cls, name: str, parts: Sequence[Self | int]) -> Self:
        """Join columns end to end. A number among them means so many rows that have no tags."""
        texts, numbers = pl.Series([""]), pl.Series(dtype=pl.UInt32)
        for part in parts:
            if isinstance(part, int):
                numbers.append(pl.zeros(part, pl.UInt32, eager=True))
            else:
                numbers.append(part.numbers + len(texts))
                texts.append(part.texts)
        return cls(name, copied(texts), numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __iter__(self) -> Iterator[object]:
        return iter(self._values)

    @cached_property
    def _values(self) -> list[object]:
        read = NESTED_READERS[self.name]
        values = [read(text) if text else None for text in self.texts.to_list()]
        return list(map(values.__getitem__, self.numbers.to_list()))

    def links(self) -> pl.DataFrame:
        """Return the `set`, `code` and `loc` of each link."""
        found = pieces_after(self.texts, "<xhtml:link")
        code, loc = between(found["piece"], _LINK_BOUNDS)
        return pl.DataFrame([found["set"], code, copied(unescaped(loc))])

    def images(self) -> pl.DataFrame:
        """Return the `row` and `loc` of each image."""
        found = pieces_after(self.texts, "<image:loc>")
        locs = found.select(loc=up_to(pl.col("piece"), "<")).to_series()
        return self._by_row(found.select("set", copied(unescaped(locs))))

    def videos(self) -> pl.DataFrame:
        """Return the `row` of each video, and the fields of a `Video` that any has."""
        found = pieces_after(self.texts, "<video:video>")
        bodies = found["piece"]
        bounds = {name: (f"<video:{name}[ >]", len(name) + 7, "<") for name in VIDEO_TAGS}
        present = bodies.str.extract_many([f"</video:{name}>" for name in VIDEO_TAGS]).explode()
        names = {closing[len("</video:") : -1] for closing in present.unique().drop_nulls()}
        videos = found.select("set")
        for element in between(bodies, {name: bounds[name] for name in names - {"tag"}}):
            text = _text_of(element)
            if element.name in VIDEO_ATTRIBUTES:
                value = unescaped(element.str.extract('^ [a-z]+="([^"]*)'))
                if element.name == "uploader":
                    videos = videos.with_columns(uploader_info=value)
                else:
                    text = (value + " ").fill_null("") + text
            videos = videos.with_columns(text.alias(element.name))
        if "tag" in names:
            videos = videos.with_columns(tags=_tag_lists(bodies))
        return self._by_row(videos)

    def _by_row(self, members: pl.DataFrame) -> pl.DataFrame:
        rows = self.numbers.to_frame("set").with_row_index("row")
        return rows.join(members, "set", maintain_order="left_right").drop("set")


def unescaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(_CHARACTERS) if texts.str.contains("&").any() else texts


def _text_of(elements: pl.Series) -> pl.Series:
    """Return each element's text, given what lies between its start tag's name and its end tag."""
    return copied(unescaped(elements.str.slice(pl.lit(elements).str.find(">") + 1)))


def _tag_lists(bodies: pl.Series) -> pl.Series:
    found = pieces_after(bodies, "<video:tag")
    elements = found.select(up_to(pl.col("piece"), "<")).to_series()
    lists = found.select("set", tags=_text_of(elements)).group_by("set").agg("tags")
    every = bodies.to_frame().with_row_index("set")
    return every.join(lists, "set", "left", maintain_order="left")["tags"]


def plain_columns(
    runs: Sequence[str], lines: range, document: Document, namespaces: Mapping[str, str]
) -> Batch | None:
    """Return the entries of some runs that follow each other, or None unless all are plain."""
    texts = [text for text in map(plain_text, runs) if text is not None and text.endswith(_END)]
    if len(texts) < len(runs):
        return None
    pieces = split(pl.Series(texts), _END).explode()
    entries = pieces.filter(pieces != "")
    if len(entries) + len(texts) != len(pieces):
        return None  # an end tag has nothing before it
    forms = extension_forms(namespaces)
    is_ascii = all(map(str.isascii, texts))
    lead, locs, values, tags = _parts(entries, list(forms), document.is_in_order, is_ascii)
    # Leads and values repeat, so only the distinct ones are held to their forms.
    leads, lead_numbers = in_runs(lead)
    distinct_values = values.unique()
    if locs.has_nulls() or not _are_urls(locs):
        return None
    if not (_all_fit(leads, _LEAD) and _all_fit(distinct_values, _VALUES)):
        return None

    batch = Batch(document.name, documents=[document], is_plain=True)
    batch.columns["loc"] = unescaped(locs) if any("&" in text for text in texts) else locs
    batch.columns["line"] = partial(_lines, entries, leads, lead_numbers, lines)
    for name in TAG_NAMES:
        if distinct_values.str.contains(f"<{name}>").any():
            batch.columns[name] = partial(_value, values, distinct_values, name)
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
    """Tell whether all texts have a form. Polars would read its possessive + as a repeat."""
    return texts.str.contains(f"^{re.sub(r'(?<=[*+?])[+]', '', form)}$").all()


def _are_urls(texts: pl.Series) -> bool:
    """Tell whether all texts fit `URL`. For ASCII, the least and greatest bytes say so sooner."""
    data = texts.str.join("").cast(pl.Binary).cast(pl.List(pl.UInt8)).explode()
    is_visible = (
        data.to_frame("byte").select((pl.min("byte") > 0x20) & (pl.max("byte") < 0x7F)).item()
    )
    return not texts.str.contains('["<>]' if is_visible else _NOT_IN_URL).any()


def _parts(
    entries: pl.Series, prefixes: Sequence[str], is_in_order: bool, is_ascii: bool
) -> pl.DataFrame:
    """Cut each entry into what comes before `<loc>`, the URL, the values and the extension tags.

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
    # lxml's way has reported that values follow the tags, which it does once for a file.
    tags, value = pl.col("tags"), f"<(?:{'|'.join(TAG_NAMES)})>"
    later = tags.str.slice(tags.str.find(value)).fill_null("")
    return rows.with_columns(pl.col("values") + later, up_to(tags, value))


def _value(values: pl.Series, distinct: pl.Series, name: str) -> pl.Series:
    """Cut out one tag's value. Days repeat, so each is cut out once, but times mostly do not."""
    texts = distinct if len(distinct) * 4 < len(values) else values
    found = unescaped(between(texts, {name: (f"<{name}>", len(name) + 2, "<")}).to_series())
    return (
        values.replace_strict(distinct, found, return_dtype=pl.String)
        if texts is distinct
        else found
    )


def _lines(entries: pl.Series, leads: pl.Series, numbers: pl.Series, lines: range) -> pl.Series:
    """Return the line of each `<loc>`."""
    before = leads.str.count_matches("\n", literal=True).gather(numbers)
    # Most often no line ends anywhere else, which saves looking.
    breaks = before if before.sum() == len(lines) else entries.str.count_matches("\n")
    return breaks.cum_sum() - breaks + before + lines.start
