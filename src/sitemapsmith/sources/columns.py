"""This module decides which column of a table holds what, by its name and by its cells.

A column is a *field* of a page, such as `loc`, or a language that --column names, or else a
*further column*. The key of a further column is `KIND:…:HEADER`. Its kind is something that an
export reports of a page, such as `status`, or one of the constants below. `selection` uses the
further columns and then drops them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from sitemapsmith.clean.directives import are_directives
from sitemapsmith.clean.fields import HEADERS, NESTED_NAMES, field_named, plain
from sitemapsmith.clean.reported import (
    are_post_statuses,
    http_status,
    is_indexability,
    is_media_type,
)
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.sources.choice import Choice

# These kinds of further column are no field of `Reported`.
CELL, IMAGE_LINK, LISTING_CLASS = "cell", "image_link", "listing_class"
LINK_CODE, LINK_URL = "link_code", "link_url"  # together, they hold one hreflang link
# A sample has some cells of each column, and none of a column whose cells are not known.
Sample = Sequence[Sequence[str]]

_HTTP_STATUS = (
    r"(?:page|url|final)?(?:http(?:status|response)?(?:code)?|codehttp|response(?:code|status))"
)
_ANY_STATUS = (
    r"(?:status|statut|estado|response|(?:http)?(?:상태|응답)|ステータス)(?:code|코드|コード)?"
    r"|c.digodere?spuesta"
)
_KINDS = {
    "status": f"{_HTTP_STATUS}|{_ANY_STATUS}",
    "content_type": "(?:content|mime|media)type|mime",
    "indexable": "(?:is|statutd|estadode|statodi|statusd[ae])?"
    "ind(?:ex|icizz)(?:able|ab[il]l?i[td].*|ierbar.*)(?:page|status)?"
    "|(?:색인|인덱싱|인덱스)(?:생성)?가능(?:여부)?",
    "noindex": "(?:is|has)?noindex",
    "robots": "(?:meta|balise|tag)?x?robots(?:tag|meta)?",
    "post_status": "poststatus|wpstatus",
    "post_type": "(?:wp)?posttype",
    "canonical": "(?:rel)?canonical(?:link(?:element)?|url|tag)?"
    "|.*versioncanonique|elemento.*can[oóô]nic.*|(?:표준|대표)url",
}
_IMAGE_LINKS = re.compile("(?:add|additional)?imagelink|imagesrc")
_NEVER_THE_PAGE = re.compile("image|img|photo|thumb|logo|이미지|사진|redirect|referr")
_MEDIA = re.compile(r"(?i)\.(?:jpe?g|png|gif|webp|avif|svg|mp4)(?:\?|$)")
NUMBER = re.compile(r"\s*[-+]?\d[\d.,%]*\s*")
_PARSED_KINDS = {kind: re.compile(f"(?:{names})[0-9]?") for kind, names in _KINDS.items()}


def looks_like_url(text: str) -> bool:
    return text.strip().lower().startswith(("/", "http:", "https:", "www."))


def may_be_url(cell: str) -> bool:
    return looks_like_url(cell) or ("/" in cell and " " not in cell.strip())


def kind_of(key: str) -> str | None:
    """Return the kind of a further column, or None for a field or a language."""
    return key.partition(":")[0] if ":" in key else None


def name_in(key: str) -> str:
    """Return the header of a further column."""
    return key.split(":", 2)[-1]


def columns_of(names: Sequence[str], sample: Sample, choice: Choice) -> dict[str, int]:
    """Return the index of each field, each language that --column names and each further column."""
    headers = list(map(plain, names))
    cells = [[cell for cell in column if cell.strip() not in NO_VALUE] for column in sample]
    picked = {
        _key_of(key, name): headers.index(plain(name))
        for key, name in choice.columns.items()
        if plain(name) in headers
    }
    free = [index for index in range(len(names)) if index not in picked.values()]
    known = sorted(((*HEADERS[headers[i]], i) for i in free if headers[i] in HEADERS), reverse=True)
    found = {field: index for field, _, index in known}
    if (loc := _pages_column(found.pop("loc", None), headers, cells)) is not None:
        found["loc"] = loc
    found |= picked
    free = [index for index in free if index not in found.values()]
    picked_kinds = set(map(kind_of, picked))
    further = ((k, i) for k, i in _further(headers, cells, free, choice) if k not in picked_kinds)
    found |= {f"{kind}:{index}:{names[index].strip()}": index for kind, index in further}
    present = (name for name in choice.cells if plain(name) in headers)
    found |= {f"{CELL}:{name}": headers.index(plain(name)) for name in present}
    if "lastmod" in found and "lastmod" not in picked and _has_header_date(headers, found):
        del found["lastmod"]
    return found


def _pages_column(named: int | None, headers: Sequence[str], cells: Sample) -> int | None:
    """Choose the column of the pages' URLs, given the one that is `named` like it.

    `Page` may hold a title, `주소` a street and `URL` a count, with the URLs beside them.
    """
    is_count = named is not None and _mostly(NUMBER.fullmatch, cells[named])
    if named is not None and not is_count and not _are_words(cells[named]):
        return named
    holders = _url_holders(headers, cells)
    # A crawler gives the page's address before its canonical, its redirect and its like.
    if len(holders) == 1 or (holders and any(map(_holds_content_types, cells))):
        return holders[0]
    return None if is_count else named


def _url_holders(headers: Sequence[str], sample: Sample) -> list[int]:
    """Return the columns that could be the one with the pages' URLs."""
    found: dict[tuple[str, ...], int] = {}  # an export may give the same URLs twice, once encoded
    for index, (header, column) in enumerate(zip(headers, sample, strict=True)):
        cells = [cell for cell in column if not cell.startswith("(")]
        is_other = _NEVER_THE_PAGE.search(header) or field_named(header) in NESTED_NAMES
        is_canonical = _PARSED_KINDS["canonical"].fullmatch(header)
        has_pages = _mostly(looks_like_url, cells) and not all(map(_MEDIA.search, cells))
        is_text = any("\n" in cell.strip() for cell in cells)
        if has_pages and not (is_other or is_text or (is_canonical and found)):
            found.setdefault(tuple(map(unquote, cells)), index)
    # A column such as rel=next is mostly empty.
    most = max(map(len, found), default=0)
    return [index for cells, index in found.items() if len(cells) * 2 > most]


def _key_of(key: str, name: str) -> str:
    kind = next((kind for kind in _KINDS if plain(kind) == plain(key)), None)
    return f"{kind}:chosen:{name}" if kind else field_named(key) or key


def _further(
    headers: list[str], cells: Sample, free: list[int], choice: Choice
) -> Iterator[tuple[str, int]]:
    """Yield the kind and index of each further column, known by its name or else by its cells."""
    if (status := _status_column(headers, cells, free)) is not None:
        yield "status", status
    for index in free:
        header, own = headers[index], cells[index]
        kind = next((kind for kind in _KINDS if _PARSED_KINDS[kind].fullmatch(header)), None)
        if index == status:
            continue
        if kind == "status" and are_post_statuses(own):
            yield "post_status", index
        elif kind == "status" and not own:
            yield kind, index  # it may be filled in further down
        elif (kind and kind != "status") or (kind := _kind_by_cells(own)):
            yield kind, index
        elif (url := _link_url_column(header, headers, free)) is not None:
            yield from ((LINK_CODE, index), (LINK_URL, url))
        elif header == "class" and {"pricepc", "updatetime"} & set(headers):
            yield LISTING_CLASS, index
        elif choice.images and _IMAGE_LINKS.fullmatch(header.rstrip("0123456789")):
            yield IMAGE_LINK, index


def _status_column(headers: list[str], cells: Sample, free: list[int]) -> int | None:
    """Find the column of HTTP statuses.

    A shop's `Status` is active, a database's is 0 or 1, and a price may be 200.
    """
    filled = [index for index in free if cells[index]]
    sure = [index for index in filled if re.fullmatch(_HTTP_STATUS, headers[index])]
    codes = [i for i in filled if any(map(http_status, cells[i])) and _mostly(_is_status, cells[i])]
    named = [index for index in codes if _PARSED_KINDS["status"].fullmatch(headers[index])]
    is_a_crawl = any(map(_holds_content_types, cells))
    unnamed = [
        index
        for index in codes
        if all(map(_is_status, cells[index]))
        and 200 in map(http_status, cells[index])
        and (is_a_crawl or any("OK" in beside for beside in cells[index + 1 : index + 2]))
    ]
    return next(iter([*sure, *named, *unnamed]), None)


def _kind_by_cells(cells: Sequence[str]) -> str | None:
    if _holds_content_types(cells):
        return "content_type"
    if cells and all(map(is_indexability, cells)):
        return "indexable"
    return "robots" if cells and all(map(are_directives, cells)) else None


def _holds_content_types(cells: Sequence[str]) -> bool:
    return any("text/html" in cell for cell in cells) and _mostly(is_media_type, cells)


def _link_url_column(header: str, headers: list[str], free: list[int]) -> int | None:
    """Return the index of `HTML hreflang 1 URL`, given the header `HTML hreflang 1`."""
    if not re.search(r"hreflang.*\d$", header):
        return None
    with_url = (index for index in free if "url" in headers[index])
    return next((index for index in with_url if headers[index].replace("url", "") == header), None)


def _has_header_date(headers: list[str], found: dict[str, int]) -> bool:
    """A crawler's `Last Modified` is the HTTP header, which is mostly the time of the request."""
    kinds = set(map(kind_of, found)) & {"status", "content_type", "indexable"}
    return headers[found["lastmod"]] == "lastmodified" and len(kinds) > 1


def _is_status(cell: str) -> bool:
    return http_status(cell) is not None


def _are_words(cells: Sequence[str]) -> bool:
    """Bare names such as `about` may be paths, unless some have spaces."""
    return not _mostly(may_be_url, cells) and any(" " in cell.strip() for cell in cells)


def _mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return sum(bool(test(cell)) for cell in cells) * 2 > len(cells)
