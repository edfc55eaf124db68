"""What language a page's text is in, as far as its script and the site's own words can tell."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from sitemapsmith.matching.overlap import WORDS
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.model.traits import Kind, Traits

# Each script's letters, and its languages, the likeliest first. Japanese has Han letters too.
_SCRIPTS = {
    "[가-힣]": ("ko",),
    "[ぁ-ヿ]": ("ja",),
    "[一-鿿]": ("zh", "ja"),
    "[а-я]": ("ru", "uk", "bg", "sr", "be", "mk", "kk", "mn", "ky", "tg"),
    "[\u0621-\u064a]": ("ar", "fa", "ur", "ps", "ku"),
    "[α-ω]": ("el",),
    "[א-ת]": ("he", "yi"),
    "[ก-ฮ]": ("th",),
    "[अ-ह]": ("hi", "mr", "ne"),
}
_NOT_LATIN = frozenset(chain.from_iterable(_SCRIPTS.values()))
_ENGLISH = frozenset(Kind.WORD + word for word in "the and for with that this you are from".split())
_SAMPLED_PAGES = 300
_COMMON_WORDS = 40
_RARE_SHARE = 1 / 3
_FEWER_SHARE = 2 / 3  # a translated manual keeps many English terms
_MANY_WORDS = 25


def words_of(traits: Traits) -> list[str]:
    return [mark for mark in traits.marks if mark[0] in WORDS]


class Script(NamedTuple):
    languages: tuple[str, ...]  # none for Latin letters, or where there is too little to go by
    is_latin: bool = False
    is_english: bool = False

    @classmethod
    def of(cls, words: Sequence[str]) -> "Script":
        others = [word[1:] for word in words if word[0] == Kind.OTHER_WORD]
        if not others or len(others) < min(len(words) / 6, _MANY_WORDS):
            return cls((), len(words) >= 5, len(_ENGLISH.intersection(words)) >= 2)
        text = "".join(others)
        found = (
            codes
            for letters, codes in _SCRIPTS.items()
            if len(re.findall(letters, text)) * 4 > len(text)
        )
        return cls(next(found, ()))

    @property
    def likeliest(self) -> str | None:
        return self.languages[0] if self.languages else "en" if self.is_english else None

    def allows(self, code: str) -> bool:
        language = code.partition("-")[0]
        if self.is_latin:
            return language not in _NOT_LATIN or language == "sr"
        return not self.languages or language in self.languages


class Vocabulary:
    """The share of some pages that has each word."""

    def __init__(self, pages: Sequence[SitePage]) -> None:
        sample = pages[:: len(pages) // _SAMPLED_PAGES + 1]
        words = [words_of(page.traits()) for page in sample]
        self._counts = Counter(chain.from_iterable(words))
        # Many pages of a language may be English copies, or full of English terms.
        scripts = Counter(map(Script.of, words))
        self.script = max(
            scripts, key=lambda s: scripts[s] * (4 if s.languages else 1), default=Script(())
        )
        self._pages = max(len(sample), 1)
        self._common = [word for word, _ in self._counts.most_common(_COMMON_WORDS)]

    def fit(self, words: Iterable[str]) -> float:
        return sum(map(self._counts.__getitem__, words)) / self._pages

    def differs_from(self, usual: "Vocabulary") -> bool:
        """Whether these pages are in another language than the site's usual pages.

        A page on a new subject has words of its own too, but it keeps the usual ones.
        """
        has_own_words = usual._lacks_words_of(self, _RARE_SHARE)
        return self._lacks_words_of(usual, _FEWER_SHARE if has_own_words else _RARE_SHARE)

    def _lacks_words_of(self, other: "Vocabulary", share: float) -> bool:
        """Whether these pages use the other's commonest words less than `share` as much."""
        return self.fit(other._common) < other.fit(other._common) * share


def untranslated_codes(
    pages: dict[str, SitePage], vocabularies: dict[str, Vocabulary]
) -> list[str]:
    """The codes of those versions of a page that only repeat the text of another."""
    texts = {code: set(page.texts) - {0} for code, page in pages.items()}

    def is_copy(code: str, original: str) -> bool:
        is_one_language = code.partition("-")[0] == original.partition("-")[0]
        if (
            is_one_language
            or texts[code].isdisjoint(texts[original])
            or not pages[code].repeats(pages[original])
        ):
            return False
        words = words_of(pages[original].traits())
        if (script := Script.of(words)).allows(code) != script.allows(original):
            return script.allows(original)
        return vocabularies[original].fit(words) > vocabularies[code].fit(words)

    return [code for code in pages if any(is_copy(code, original) for original in pages)]
