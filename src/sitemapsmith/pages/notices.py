"""Telling a page from what a server sends in its place: a shell, a notice or a challenge."""

import re

from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_64_intdigest

from sitemapsmith.model.facts import PageFacts

# A page with more links or text than this has something of its own, whatever words it uses.
_NOTICE_LINKS, _NOTICE_CHARACTERS = 8, 600
_SHELL_LINKS, _SHELL_CHARACTERS = 3, 200
_NOTICE = re.compile(
    r"(?im)(?:under|undergoing|for|scheduled|site|system|server) maintenance"
    r"|maintenance (?:mode|in progress)|^\W*maintenance\W*$|be (?:right )?back (?:soon|shortly)"
    r"|temporarily (?:unavailable|down|off)|service unavailable|just a moment"
    r"|checking your browser|attention required|access denied"
    r"|verify(?:ing)? (?:that )?you are (?:a )?human|(?:are you|not) a robot|too many requests"
    r"|점검 ?중|(?:서비스|시스템|서버|사이트) ?점검|접근이 (?:차단|제한)|メンテナンス中|维护中"
)
_GONE = re.compile(r"(?i)not found|찾을 수 없|존재하지 않|삭제된|見つかり")


def read_stand_in_signs(facts: PageFacts, tree: LexborHTMLParser, data: bytes) -> None:
    """Sets `is_shell`, `is_notice` and `body`, from a page whose links are known."""
    text = facts.title
    if len(facts.links) < _NOTICE_LINKS and tree.body:
        words = tree.body.clone()
        if facts.has_script and len(facts.links) < _SHELL_LINKS:
            words.strip_tags(["script", "style", "noscript"], recursive=True)
            facts.is_shell = len(words.text(strip=True)) < _SHELL_CHARACTERS
        words.strip_tags(["script", "style", "a"], recursive=True)
        own_text = words.text(separator="\n", strip=True)
        if len(own_text) < _NOTICE_CHARACTERS:
            text += f"\n{own_text}"
            facts.is_notice = facts.canonical != facts.url and bool(_NOTICE.search(text))
        if len(own_text.split()) < 2 and not facts.has_script:
            return  # whatever stands in for a page says or does something
    # Pages that are gone may well say so in the same words.
    facts.body = 0 if _GONE.search(text) else xxh3_64_intdigest(data)
