"""Find each page's language, and the --locale patterns that would state them.

An address may have a *sign* of its language, such as a folder /en/. A sign is believed only if the
pages' `lang`, script and vocabulary bear it out. Pages with no sign go by those alone. The same
evidence shows which versions of a page are untranslated copies.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from sitemapsmith.clean.languages import X_DEFAULT, clean_language, language_of_folder
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.patterns import PATH
from sitemapsmith.matching.marks import WORDS
from sitemapsmith.matching.pages import SitePage
from sitemapsmith.model.traits import MarkKind, Traits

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
_ENGLISH = frozenset(
    MarkKind.WORD + word for word in "the and for with that this you are from".split()
)
_SAMPLED_PAGES = 300
_COMMON_WORDS = 40
_RARE_SHARE = 1 / 3
_FEWER_SHARE = 2 / 3  # a translated manual keeps many English terms
_MANY_WORDS = 25

_PARAMETER = re.compile(r"(?i)[?&]((?:\w*lang\w*|locale|hl|lng)=([\w-]+))(?:&|$)")
_FILE_NAME = re.compile(r"(?<!/)([._-]([a-z]{2,3}(?:[-_][A-Za-z]{2})?)\.\w{3,5})$")
_DEEPEST_FOLDER = 3


def words_of(traits: Traits) -> list[str]:
    return [mark for mark in traits.marks if mark[0] in WORDS]


class Script(NamedTuple):
    languages: tuple[str, ...]  # none for Latin letters, or where there is too little to go by
    is_latin: bool = False
    is_english: bool = False

    @classmethod
    def of(cls, words: Sequence[str]) -> "Script":
        others = [word[1:] for word in words if word[0] == MarkKind.OTHER_WORD]
        if not others or len(others) < min(len(words) / 6, _MANY_WORDS):
            is_english = len(_ENGLISH.intersection(words)) >= 2
            return cls((), is_latin=len(words) >= 5, is_english=is_english)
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
    """This tells what share of some pages has each word."""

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
        """Tell whether these pages are in another language than the site's usual pages.

        A page on a new subject has words of its own too, but it keeps the usual ones.
        """
        has_own_words = usual._lacks_words_of(self, _RARE_SHARE)
        return self._lacks_words_of(usual, _FEWER_SHARE if has_own_words else _RARE_SHARE)

    def _lacks_words_of(self, other: "Vocabulary", share: float) -> bool:
        """Tell whether these pages use the other's commonest words less than `share` as much."""
        return self.fit(other._common) < other.fit(other._common) * share


def untranslated_codes(
    pages: dict[str, SitePage], vocabularies: dict[str, Vocabulary]
) -> list[str]:
    """Return the codes of those versions of a page that only repeat the text of another."""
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


class _Sign(NamedTuple):
    """A sign is a place in addresses that may name a language. `form` is a pattern with a gap."""

    form: str
    code: str | None


def find_languages(pages: Sequence[SitePage], base_url: str) -> dict[str, list[str]]:
    """Give a language to each page that has none yet, where one shows. Return the patterns."""
    stated = {page.language for page in pages if page.language}
    signed: defaultdict[_Sign, list[tuple[SitePage, tuple[str, ...]]]] = defaultdict(list)
    plain = []
    for page in pages:
        if found := _sign_in(page.url, base_url):
            signed[found[0]].append((page, found[1]))
        else:
            plain.append(page)
    usual, patterns, starts = Vocabulary(plain), defaultdict[str, list[str]](list), set()
    for sign, members in sorted(signed.items(), key=lambda item: item[0].form):
        own = [page for page, _ in members]
        if (code := _believed(sign, own, usual, plain)) is None:
            plain += own
            continue
        code = _as_stated(code, stated)
        for page in own:
            page.language = page.language or code
        for start in _starts({folders for _, folders in members}):
            patterns[code].append(sign.form.format(start))
            starts.add(start if sign.form.startswith("{}") else "/")
    _by_their_own_word(plain, stated | patterns.keys(), is_alone=not patterns)
    rest = Counter(page.language for page in plain if page.language).most_common(1)
    # The addresses with no sign have a pattern only if they are nearly all in one further language.
    if patterns and rest and rest[0][0] not in patterns and rest[0][1] * 5 >= len(plain) * 4:
        patterns[rest[0][0]] = sorted(starts)
    return dict(sorted(patterns.items())) if len(patterns) > 1 else {}


def _sign_in(url: str, base_url: str) -> tuple[_Sign, tuple[str, ...]] | None:
    """Return the URL's sign of a language, with the folders that come before it."""
    if not url.startswith(base_url):
        label = url.split("/")[2].partition(".")[0]
        return _Sign(f"{origin_of(url)}/", language_of_folder(label)), ()
    path = url.removeprefix(base_url).partition("?")[0]
    if (found := _PARAMETER.search(url)) and (code := language_of_folder(found[2].lower())):
        return _Sign(f"/{{{PATH}}}?{found[1]}", code), ()
    names = path.split("/")
    folders = names[:-1] or names  # a language's home page may lack the final slash
    for depth, name in enumerate(folders[:_DEEPEST_FOLDER]):
        if code := language_of_folder(name.lower()):
            return _Sign(f"{{}}{name}/", code), tuple(folders[:depth])
    if (found := _FILE_NAME.search(path)) and (code := language_of_folder(found[2])):
        return _Sign(f"/{{{PATH}}}{found[1]}", code), ()
    return None


def _believed(
    sign: _Sign, pages: list[SitePage], usual: Vocabulary, plain: list[SitePage]
) -> str | None:
    """Return the language that a sign stands for, if its pages bear one out.

    /it/ may be a department, and a template may declare one language on every page.
    """
    declared, others = _commonest_declared(pages), _commonest_declared(plain)
    if declared and sign.code and _language(declared) == _language(sign.code):
        if declared == others and len(pages) * 4 < len(plain) and "-" not in sign.code:
            return None  # such as /en/ among the English pages at the root
        return max(sign.code, declared, key=len) if "-" in sign.code else sign.code
    own = Vocabulary(pages)
    if plain and declared in (None, others) and not own.differs_from(usual):
        return None
    if declared and declared != others and plain and own.script.allows(declared):
        return declared  # such as /ch/ for Chinese, or /br/ for Brazil
    # English under /ko/ is a copy that waits for its translation.
    if sign.code and (own.script.is_latin or own.script.allows(sign.code)):
        return sign.code
    return own.script.likeliest or declared


def _by_their_own_word(pages: list[SitePage], known: Collection[str], is_alone: bool) -> None:
    """`<html lang>` counts where it varies. One value on every page may be the theme's."""
    pages = [page for page in pages if not page.language]
    declared = [_declared(page) for page in pages]
    if len(set(declared) - {None}) > 1:
        codes = declared
    elif is_alone:
        found = [
            _by_text(code, Script.of(words_of(page.traits())))
            for page, code in zip(pages, declared, strict=True)
        ]
        fallback = "en" if "en" in found else None
        codes = [code or fallback for code in found]
    else:
        codes = [_by_text(_commonest_declared(pages), Vocabulary(pages).script)] * len(pages)
    for page, code in zip(pages, codes, strict=True):
        page.language = code and _as_stated(code, known)


def _by_text(declared: str | None, script: Script) -> str | None:
    return declared if declared and script.allows(declared) else script.likeliest


def _declared(page: SitePage) -> str | None:
    text = (page.declared or "").strip()
    code = language_of_folder(text.lower()) or clean_language(text).code
    return None if code == X_DEFAULT else code


def _commonest_declared(pages: list[SitePage]) -> str | None:
    return next((code for code, _ in Counter(map(_declared, pages)).most_common(1)), None)


def _as_stated(code: str, stated: Collection[str]) -> str:
    """ko is ko-KR, if that is what the site's hreflang links call its Korean pages."""
    kin = [
        other for other in stated if code in (other, _language(other)) or other == _language(code)
    ]
    return kin[0] if len(kin) == 1 else code


def _language(code: str) -> str:
    return code.partition("-")[0]


def _starts(paths: set[tuple[str, ...]]) -> Iterator[str]:
    """Yield what comes before a language's folder, with a named part wherever it varies."""
    for depth in sorted(set(map(len, paths))):
        columns = map(set, zip(*(path for path in paths if len(path) == depth), strict=True))
        names = (
            unquote(min(own)) if len(own) == 1 else f"{{part{n}}}"
            for n, own in enumerate(columns, 1)
        )
        yield "/" + "".join(f"{name}/" for name in names)
