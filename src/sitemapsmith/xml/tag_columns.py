"""Links, images and videos that are still the plain tags of their entries.

They become frames for the stages, or Python objects for whoever goes through them one by one.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import polars as pl

from sitemapsmith.bulk.slices import between, copied, pieces_after, up_to
from sitemapsmith.text.display import XML_ENTITIES
from sitemapsmith.xml.plain import NESTED_READERS
from sitemapsmith.xml.videos import VIDEO_ATTRIBUTES, VIDEO_TAGS

_CHARACTERS = {entity: character for character, entity in XML_ENTITIES.items()}
_LINK_MARKS = {
    name: (rf'[ \t\n]{attribute}="', len(attribute) + 3, '"')
    for name, attribute in (("code", "hreflang"), ("loc", "href"))
}


class TagColumn(Sequence[object]):
    """The field `name`. Each row has the number of one of the `texts`, which is its `set`."""

    def __init__(self, name: str, texts: pl.Series, numbers: pl.Series) -> None:
        self.name, self.texts, self.numbers = name, texts, numbers

    @classmethod
    def joined(cls, name: str, parts: Sequence[Self | int]) -> Self:
        """A number stands for so many rows that have no tags."""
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
        """`set`, `code` and `loc`."""
        found = pieces_after(self.texts, "<xhtml:link")
        code, loc = between(found["piece"], _LINK_MARKS)
        return pl.DataFrame([found["set"], code, copied(unescaped(loc))])

    def images(self) -> pl.DataFrame:
        """`row` and `loc`."""
        found = pieces_after(self.texts, "<image:loc>")
        locs = found.select(loc=up_to(pl.col("piece"), "<")).to_series()
        return self._by_row(found.select("set", copied(unescaped(locs))))

    def videos(self) -> pl.DataFrame:
        """`row`, and the fields of a `Video` that any has."""
        found = pieces_after(self.texts, "<video:video>")
        bodies = found["piece"]
        marks = {name: (f"<video:{name}[ >]", len(name) + 7, "<") for name in VIDEO_TAGS}
        present = bodies.str.extract_many([f"</video:{name}>" for name in VIDEO_TAGS]).explode()
        names = {closing[len("</video:") : -1] for closing in present.unique().drop_nulls()}
        videos = found.select("set")
        for element in between(bodies, {name: marks[name] for name in names - {"tag"}}):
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
    """Each is what follows a start tag's name, up to the end tag."""
    return copied(unescaped(elements.str.slice(pl.lit(elements).str.find(">") + 1)))


def _tag_lists(bodies: pl.Series) -> pl.Series:
    found = pieces_after(bodies, "<video:tag")
    elements = found.select(up_to(pl.col("piece"), "<")).to_series()
    lists = found.select("set", tags=_text_of(elements)).group_by("set").agg("tags")
    every = bodies.to_frame().with_row_index("set")
    return every.join(lists, "set", "left", maintain_order="left")["tags"]
