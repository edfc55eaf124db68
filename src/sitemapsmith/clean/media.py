"""These are Google's rules for a video or a news article."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from sitemapsmith.clean import dates, urls
from sitemapsmith.clean.languages import news_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.page import News
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.display import NOT_XML
from sitemapsmith.text.encoding import percent_encode
from sitemapsmith.text.messages import Message, all_of, verbatim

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
# A text that `one_line` may change has one of these.
ODD_SPACING = r"[\x00-\x1f\x7f-\xa0\u1680\u2000-\u205f\u3000\ufffe\uffff]|^ | $|  "


def clean_news(news: News, site: Site) -> tuple[dict[str, str] | None, list[Issue]]:
    """Return the article, or None if one of its four values is missing."""
    given_language, given_date = one_line(news.language), one_line(news.publication_date)
    language, published = news_language(given_language), _date(given_date, site) or ""
    values = {"name": one_line(news.name), "language": language}
    values |= {"publication_date": published, "title": one_line(news.title)}
    if faulty := [name for name, value in values.items() if not value]:
        message = Message(
            "the article's {faulty} is missing or not valid, so it is void",
            faulty=all_of(map(verbatim, faulty)),
        )
        return None, [Issue(BAD_NEWS, message)]
    issues = []
    if language != given_language:
        issues.append(
            Issue(
                BAD_NEWS.mended,
                Message("its language has to be written {language}", language=language),
            )
        )
    if isinstance(news.publication_date, str) and not _NEWS_DATE.fullmatch(given_date):
        issues.append(
            Issue(
                BAD_NEWS.mended,
                Message("its date has to be written {published}", published=published),
            )
        )
    # A day's grace, for the zones between the publisher and us.
    if published < (dates.latest_plausible().date() - timedelta(_NEWS_DAYS + 1)).isoformat():
        issues.append(Issue(OLD_NEWS, Message("published {published}", published=published)))
    return values, issues


def one_line(value: object) -> str:
    """Return the text with single spaces, and nothing that XML forbids."""
    text = "" if value is None else str(value)
    if not text.isprintable():
        text = NOT_XML.sub("", re.sub(r"[\x00-\x1f]", " ", text))
    return " ".join(text.split())


def player_url(text: str, site: Site) -> str | None:
    """A player's script reads the fragment, to know which video to play."""
    (url, flags), fragment = site.cleaner.clean(text, page=False), text.partition("#")[2]
    if flags & urls.UNUSABLE:
        return None
    if not fragment:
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


# Each gives the value to publish, or None if it is not valid.
VIDEO_VALUES: dict[str, Callable[[str, Site], str | None]] = {
    **dict.fromkeys(("expiration_date", "publication_date"), _date),
    **dict.fromkeys(("family_friendly", "requires_subscription", "live"), _yes_or_no),
    "duration": partial(_number, 1, 28_800, 0),
    "rating": partial(_number, 0, 5, 1),
    "view_count": partial(_number, 0, 1e15, 0),
    "restriction": partial(_allow_or_deny, "[A-Z]{2}"),
    "platform": partial(_allow_or_deny, "web|mobile|tv"),
}
