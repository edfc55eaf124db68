"""This module knows which query parameters are sessions or tracking, and no part of an address."""

import re
from collections.abc import Iterable

from sitemapsmith.text.encoding import percent_encode

SESSION_NAMES = "jsessionid|phpsessid|aspsessionid[a-z]*|cftoken|oscsid|zenid"
# `sid=101` is a news section and `s=desk` a search, so these need a random value too.
DOUBTFUL_NAMES = "sid|s|session|sessionid|session_id"
TRACKING_NAMES = (
    "utm_[^=&]*|gclid|gbraid|wbraid|gad_source|gad_campaignid|dclid|srsltid|fbclid|msclkid|yclid"
    "|ttclid|twclid|igshid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|mkt_tok|napm|n_media|n_query|n_rank"
    "|n_ad_group|n_ad|n_keyword_id|n_keyword|n_campaign_type|n_contract|n_ad_group_type|n_match"
)

_JAVA_SESSION = r"(?:;|%3b)jsessionid(?:=|%3d)"
PATH_SESSIONS = (
    ";(?i:jsessionid(?:=|%3d))[^/;?]*",
    "%3(?i:bjsessionid(?:=|%3d))[^/;?]*",
    r"/\((?i:[asf]\([a-z0-9_-]{16,}\)|x\(1\))+\)",
)
SESSION_VALUE = (
    rf"(?i)({_JAVA_SESSION}|/\(S\(|[?&](?:{SESSION_NAMES}|{DOUBTFUL_NAMES})=)[a-z0-9._,!-]{{8,}}"
)

_TOKEN = re.compile(r"[A-Za-z0-9_,-]{16,}")
_LETTER_DIGIT_SWITCH = re.compile(r"[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12}")


def looks_random(value: str) -> bool:
    """Tell a hash, a UUID or a base-32 token from a number, a word or a product's name."""
    is_token = _TOKEN.fullmatch(value) and _LONG_RUN.search(value)
    return bool(is_token) and len(_LETTER_DIGIT_SWITCH.findall(value)) >= 5


def names_pattern(names: Iterable[str]) -> str:
    """Return a pattern for parameter names as users give them, where `*` stands for any text."""
    return "|".join(re.escape(percent_encode(name)).replace(r"\*", "[^=&]*") for name in names)
