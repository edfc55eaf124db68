"""This module holds what matching keeps of each page."""

import re
from array import array
from collections.abc import Callable, Sequence
from typing import Protocol
from urllib.parse import unquote

from sitemapsmith.matching.layout import Layout
from sitemapsmith.matching.marks import naming_marks
from sitemapsmith.model.traits import MarkKind, Traits

_SAME_TEXT = 0.8
_LEAST_TEXT = 40  # bytes


class StoredTraits(Protocol):
    def read(self) -> bytes: ...


class SitePage:
    """`links` and `switches` lead to other pages of the site, once `connect` has been called."""

    __slots__ = (
        "_packed",
        "declared",
        "language",
        "layout",
        "links",
        "naming_marks",
        "switches",
        "texts",
        "url",
    )

    def __init__(
        self, url: str, declared: str | None = None, traits: StoredTraits | None = None
    ) -> None:
        """`declared` is its `lang`. A list can name a page that was not read."""
        self.url, self.declared, self._packed = url, declared, traits
        self.language: str | None = None
        self.texts: Sequence[int] = ()

    def connect(self, page_at: Callable[[str], "SitePage | None"]) -> None:
        traits = self.traits()
        self.links, self.switches = (
            tuple(page for page in dict.fromkeys(map(page_at, urls)) if page and page is not self)
            for urls in (traits.links, traits.switches)
        )
        self.layout = Layout(traits.tags, array("I", traits.lengths))
        self.texts = array("I", traits.texts)
        self.naming_marks = naming_marks(traits.marks)

    @property
    def was_read(self) -> bool:
        return self._packed is not None

    def traits(self) -> Traits:
        if self._packed is None:
            return Traits([], [], [], "", [], [])
        return Traits.unpacked(self._packed.read().decode())

    def repeats(self, other: "SitePage") -> bool:
        """Tell whether nearly all this page's text, apart from code, is also the other's."""
        texts = set(other.texts)
        blocks = [
            (size, text in texts)
            for size, text in zip(self.layout.lengths, self.texts, strict=True)
            if text
        ]
        same = sum(size for size, is_same in blocks if is_same)
        return same >= max(_SAME_TEXT * sum(size for size, _ in blocks), _LEAST_TEXT)

    def marks(self) -> list[str]:
        numbers = re.findall("[0-9]+", unquote(self.url.split("/", 3)[-1]))
        return [
            *self.traits().marks,
            *sorted({MarkKind.ADDRESS + text for text in [*numbers, " ".join(numbers)] if text}),
        ]
