"""Some parts of an address are secrets, which are never published and never shown.

The patterns that are text suit Python and the bulk engine alike.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from urllib.parse import unquote

from sitemapsmith.text.parameters import SESSION_VALUE

MASK = "***"

_ALWAYS = (
    "(?:[a-z0-9_-]*[_-]|user|admin)?pass(?:word|wd|phrase)|pwd"
    "|(?:[a-z0-9_-]*[_-])?(?:"
    "(?:access|refresh|id|o?auth|bearer|session|security|api|private)[_-]?token"
    "|(?:client|app|api|consumer)[_-]?secret|(?:api|secret|private)[_-]?key)"
    "|x-(?:amz|goog)-(?:signature|credential)"
)
# `token=ETH` is a coin's page and `secret=garden` a shop's, so these need a random value too.
_IF_RANDOM = "[a-z0-9_-]*(?:token|secret|signature)|sig|auth|jwt"
_NAMES = f"{_ALWAYS}|{_IF_RANDOM}"
# An address inside a parameter, as in ?next=, has its own delimiters escaped.
_BEFORE_NAME, _EQUALS = "(?:[?&;#]|%3[Ff]|%26)", "(?:=|%3[Dd])"
SUSPECT = f"{_BEFORE_NAME}(?i:{_NAMES}){_EQUALS}"

# In each, group 1 is kept and the rest is hidden. A mask errs on the side of hiding.
MASKS = {
    r"(//)[^/?#\s]+@": f"{MASK}@",
    r"^()[^/?#\s@]*:[^/?#\s]*@": f"{MASK}@",
    # A connection string, such as host=db password='two words'.
    r"""(?i)((?:^|[\s;])(?:password|passwd|pwd)\s*=\s*)(?:'[^']*'|"[^"]*"|\{[^}]*\}|\S+)""": MASK,
    rf"({SUSPECT})[^&#\s]+": MASK,
}
MASKS_WITH_SESSIONS = {**MASKS, SESSION_VALUE: MASK}
MASK_SIGNS = ("[=@(]", "%3")  # no mask applies to a text without one. Apart, they are found sooner

_PARAMETER = re.compile(rf"{_BEFORE_NAME}([\w-]+){_EQUALS}")
_VALUE = re.compile(r"(?:(?!%26|%3[Ff])[^&#?])+")
_WORD = re.compile(r"(?:[A-Z]?[a-z]{0,14}|[A-Z]{1,10}|[^\x00-\x7f]+)[0-9]{0,6}")
_RANDOM_LENGTH = 16


def hide_secrets(text: str, masks: Mapping[str, str] = MASKS) -> str:
    """Return text that is fit to be shown."""
    for pattern, mask in masks.items():
        text = re.sub(pattern, rf"\g<1>{mask}", text)
    return text


@lru_cache(maxsize=4096)
def may_name_secret(name: str) -> bool:
    return re.fullmatch(_NAMES, name, re.IGNORECASE) is not None


def holds_secret(url: str, is_kept: Callable[[str], object] = lambda name: False) -> bool:
    """Say whether a parameter is a secret, or was one before it was masked."""
    return ("=" in url or "?" in url) and bool(_secret_values(url, is_kept))


def without_secrets(url: str, is_kept: Callable[[str], object]) -> str:
    """Mask a URL's secrets. Unlike `hide_secrets`, this leaves a page's address whole."""
    for value in reversed(_secret_values(url, is_kept)):
        url = url[: value.start()] + MASK + url[value.end() :]
    return re.sub(r"^(https?://)[^/?#]*@", rf"\1{MASK}@", url) if "@" in url else url


def _secret_values(url: str, is_kept: Callable[[str], object]) -> list[re.Match[str]]:
    values: list[re.Match[str]] = []
    for found in _PARAMETER.finditer(url):
        name = found[1]
        is_in_a_value = values and values[-1].end() > found.end()
        if is_in_a_value or not may_name_secret(name) or is_kept(name):
            continue
        value = _VALUE.match(url, found.end())
        if value and (re.fullmatch(_ALWAYS, name, re.IGNORECASE) or _is_random(unquote(value[0]))):
            values.append(value)
    return values


def _is_random(value: str) -> bool:
    is_words = all(map(_WORD.fullmatch, re.split(r"[-_+.,:/ ]", value)))
    return value == MASK or (len(value) >= _RANDOM_LENGTH and not is_words)
