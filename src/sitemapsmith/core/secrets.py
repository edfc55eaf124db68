"""Which parts of an address are secrets: never published, and never shown.

The patterns that are text suit Python and the bulk engine alike.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote

from sitemapsmith.core.parameters import SESSION_VALUE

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
# An address inside a parameter, as in ?next=, has its own marks escaped.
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

_PARAMETER = re.compile(
    rf"({_BEFORE_NAME}(?i:(?P<always>{_ALWAYS})|(?P<doubtful>{_IF_RANDOM})){_EQUALS})"
    r"(?P<value>(?:(?!%26|%3[Ff])[^&#?])+)"
)
_SECRET_NAME = re.compile(_NAMES, re.IGNORECASE)
_WORD = re.compile(r"(?:[A-Z]?[a-z]{0,14}|[A-Z]{1,10}|[^\x00-\x7f]+)[0-9]{0,6}")
_RANDOM_LENGTH = 16


def hide_secrets(text: str) -> str:
    """Text that is fit to be shown."""
    for pattern, mask in MASKS.items():
        text = re.sub(pattern, rf"\g<1>{mask}", text)
    return text


def may_name_secret(name: str) -> bool:
    return _SECRET_NAME.fullmatch(name) is not None


def holds_secret(url: str, is_kept: Callable[[str], object] = lambda name: False) -> bool:
    """Whether a parameter is a secret, or was one before it was masked."""
    return any(_is_secret(found, is_kept) for found in _PARAMETER.finditer(url))


def without_secrets(url: str, is_kept: Callable[[str], object]) -> str:
    """The URL with its secrets masked. Unlike `hide_secrets`, it leaves a page's address whole."""
    if "@" in url:
        url = re.sub(r"^(https?://)[^/?#]*@", rf"\1{MASK}@", url)
    return _PARAMETER.sub(lambda f: f[1] + MASK if _is_secret(f, is_kept) else f[0], url)


def _is_secret(found: re.Match[str], is_kept: Callable[[str], object]) -> bool:
    if is_kept(found["always"] or found["doubtful"]):
        return False
    value = unquote(found["value"])
    if found["always"] or value == MASK:
        return True
    is_words = all(map(_WORD.fullmatch, re.split(r"[-_+.,:/ ]", value)))
    return len(value) >= _RANDOM_LENGTH and not is_words
