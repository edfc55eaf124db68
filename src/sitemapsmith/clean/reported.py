"""An export reports a page's status, its type and whether it can be indexed. This reads them."""

import re
import time
from collections.abc import Iterable
from http import HTTPStatus
from typing import NamedTuple

from sitemapsmith.clean.directives import directives_in
from sitemapsmith.clean.documents import FILE_ENDINGS, is_document_type
from sitemapsmith.clean.values import NO_VALUE
from sitemapsmith.model.failures import Failure, status_failure
from sitemapsmith.model.records import PASSING_STATUSES, NonPage, Observation
from sitemapsmith.text.messages import Message, verbatim

# Sources give these statuses where an export has no word of its own.
DELETED, PROTECTED, NOT_PUBLIC = "deleted", "protected by a password", "not public"
_OWN_STATUSES = {
    DELETED: Message("deleted"),
    PROTECTED: Message("protected by a password"),
    NOT_PUBLIC: Message("not public"),
}

_STATUS = re.compile(r"(?i)\s*(?:http\s*)?(\d{3}|0)(?:\.0)?(?:\s|$)")
_STATUSES = {status.value for status in HTTPStatus if status >= 200} | {*range(520, 531)}

# A cell rules a page out only if it is one of these values, whole and in lower case.
_INDEXABLE = "indexable|indexierbar|indicizzabile|index[aá]vel|indexeerbaar"
_NOT_INDEXABLE = f"(?:non|not?|nicht|n[aã]o|niet)[ -]?(?:{_INDEXABLE})"
_NO = re.compile(
    r"no|non|nein|n|x|false|falso|faux|0(?:\.0)?|아니[오요]|(?:색인 ?(?:생성 ?)?)?불가능?"
    f"|{_NOT_INDEXABLE}"
)
_YES = re.compile(f"yes|y|o|true|1(?:\\.0)?|예|(?:색인 ?(?:생성 ?)?)?가능|{_INDEXABLE}")
_NOINDEX = re.compile("(?:meta )?no-?index")
_BLOCKED = re.compile(
    r"(?=.*robots\.txt).*\b(?<!not )(?:block|bloq|blocc|disallow|차단).*|disallowed"
)
_REDIRECTED = re.compile(
    r"redirect(?:ed|ion|s)?|redirig\w+|redirecionado|(?:meta refresh|http) redirect"
)
_CANONICALISED = re.compile(r"canonicali[sz]\w+|canonis\w+|(?:non|not)[ -]canonical")
_PUBLISHED = ("publish", "published")
_UNPUBLISHED = (
    *"draft auto-draft pending private future scheduled trash inherit unpublished".split(),
    *"비공개 임시글 임시저장 초안 예약됨 휴지통".split(),
    *(DELETED, PROTECTED, NOT_PUBLIC),
)
_PAGE_POST_TYPES = ("post", "page", "product")
# WordPress and its usual plugins keep these among the posts.
_INTERNAL_POST_TYPE = re.compile(
    "attachment|revision|nav_menu_item|custom_css|customize_changeset|oembed_cache|user_request"
    "|product_variation|elementor_library|wpcf7_contact_form|shop_(?:order|coupon|subscription).*"
    "|wp_(?:block|template|template_part|global_styles|navigation|font_family|font_face)"
    "|acf-(?:field|field-group|post-type|taxonomy|ui-options-page)"
)
_MEDIA_TYPE = re.compile(r"(?:text|image|application|font|audio|video|binary)/([\w.+-]+)")
# A subtype has the prefix of its registry, or else it has to be known. `Video/Podcast` is none.
_SUBTYPE = re.compile(
    rf"(?:x-|vnd\.).+|.+\+\w+|{FILE_ENDINGS}|html|plain|javascript|ecmascript|octet-stream|msword"
    "|haansofthwp|gzip|wasm|postscript|calendar|markdown|vcard|tiff|heic|jxl|otf|font-woff2?"
    "|mpeg|ogg|aac|flac|quicktime|3gpp|mp2t|vtt|download|force-download"
)
# A crawler's own words for a type. They count only beside a status, as a CMS uses them for pages.
_FILE_WORDS = ("image", "css", "javascript", "script", "stylesheet", "font", "pdf", "xml", "json")


class Reported(NamedTuple):
    """These are a row's cells. Where a table has several columns of a kind, each is a line."""

    status: str = ""
    content_type: str = ""
    indexable: str = ""
    noindex: str = ""
    robots: str = ""
    post_status: str = ""
    post_type: str = ""
    canonical: str = ""  # only if it is another page


def http_status(cell: str) -> int | None:
    """0 is a crawler's way to say that there was no answer."""
    found = _STATUS.match(cell)
    return int(found[1]) if found and int(found[1]) in (0, *_STATUSES) else None


def is_media_type(cell: str) -> bool:
    found = _MEDIA_TYPE.match(cell.strip().lower())
    return bool(found and _SUBTYPE.fullmatch(found[1]))


def is_indexability(cell: str) -> bool:
    """Say whether the cell has a crawler's word for that, which no other column would hold."""
    return re.fullmatch(f"{_INDEXABLE}|{_NOT_INDEXABLE}", cell.strip().lower()) is not None


def are_post_statuses(cells: Iterable[str]) -> bool:
    """A shop's `Status` has other values, and so has an order's."""
    values = {cell.strip().lower() for cell in cells}
    return values <= {*_PUBLISHED, *_UNPUBLISHED} and not values.isdisjoint(_PUBLISHED)


def is_unpublished(status: str) -> bool:
    return status.strip().lower() in _UNPUBLISHED


def is_known_to_pass(kind: str, cell: str) -> bool:
    """Say whether a cell is known to rule no page out. Other values may have been meant to."""
    value = cell.strip().lower()
    if kind == "post_status":
        return value in _PUBLISHED
    if kind == "post_type":
        return value in _PAGE_POST_TYPES
    if kind == "content_type":
        return "html" in value or is_media_type(value)
    if kind in ("indexable", "noindex"):
        return bool(_YES.fullmatch(value) or _NO.fullmatch(value))
    return True


def observation_of(row: Reported, lists_documents: bool, engine: str) -> Observation:
    seen = _by_status(http_status(row.status))
    post_status, post_type = row.post_status.strip().lower(), row.post_type.strip()
    not_a_page = NonPage.NOT_HTML.message if _is_a_file(row, lists_documents) else None
    if _INTERNAL_POST_TYPE.fullmatch(post_type):
        not_a_page, post_status = Message("a WordPress {post_type}", post_type=post_type), ""
    # `None` is how a program writes an empty cell, and `none` is a directive.
    cells = (cell for cell in row.robots.splitlines() if cell.strip() not in NO_VALUE)
    directives = [directives_in(cell, engine) for cell in cells]
    is_marked = _has(_YES, row.noindex) or _has(_NOINDEX, f"{row.noindex}\n{row.indexable}")
    redirect = (
        Message("its row says that it redirects") if _has(_REDIRECTED, row.indexable) else None
    )
    status = _OWN_STATUSES.get(post_status) or verbatim(post_status)
    return seen._replace(
        is_blocked=_has(_BLOCKED, row.indexable),
        redirect=seen.redirect or redirect,
        noindex=is_marked or any(found.noindex for found in directives),
        has_expired=any(found.expires and found.expires < time.time() for found in directives),
        not_a_page=not_a_page,
        unpublished=status if is_unpublished(post_status) else None,
        canonical="another URL" if row.canonical or _has(_CANONICALISED, row.indexable) else None,
        is_unindexable=_has(_NO, row.indexable),
    )


def _has(value: re.Pattern[str], cells: str) -> bool:
    """A cell may give several reasons, with commas between them."""
    return any(value.fullmatch(part.strip()) for part in re.split("[,\n]", cells.lower()))


def _by_status(status: int | None) -> Observation:
    if status in (None, 200, 304):
        return Observation()
    if not status:
        return Observation(outage=Failure(Message("it gave the crawler no answer")))
    failure = status_failure(status)
    if status < 300 or status >= 500 or status in PASSING_STATUSES:
        return Observation(outage=failure)
    return Observation(redirect=failure.message) if status < 400 else Observation(broken=failure)


def _is_a_file(row: Reported, lists_documents: bool) -> bool:
    kind = row.content_type.strip().lower()
    is_known = is_media_type(kind) or (row.status and kind in _FILE_WORDS)
    return (
        bool(is_known) and "html" not in kind and not (lists_documents and is_document_type(kind))
    )
