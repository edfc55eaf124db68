"""Words, images and links, in a form that is the same in every language."""

import re
from functools import lru_cache
from itertools import chain
from urllib.parse import unquote

from anyascii import anyascii

from sitemapsmith.model.traits import Kind
from sitemapsmith.text.secrets import hide_secrets

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
# Korean joins its particles to a Latin word, so a word also ends where its script does.
_TOKEN = re.compile(
    rf"(?P<number>[0-9]+(?:[.,][0-9]+)*(?![{_LATIN}_0-9]))"
    rf"|(?P<latin>[{_LATIN}0-9]+(?:[._][{_LATIN}0-9]+)*)|[^\W\d_{_LATIN}]{{2,}}"
)
_LATIN_RUN = re.compile(f"[{_LATIN}0-9][{_LATIN}0-9._,]*")
_OTHER_WORDS = 100
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:[.,][0-9]{3})+")
_STEM_LETTERS = 5  # so that related languages share words, as in accessibility and accessibilité
_SYLLABIC = "\u3000"  # from here on, a letter is a syllable
_LONGEST_MARK = 80
_KNOWN_WORDS = 200_000
_LANGUAGE = r"(?:en|eng|ko|kr|kor|ja|jp|zh|cn|de|fr|fra|es|it|pt|ru|nl|vi)(?:[-_][a-z]{2})?"
_LANGUAGE_PART = re.compile(rf"(?<![^/._=-]){_LANGUAGE}(?:[/._&-]|$)")
_IMAGE_ENDING = re.compile(r"(?:[-_]\d+x\d*|@\dx|-scaled)*\.\w+$")
_WRAPPED_IMAGE = re.compile(r"(?<![^?&=])[^?&=]+\.(?:jpe?g|png|gif|webp|avif|svg)")


class _WordMarks(dict[str, tuple[str, ...]]):
    """Most words have been seen before, and a plain dict finds them fastest."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        marks = tuple(filter(None, map(_token_mark, _TOKEN.finditer(word))))
        if len(self) > _KNOWN_WORDS:
            self.clear()
        if len(word) <= _LONGEST_MARK:  # Japanese and Chinese have no spaces
            self[word] = marks
        return marks


_word_marks = _WordMarks()


def text_marks(text: str) -> set[str]:
    """Words in another script mostly show the language, for which the first few are enough."""
    words = text.split(maxsplit=_OTHER_WORDS)
    if len(words) > _OTHER_WORDS:
        rest = words.pop()
        is_latin = len(rest.encode()) < len(rest) * 1.2
        words += rest.split() if is_latin else _LATIN_RUN.findall(rest)
    return set(chain.from_iterable(map(_word_marks.__getitem__, words)))


def _token_mark(token: re.Match[str]) -> str | None:
    text = token[0]
    if token.lastgroup == "number":
        plain = re.sub("[.,]", "", text) if _THOUSANDS.fullmatch(text) else text.replace(",", ".")
        return mark(Kind.NUMBER, plain if "." in plain else plain.lstrip("0") or "0")
    if token.lastgroup is None:
        return Kind.OTHER_WORD + text[: 2 if text > _SYLLABIC else _STEM_LETTERS].lower()
    if not text.isalpha() or not text[1:].islower():
        return mark(Kind.TERM, text.lower()) if len(text) > 1 else None
    kind = Kind.WORD if text[0].islower() else Kind.NAME
    return kind + anyascii(text[:_STEM_LETTERS]).lower() if len(text) > 2 else None


def image_mark(source: str) -> str | None:
    """The file's name, without a size or a language. A short one keeps its folder."""
    if not source or source.startswith("data:"):
        return None
    address = unquote(source).lower()
    path = (_WRAPPED_IMAGE.findall(address) or [address])[-1]  # as behind an image proxy
    *folders, name = _LANGUAGE_PART.sub("", _IMAGE_ENDING.sub("", path)).strip("/._-").split("/")
    return mark(Kind.IMAGE, "/".join([*folders[-1:], name]) if len(name) < 8 else name)


@lru_cache(maxsize=1 << 12)
def link_mark(url: str) -> str:
    """A translation links to the same page, or to that page in its own language."""
    address, _, query = unquote(hide_secrets(url).partition("//")[2]).lower().partition("?")
    kept = "" if "://" in query or not query else f"?{query}"  # a share button names this page
    plain = _LANGUAGE_PART.sub("", address.removeprefix("www.") + kept)
    return mark(Kind.OUTSIDE_LINK, plain.rstrip("/"))


def mark(kind: Kind, text: str) -> str:
    half = _LONGEST_MARK // 2
    return kind + (text if len(text) <= _LONGEST_MARK else f"{text[:half]}…{text[-half:]}")
