"""Google's rules for a video or a news article. `build` mends what `check` reports."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from sitemapsmith.clean import dates, urls
from sitemapsmith.clean.languages import news_language
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Action, Remark
from sitemapsmith.model.page import News, Video
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.secrets import hide_secrets

MAX_TAGS = 32
MAX_DESCRIPTION = 2048
_SINGLE_FIELDS = [field.name for field in fields(Video) if field.name != "tags"]
_REQUIRED = ("thumbnail_loc", "title", "description")
_LOCATIONS = ("content_loc", "player_loc")


def clean_video(video: Video, page_url: str, site: Site) -> tuple[Video | None, list[Remark]]:
    """The video with every value as valid text, or None and the one remark that says why."""
    remarks = []
    faults: dict[str, str] = {}  # by field
    values: dict[str, Any] = {}
    for name in _SINGLE_FIELDS:
        if (given := getattr(video, name)) is None or not (given := _text(given)):
            continue
        value = _VIDEO_VALUES[name](given, site) if name in _VIDEO_VALUES else given
        if value and name in _LOCATIONS and _is_same_page(value, page_url):
            faults[name] = f"{name} is the page itself"
            value = None
        elif value is None:
            faults[name] = f"{name} '{hide_secrets(given)[:60]}' is not valid"
        elif name == "description" and len(value) > MAX_DESCRIPTION:
            message = f"the video's description is over {MAX_DESCRIPTION:,} characters"
            remarks.append(Remark("video-text-too-long", Action.WARNING, message))
            value = value[:MAX_DESCRIPTION].rstrip()
        values[name] = value
    lacks = [faults.get(name, f"{name} is missing") for name in _REQUIRED if not values.get(name)]
    if not any(map(values.get, _LOCATIONS)):
        causes = [faults[name] for name in _LOCATIONS if name in faults]
        lacks += causes or ["content_loc or player_loc is missing"]
    if lacks:
        return None, [_video_remark(", and its ".join(lacks))]
    remarks += map(_video_remark, faults.values())
    given_tags = [video.tags] if isinstance(video.tags, str) else video.tags or ()
    tags = list(filter(None, map(_text, given_tags)))
    if len(tags) > MAX_TAGS:
        remarks.append(_video_remark(f"tags number over {MAX_TAGS}"))
    return Video(**values, tags=tags[:MAX_TAGS]), remarks


def clean_news(news: News, site: Site) -> tuple[News | None, list[Remark]]:
    """The article with every value as valid text, or None: all four are required."""
    values = {
        "name": _text(news.name),
        "language": news_language(_text(news.language)),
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


def _player_url(text: str, site: Site) -> str | None:
    """A player's script reads the fragment, to know which video to play."""
    url, fragment = _url(text, site), text.partition("#")[2]
    if not (url and fragment):
        return url
    url = f"{url}#{percent_encode(fragment)}"
    return url if site.cleaner.without_secrets(url) == url else None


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


_VIDEO_VALUES: dict[str, Callable[[str, Site], str | None]] = {
    **dict.fromkeys(("thumbnail_loc", "uploader_info", "content_loc"), _url),
    "player_loc": _player_url,
    **dict.fromkeys(("expiration_date", "publication_date"), _date),
    **dict.fromkeys(("family_friendly", "requires_subscription", "live"), _yes_or_no),
    "duration": partial(_number, 1, 28_800, 0),
    "rating": partial(_number, 0, 5, 1),
    "view_count": partial(_number, 0, 1e15, 0),
    "restriction": partial(_allow_or_deny, "[A-Z]{2}"),
    "platform": partial(_allow_or_deny, "web|mobile|tv"),
}
