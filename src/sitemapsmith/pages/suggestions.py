"""The options that a build suggests once it has seen a site's pages.

Doubtful pages get globs for --keep or --exclude, and top folders that are languages get --locale.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import polars as pl

from sitemapsmith.clean.globs import glob_of, globs_pattern
from sitemapsmith.clean.languages import X_DEFAULT, clean_language, language_of_folder
from sitemapsmith.clean.site import Site
from sitemapsmith.pages.shapes import is_numeric, name_of
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message

_MOST_TESTS = 2000  # each goes through all the sure pages
_NUMBER = re.compile(r"\d+")

_SAMPLED_PAGES = 20_000


def patterns_for(doubtful: Mapping[str, Hashable], sure: Sequence[str]) -> dict[str, str]:
    """`doubtful` says what speaks against each URL. Those that share a pattern share that too."""
    keys = pl.Series(list(map(comparison_key, sure)) if doubtful else [], dtype=pl.String)
    groups: defaultdict[tuple[Hashable, str], list[str]] = defaultdict(list)
    for url, doubt in doubtful.items():
        for glob in dict.fromkeys(_globs_for(url)):
            groups[doubt, glob].append(url)
    patterns: dict[str, str] = {}
    # Of globs that fit equally many, the one that spells out the most is the least surprising.
    sizes = Counter({key: len(urls) for key, urls in groups.items() if len(urls) > 1})
    best = sorted(sizes, key=lambda key: (-sizes[key], -len(key[1].replace("*", "")), key[1]))
    tests = 0
    for key in best:
        open_urls = [url for url in groups[key] if url not in patterns]
        if len(open_urls) < 2 or tests == _MOST_TESTS:
            continue
        tests += 1
        if not keys.str.contains(str(globs_pattern([key[1]]))).any():
            patterns |= dict.fromkeys(open_urls, key[1])
    return patterns


def _globs_for(url: str) -> Iterator[str]:
    path, _, query = glob_of(url).partition("?")
    segments = path.split("/")
    numbered = "/".join("*" if re.search(r"\d", segment) else segment for segment in segments)
    if query:
        pairs = [pair for pair in query.split("&") if "=" in pair]
        for name in map(name_of, pairs):
            yield from (f"{start}?{name}=*" for start in (path, numbered, "/**"))
        yield from (f"{path}?{pair}" for pair in pairs if not is_numeric(pair))
        yield f"{path}?{_NUMBER.sub('*', query)}"
    yield from (path, numbered)
    for at in range(1, len(segments)):
        if segments[at]:
            yield "/".join([*segments[:at], "*", *segments[at + 1 :]])
        if at > 1:
            yield "/".join([*segments[:at], "**"])
            yield "/".join(["/**", *segments[at:]]) if segments[at] else path
            yield "/".join(["/**", *numbered.split("/")[at:]]) if segments[at] else path
    if start := re.match(r".{3,}?[-_=.]", segments[-1]):
        yield f"/**/{start[0]}*"


class LanguageFolders:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._paths: defaultdict[str, set[str]] = defaultdict(set)
        self._root_languages: Counter[str] = Counter()
        self._own_codes: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by folder
        self._linked: set[tuple[str, str]] = set()  # folder and path

    def add(self, url: str, lang: str | None, own_codes: Iterable[str]) -> None:
        """`own_codes` are what the page's hreflang links call it."""
        if self._site.locales:
            return
        path = url.removeprefix(self._site.base_url)
        folder, slash, rest = path.partition("/")
        if not (slash and language_of_folder(folder)):
            folder, rest = "", path
            if lang:
                self._root_languages[lang] += 1
        if len(self._paths[folder]) < _SAMPLED_PAGES:
            self._paths[folder].add(rest)
            for code in own_codes:
                self._own_codes[folder][code] += 1
                self._linked.add((folder, rest))

    def hints(self) -> list[Message]:
        """/it/ or /hr/ may be a department, so a folder has to mirror another's pages."""
        uses = Counter(path for paths in self._paths.values() for path in paths)
        mirrors = [
            folder
            for folder, paths in sorted(self._paths.items())
            if sum(uses[path] > 1 for path in paths) * 2 >= min(len(paths), 20)
        ]
        said = {folder: _commonest_language(codes) for folder, codes in self._own_codes.items()}
        codes = {
            folder: said.get(folder) or language_of_folder(folder) for folder in mirrors if folder
        }
        pages = ((folder, path) for folder in mirrors for path in self._paths[folder])
        if not codes or all(page in self._linked for page in pages if uses[page[1]] > 1):
            return []
        options = [f"--locale {code}=/{folder}/" for folder, code in codes.items()]
        # A root that shares only its home page with the folders is a language picker.
        shared = sum(uses[path] > 1 for path in self._paths[""])
        if shared > 1 or (shared and len(codes) == 1):
            declared = (clean_language(lang).code for lang, _ in self._root_languages.most_common())
            unused = (code for code in declared if code and code not in codes.values())
            root = said.get("") or next(unused, "CODE")
            options.insert(0, f"--locale {root}=/")
        return [
            Message(
                "Some folders look like languages. To link pages by path, add: {options}",
                options=" ".join(options),
            )
        ]


def _commonest_language(codes: Counter[str]) -> str | None:
    cleaned = (clean_language(text).code for text, _ in codes.most_common())
    return next((code for code in cleaned if code and code != X_DEFAULT), None)
