"""Google's rules for a video or a news article."""

import re
from collections.abc import Callable
from dataclasses import fields
from datetime import timedelta
from functools import partial

from sitemapsmith.clean import dates, urls
from sitemapsmith.clean.languages import news_language
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import News, Video
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.display import NOT_XML
from sitemapsmith.text.encoding import comparison_key, percent_encode
from sitemapsmith.text.secrets import hide_secrets

BAD_VIDEO = Rule(
    "bad-video", Subject.VALUES, Severity.ERROR, Action.WARNING,
    title="Videos have missing or wrong details",
    reason="A video needs a thumbnail, a title, a description, and a file or player that is not "
    "the page. A duration is 1 to 28,800 seconds, a rating 0 to 5, and tags number 32 at most.",
    remedy="Supply or correct the value that the finding names.",
    bad=ex.entry("/a", *ex.video(content="")),
    good=ex.entry("/a", *ex.video()),
)  # fmt: skip
VIDEO_TEXT_TOO_LONG = Rule(
    "video-text-too-long", Subject.VALUES, Severity.WARNING, Action.WARNING,
    title="Video descriptions are too long",
    reason="A video's description may have 2,048 characters.",
    remedy="Shorten the description.",
    tip="build cuts it.",
    bad=ex.entry("/a", *ex.video(description=ex.times(2049, "a"))),
    good=ex.entry("/a", *ex.video()),
)  # fmt: skip
BAD_NEWS = Rule(
    "bad-news", Subject.VALUES, Severity.ERROR, Action.WARNING,
    title="News articles lack required details",
    reason="An article needs its publication's name and language, a date and a title.",
    remedy="Supply the value. The language is an ISO 639 code, zh-cn or zh-tw.",
    bad=ex.entry("/a", ex.news(language="Korean")),
    good=ex.entry("/a", ex.news()),
)  # fmt: skip
OLD_NEWS = Rule(
    "old-news", Subject.VALUES, Severity.WARNING, Action.WARNING,
    title="Old articles are still listed as news",
    reason="Google takes articles of the last two days only.",
    remedy="Drop the news data from older pages; the pages may stay.",
    bad=ex.entry("/a", ex.news(day="2020-01-01")),
    good=ex.entry("/a", ex.news()),
)  # fmt: skip

MAX_TAGS = 32
MAX_DESCRIPTION = 2048
_NEWS_DAYS = 2
_NEWS_DATE = re.compile(f"{dates.W3C_FORMS}|{dates.NO_SECONDS}")
_SINGLE_FIELDS = [field.name for field in fields(Video) if field.name != "tags"]
_REQUIRED = ("thumbnail_loc", "title", "description")
_LOCATIONS = ("content_loc", "player_loc")

# The fields of a `Video` or of `News` that have a value, each as valid text.
Medium = dict[str, str | list[str]]


def clean_video(video: Video, page_url: str, site: Site) -> tuple[Medium | None, list[Issue]]:
    """The video, or None and the one issue that says why."""
    issues = []
    faults: dict[str, str] = {}  # by field
    values: Medium = {}
    for name in _SINGLE_FIELDS:
        if (given := getattr(video, name)) is None or not (given := _text(given)):
            continue
        value = _VIDEO_VALUES[name](given, site) if name in _VIDEO_VALUES else given
        if value is None:
            faults[name] = f"{name} '{hide_secrets(given)[:60]}' is not valid"
        elif name in _LOCATIONS and _is_same_page(value, page_url):
            faults[name] = f"{name} is the page itself"
        elif name == "description" and len(value) > MAX_DESCRIPTION:
            message = f"the video's description is over {MAX_DESCRIPTION:,} characters"
            issues.append(Issue(VIDEO_TEXT_TOO_LONG, message))
            values[name] = value[:MAX_DESCRIPTION].rstrip()
        else:
            values[name] = value
            if value != given and name.endswith("_loc") and _is_relative(given, site):
                message = f"the video's {name} is not an absolute URL"
                issues.append(Issue(urls.RELATIVE_URL, message))
    lacks = [faults.get(name, f"{name} is missing") for name in _REQUIRED if name not in values]
    if not any(map(values.get, _LOCATIONS)):
        causes = [faults[name] for name in _LOCATIONS if name in faults]
        lacks += causes or ["content_loc or player_loc is missing"]
    if lacks:
        return None, [_video_issue(", and its ".join(lacks) + ", so it is void")]
    issues += map(_video_issue, faults.values())
    given_tags = [video.tags] if isinstance(video.tags, str) else video.tags or ()
    if tags := list(filter(None, map(_text, given_tags))):
        values["tags"] = tags[:MAX_TAGS]
    if len(tags) > MAX_TAGS:
        issues.append(_video_issue(f"tags number over {MAX_TAGS}"))
    return values, issues


def clean_news(news: News, site: Site) -> tuple[Medium | None, list[Issue]]:
    """The article, or None: all four values are required."""
    given_language, given_date = _text(news.language), _text(news.publication_date)
    language, published = news_language(given_language), _date(given_date, site) or ""
    values: Medium = {"name": _text(news.name), "language": language}
    values |= {"publication_date": published, "title": _text(news.title)}
    if faulty := [name for name, value in values.items() if not value]:
        message = f"the article's {' and '.join(faulty)} is missing or not valid, so it is void"
        return None, [Issue(BAD_NEWS, message)]
    issues = []
    if language != given_language:
        issues.append(Issue(BAD_NEWS.mended, f"its language has to be written {language}"))
    if isinstance(news.publication_date, str) and not _NEWS_DATE.fullmatch(given_date):
        issues.append(Issue(BAD_NEWS.mended, f"its date has to be written {published}"))
    # A day's grace, for the zones between the publisher and us.
    if published < (dates.latest_plausible().date() - timedelta(_NEWS_DAYS + 1)).isoformat():
        issues.append(Issue(OLD_NEWS, f"published {published}"))
    return values, issues


def _is_relative(text: str, site: Site) -> bool:
    return bool(site.cleaner.clean(text, page=False)[1] & urls.RELATIVE)


def _is_same_page(url: str, other: str) -> bool:
    return other.startswith(origin_of(url)) and comparison_key(url) == comparison_key(other)


def _video_issue(problem: str) -> Issue:
    return Issue(BAD_VIDEO, f"the video's {problem}")


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    if not text.isprintable():
        text = NOT_XML.sub("", re.sub(r"[\x00-\x1f]", " ", text))
    return " ".join(text.split())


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
