"""Google's rules for a video or a news article. `build` mends what `check` reports."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from sitemapsmith.core import dates, urls
from sitemapsmith.core.encoding import comparison_key
from sitemapsmith.core.languages import clean_language
from sitemapsmith.core.notes import Action, Remark
from sitemapsmith.core.origins import origin_of
from sitemapsmith.core.page import News, Video
from sitemapsmith.core.site import Site

MAX_TAGS = 32
_MAX_LENGTHS = {"title": 100, "description": 2048}
_SINGLE_FIELDS = [field.name for field in fields(Video) if field.name != "tags"]
_REQUIRED = ("thumbnail_loc", "title", "description")
_LOCATIONS = ("content_loc", "player_loc")


def clean_video(video: Video, page_url: str, site: Site) -> tuple[Video | None, list[Remark]]:
    """The video with every value as valid text, or None if a required one is missing."""
    remarks = []
    values: dict[str, Any] = {}
    for name in _SINGLE_FIELDS:
        if (given := getattr(video, name)) is None or not (given := _text(given)):
            continue
        value = _VIDEO_VALUES[name](given, site) if name in _VIDEO_VALUES else given
        if value and name in _LOCATIONS and _is_same_page(value, page_url):
            remarks.append(_video_remark(f"{name} is the page itself"))
            value = None
        elif value is None:
            remarks.append(_video_remark(f"{name} '{given[:60]}' is not valid"))
        elif name in _MAX_LENGTHS and len(value) > _MAX_LENGTHS[name]:
            message = f"the video's {name} is over {_MAX_LENGTHS[name]:,} characters"
            remarks.append(Remark("video-text-too-long", Action.WARNING, message))
            value = value[: _MAX_LENGTHS[name]].rstrip()
        values[name] = value
    missing = [name for name in _REQUIRED if not values.get(name)]
    if not any(map(values.get, _LOCATIONS)):
        missing.append("content_loc or player_loc")
    if missing:
        return None, [*remarks, _video_remark(f"{' and '.join(missing)} is missing")]
    given_tags = [video.tags] if isinstance(video.tags, str) else video.tags or ()
    tags = list(filter(None, map(_text, given_tags)))
    if len(tags) > MAX_TAGS:
        remarks.append(_video_remark(f"tags number over {MAX_TAGS}"))
    return Video(**values, tags=tags[:MAX_TAGS]), remarks


def clean_news(news: News, site: Site) -> tuple[News | None, list[Remark]]:
    """The article with every value as valid text, or None: all four are required."""
    values = {
        "name": _text(news.name),
        "language": _news_language(_text(news.language)),
        "publication_date": _date(_text(news.publication_date), site) or "",
        "title": _text(news.title),
    }
    if faulty := [name for name, value in values.items() if not value]:
        message = f"the article's {' and '.join(faulty)} is missing or not valid"
        return None, [Remark("bad-news", Action.WARNING, message)]
    return News(**values), []


def _is_same_page(url: str, other: str) -> bool:
    return other.startswith(origin_of(url)) and comparison_key(url) == comparison_key(other)


def _video_remark(problem: str) -> Remark:
    return Remark("bad-video", Action.WARNING, f"the video's {problem}")


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    return " ".join((text if text.isprintable() else re.sub(r"[\x00-\x1f]", " ", text)).split())


def _url(text: str, site: Site) -> str | None:
    url, flags = site.cleaner.clean(text, page=False)
    return None if flags & urls.UNUSABLE else url


def _date(text: str, site: Site) -> str | None:
    if dates.parse_w3c(text):
        return text
    meanings = set(dates.readings(text).values())
    return dates.format_date(meanings.pop(), site.timezone) if len(meanings) == 1 else None


def _number(low: int, high: float, digits: int, text: str, _: Site) -> str | None:
    if re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?", text) and low <= float(text) <= high:
        return f"{float(text):.{digits}f}"
    return None


def _yes_or_no(text: str, _: Site) -> str | None:
    return {"yes": "yes", "true": "yes", "no": "no", "false": "no"}.get(text.lower())


def _allow_or_deny(item: str, text: str, _: Site) -> str | None:
    return text if re.fullmatch(f"(allow|deny)( ({item}))+", text) else None


def _news_language(text: str) -> str:
    code = text.lower().replace("_", "-")
    if code in ("zh-cn", "zh-tw"):
        return code
    language = code.partition("-")[0]
    is_code = re.fullmatch("[a-z]{3}", language) or (language and clean_language(language).code)
    return language if is_code else ""


_VIDEO_VALUES: dict[str, Callable[[str, Site], str | None]] = {
    **dict.fromkeys(("thumbnail_loc", "uploader_info", *_LOCATIONS), _url),
    **dict.fromkeys(("expiration_date", "publication_date"), _date),
    **dict.fromkeys(("family_friendly", "requires_subscription", "live"), _yes_or_no),
    "duration": partial(_number, 1, 28_800, 0),
    "rating": partial(_number, 0, 5, 1),
    "view_count": partial(_number, 0, 1e15, 0),
    "restriction": partial(_allow_or_deny, "[A-Z]{2}"),
    "platform": partial(_allow_or_deny, "web|mobile|tv"),
}
