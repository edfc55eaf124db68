"""Each field of the page table is declared once, here.

Headers, readers, stages, the writer and `diff` all go by this list. A new plain field needs only a
line here and its place in `Page`.
"""

import re
import unicodedata
from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sitemapsmith.clean import dates, languages, values
from sitemapsmith.model.issues import Issue

# Takes a value as it was written. Gives what to publish, if anything, and what was wrong.
Cleaner = Callable[[str], tuple[str | None, Issue | None]]


class Type(Enum):
    TEXT = auto()
    DATE = auto()  # W3C Datetime text, which keeps the zone that it was given in
    LINKS = auto()
    URLS = auto()
    VIDEOS = auto()
    NEWS = auto()


class Merge(Enum):
    """This says which value a page keeps if several rows give one. Their order never matters."""

    LEAST = auto()
    GREATEST = auto()
    LATEST = auto()
    UNION = auto()


class Field(NamedTuple):
    name: str
    type: Type
    merge: Merge | None = None  # None: the verdict or the hreflang resolver decides
    headers: str = ""  # its other names in a table. Where a table has several, the earlier wins
    clean: Cleaner | None = None
    is_tag: bool = False  # an entry holds it as the text of a tag of this name
    read: Callable[[str], object] | None = None  # from that text to its value in a `Page`

    @property
    def is_nested(self) -> bool:
        return self.type not in (Type.TEXT, Type.DATE)


# In the order of `Page`, which for the tags is that of the schema.
FIELDS = (
    Field(
        "loc",
        Type.TEXT,
        headers="url urls pageurl canonicalurl fullurl permalink address link links href uri "
        "location path page pages toppages pagepath pagepathandscreenclass landingpage "
        "페이지경로 url주소 페이지url 페이지주소 상품url 주소 링크 경로 アドレス",
    ),
    Field(
        "lastmod",
        Type.DATE,
        Merge.LATEST,
        "lastmodified lastmodifieddate lastmodifiedat datemodified modifieddate modifiedat "
        "modified lastupdated lastupdate updatedat updatedon updated updatetime postmodified "
        "최종수정일 최종수정일시 마지막수정일 수정일 수정일자 수정일시 수정날짜 업데이트일 "
        "更新日 最終更新日",
        is_tag=True,
        read=dates.date_or_text,
    ),
    Field(
        "lang",
        Type.TEXT,
        headers="hreflang language languagecode locale 언어 언어코드 言語",
        clean=languages.clean_page_language,
    ),
    Field("group", Type.TEXT, headers="groupid translationgroup translationkey cluster 그룹"),
    Field("section", Type.TEXT, Merge.LEAST, "섹션", values.clean_section),
    Field(
        "changefreq",
        Type.TEXT,
        Merge.LEAST,
        "changefrequency 변경주기 변경빈도",
        values.clean_changefreq,
        is_tag=True,
    ),
    Field(
        "priority",
        Type.TEXT,
        Merge.GREATEST,
        "우선순위",
        values.clean_priority,
        is_tag=True,
        read=values.priority_number,
    ),
    Field("alternates", Type.LINKS),
    Field("images", Type.URLS, Merge.UNION),
    Field("videos", Type.VIDEOS, Merge.UNION),
    Field("news", Type.NEWS, Merge.GREATEST),
)
FLAT_NAMES = tuple(field.name for field in FIELDS if not field.is_nested)
NESTED_NAMES = tuple(field.name for field in FIELDS if field.is_nested)
TAG_NAMES = tuple(field.name for field in FIELDS if field.is_tag)
# By each plain header: its field, and its rank among that field's names.
HEADERS = {
    name: (field.name, rank)
    for field in FIELDS
    for rank, name in enumerate([field.name, *field.headers.split()])
}


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """Return a column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).lower())


def field_named(header: str) -> str | None:
    return HEADERS[plain(header)][0] if plain(header) in HEADERS else None
