"""Which column holds what, by its name and by what is in it."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from sitemapsmith.clean.fields import HEADERS, NESTED_NAMES, field_named, plain
from sitemapsmith.clean.reported import MEDIA_TYPE, http_status
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.sources.choice import Choice

# The kinds of further column that are no field of `Reported`.
CELL, IMAGE_LINK, LISTING_CLASS = "cell", "image_link", "listing_class"
# Some of the cells of each column. A column whose cells are not known has none.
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
    "indexable": "(?:is|statutd)?index(?:able|ab[il]l?i[td].*|ierbar.*)(?:page|status)?"
    "|(?:색인|인덱싱|인덱스)(?:생성)?가능(?:여부)?",
    "noindex": "(?:is|has)?noindex",
    "robots": "(?:meta|balise)?x?robots(?:tag|meta)?",
    "post_status": "poststatus|wpstatus",
    "post_type": "(?:wp)?posttype",
    "canonical": "(?:rel)?canonical(?:link(?:element)?|url|tag)?"
    "|.*versioncanonique|(?:표준|대표)url",
}
_IMAGE_LINKS = re.compile("(?:add|additional)?imagelink|imagesrc")
_NEVER_THE_PAGE = re.compile("image|img|photo|thumb|logo|이미지|사진|redirect|referr")
_MEDIA = re.compile(r"(?i)\.(?:jpe?g|png|gif|webp|avif|svg|mp4)(?:\?|$)")
_PARSED_KINDS = {kind: re.compile(f"(?:{names})[0-9]?") for kind, names in _KINDS.items()}


def looks_like_url(text: str) -> bool:
    return text.strip().lower().startswith(("/", "http:", "https:", "www."))


def may_be_url(cell: str) -> bool:
    return looks_like_url(cell) or ("/" in cell and " " not in cell.strip())


def kind_of(key: str) -> str | None:
    """The kind of a further column, or None for a field or a language."""
    return key.partition(":")[0] if ":" in key else None


def columns_of(names: Sequence[str], sample: Sample, choice: Choice) -> dict[str, int]:
    """The index of each field, each language that --column names, and each further column."""
    headers = list(map(plain, names))
    cells = [[cell for cell in column if cell.strip() not in NO_VALUE] for column in sample]
    picked = {
        _key_of(key): headers.index(plain(name))
        for key, name in choice.columns.items()
        if plain(name) in headers
    }
    free = [index for index in range(len(names)) if index not in picked.values()]
    known = sorted(((*HEADERS[headers[i]], i) for i in free if headers[i] in HEADERS), reverse=True)
    found = {field: index for field, _, index in known}
    holders = _url_holders(headers, cells)
    named = found.get("loc")
    # `Page` may hold a title and `주소` a street, with the URLs beside them.
    if len(holders) == 1 and (named is None or _are_words(cells[named])):
        found["loc"] = holders[0]
    found |= picked
    free = [index for index in free if index not in found.values()]
    picked_kinds = set(map(kind_of, picked))
    further = _further(headers, cells, free, choice)
    found |= {f"{kind}:{index}": index for kind, index in further if kind not in picked_kinds}
    present = (name for name in choice.cells if plain(name) in headers)
    found |= {f"{CELL}:{name}": headers.index(plain(name)) for name in present}
    if "lastmod" in found and "lastmod" not in picked and _has_header_date(headers, found):
        del found["lastmod"]
    return found


def _url_holders(headers: Sequence[str], sample: Sample) -> list[int]:
    """The columns that could be the one with the pages' URLs."""
    found: dict[tuple[str, ...], int] = {}  # an export may give the same URLs twice, once encoded
    for index, (header, column) in enumerate(zip(headers, sample, strict=True)):
        cells = [cell for cell in column if not cell.startswith("(")]
        is_other = _NEVER_THE_PAGE.search(header) or field_named(header) in NESTED_NAMES
        is_canonical = _PARSED_KINDS["canonical"].fullmatch(header)
        has_pages = _mostly(looks_like_url, cells) and not all(map(_MEDIA.search, cells))
        if has_pages and not (is_other or (is_canonical and found)):
            found.setdefault(tuple(map(unquote, cells)), index)
    # A column such as rel=next is mostly empty.
    most = max(map(len, found), default=0)
    return [index for cells, index in found.items() if len(cells) * 2 > most]


def _key_of(key: str) -> str:
    kind = next((kind for kind in _KINDS if plain(kind) == plain(key)), None)
    return f"{kind}:chosen" if kind else field_named(key) or key


def _further(
    headers: list[str], cells: Sample, free: list[int], choice: Choice
) -> Iterator[tuple[str, int]]:
    has_status = False
    for index in sorted(free, key=lambda index: not re.fullmatch(_HTTP_STATUS, headers[index])):
        header, own = headers[index], cells[index]
        kind = next((kind for kind in _KINDS if _PARSED_KINDS[kind].fullmatch(header)), None)
        if kind == "status":
            # A shop's `Status` is active, and a database's is 0 or 1.
            has_codes = any(map(http_status, own)) and _mostly(_is_status, own)
            if not has_status and (has_codes or not own or re.fullmatch(_HTTP_STATUS, header)):
                has_status = bool(own)
                yield kind, index
        elif kind:
            yield kind, index
        elif _mostly(MEDIA_TYPE.match, own) and any("text/html" in cell for cell in own):
            yield "content_type", index
        elif header == "class" and {"pricepc", "updatetime"} & set(headers):
            yield LISTING_CLASS, index
        elif choice.images and _IMAGE_LINKS.fullmatch(header.rstrip("0123456789")):
            yield IMAGE_LINK, index


def _has_header_date(headers: list[str], found: dict[str, int]) -> bool:
    """A crawler's `Last Modified` is the HTTP header, which is mostly the time of the request."""
    kinds = set(map(kind_of, found)) & {"status", "content_type", "indexable"}
    return headers[found["lastmod"]] == "lastmodified" and len(kinds) > 1


def _is_status(cell: str) -> bool:
    return http_status(cell) is not None


def _are_words(cells: Sequence[str]) -> bool:
    """Bare names such as `about` may be paths, unless they are all numbers or some have spaces."""
    if not cells or _mostly(may_be_url, cells):
        return False
    return all(map(str.isdigit, cells)) or any(" " in cell.strip() for cell in cells)


def _mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return sum(bool(test(cell)) for cell in cells) * 2 > len(cells)
