"""A locale says where a language lives on a site, and so which URLs are one page translated."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sitemapsmith.clean.languages import require_language
from sitemapsmith.clean.patterns import PATH, Pattern, filled, parse_pattern
from sitemapsmith.text.messages import Message, all_of, verbatim

LocalePatterns = Mapping[str, str | Sequence[str]]
Cuts = list[tuple[str, str]]  # each expression, and what replaces its first match
_FOLDER_END = r"(?:/(?:index\.html)?)?"


class Shared(NamedTuple):
    """This is what the URLs of a page's translations have in common."""

    values: tuple[tuple[str, str], ...]  # of the named parts, by name
    rest: str  # the path, and the parameters that the pattern does not have


class Locale:
    """A locale is the URLs that fit one pattern, with the codes that they stand for.

    A comparison key fits if all the `matchers` are found in it. The `finders` then capture its
    parts. Its rest is what `start_cut` leaves, after any captured path, less the `cuts`.
    `bulk.columns` takes the same steps on columns.
    """

    def __init__(self, codes: tuple[str, ...], pattern: Pattern, names_files: bool) -> None:
        """With `names_files`, some locale of the site has its code in the file's name."""
        self.codes, self.pattern, self._names_files = codes, pattern, names_files
        self.prefix = pattern.address[0]
        self.matchers: list[str] = []
        self.finders: list[str] = []
        self.cuts: Cuts = []
        if pattern.address[1::2] == (PATH,):
            self._add_plain_address()
        else:
            self._add_address_with_parts()
        for parameter in pattern.parameters:
            pair = pattern.expression(parameter)
            self.matchers.append(rf"\?(?:.*&)?{pair}(?:&|$)")
            if "(?P<" in pair:
                self.finders.append(f"[?&]{pair}(?:&|$)")
            self.cuts[:0] = [(rf"\?{pair}&", "?"), (f"&{pair}&", "&"), (f"[?&]{pair}$", "")]
        if names_files:
            # Beside `/{path}.ja.html`, `/about.html` is the page `about` and `/` is `index`.
            self.cuts += _ending_cuts(r"\.html") + _ending_cuts("^index")
            self.cuts += _ending_cuts("/index", "/")
        if not self.can_pair:
            self.start_cut, self.cuts = "^", []

    @property
    def can_pair(self) -> bool:
        """Tell whether the pattern has {path} or a named part by which to pair pages.

        A pattern such as /en/blog/* only gives pages their language.
        """
        return PATH in self.pattern.address or bool(self.pattern.names)

    def fits(self, key: str) -> bool:
        return all(re.search(matcher, key) for matcher in self.matchers)

    def shared_part(self, key: str) -> Shared:
        found = filter(None, (re.search(finder, key) for finder in self.finders))
        groups = {group: value for match in found for group, value in match.groupdict("").items()}
        rest = groups.get("path", "") + re.sub(self.start_cut, "", key, count=1)
        for expression, replacement in self.cuts:
            rest = re.sub(expression, replacement, rest, count=1)
        names = self.pattern.names
        return Shared(tuple((name, groups[self.pattern.group_of(name)]) for name in names), rest)

    def url_for(self, shared: Shared) -> str | None:
        """Return None unless the pattern has just these parts, since * stands for unknown text."""
        pattern, (path, _, query) = self.pattern, shared.rest.partition("?")
        if set(pattern.parts) - {PATH} != {name for name, _ in shared.values}:
            return None
        if PATH not in pattern.parts and path:
            return None
        if self._names_files and not path.rpartition("/")[2]:
            path += "index" if pattern.ending else ""
        elif self._names_files and not pattern.ending:
            path += ".html"
        values = dict(shared.values) | {PATH: path}
        query = "&".join(filter(None, [query, *(filled(p, values) for p in pattern.parameters)]))
        return filled(pattern.address, values) + (f"?{query}" if query else "")

    def _add_plain_address(self) -> None:
        """Cutting the ends off is several times as fast as capturing what lies between."""
        start, ending = "^" + re.escape(self.prefix), re.escape(self.pattern.ending)
        self.start_cut = start
        if ending:
            self.matchers.append(rf"{start}[^?]*{ending}(?:\?|$)")
            self.cuts += _ending_cuts(ending)
        elif self.prefix.endswith("/"):
            # A language's home page may lack the final slash.
            self.matchers.append(rf"{start[:-1]}(?:[/?]|$)")
            self.start_cut += "?"
        else:
            self.matchers.append(start)

    def _add_address_with_parts(self) -> None:
        address, below = self.pattern.expression(self.pattern.address), "/(?P<path>[^?]*)"
        # As for a home page, the final slash may be there or not.
        address = (
            f"{address.removesuffix(below)}(?:{below})?"
            if address.endswith(below)
            else address + _FOLDER_END
        )
        self.matchers.append(rf"^{address}(?:\?|$)")
        if "(?P<" in address:
            self.finders += self.matchers
        self.start_cut = "^[^?]*"


def parse_locales(patterns: LocalePatterns, base_url: str) -> list[Locale]:
    """Return the locales, most specific first."""
    codes: defaultdict[Pattern, set[str]] = defaultdict(set)
    for code, texts in patterns.items():
        for text in [texts] if isinstance(texts, str) else texts:
            what = f"--locale {code}={text}"
            codes[parse_pattern(text, base_url, what)].add(require_language(code, what))
    names_files = any(pattern.ending.endswith(".html") for pattern in codes)
    order = sorted(sorted(codes), key=lambda pattern: pattern.specificity, reverse=True)
    return [Locale(tuple(sorted(codes[pattern])), pattern, names_files) for pattern in order]


def locale_hints(locales: Sequence[Locale]) -> Iterator[Message]:
    """Point out the names in patterns that cannot pair as their author meant."""
    users: defaultdict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    for locale in locales:
        if locale.can_pair:
            users[tuple(locale.pattern.names) or (PATH,)].append(locale.codes)
    has_several_languages = len({locale.codes for locale in locales}) > 1
    for names, codes in users.items():
        if len(set(codes)) == 1 and names != (PATH,) and has_several_languages:
            yield Message(
                "--locale: only {code} has a pattern with {names}, so it pairs no page.",
                code=codes[0][0],
                names=all_of(map(verbatim, names)),
            )
        elif sum(codes.count(own) > 1 for own in set(codes)) > 1:
            yield (
                Message(
                    "--locale: several patterns of each language have {names}, so all their pages "
                    "can pair with each other. Give each kind of page a name of its own.",
                    names=all_of(map(verbatim, names)),
                )
            )


def _ending_cuts(ending: str, replacement: str = "") -> Cuts:
    """Return two expressions, as Python and Polars spell a reference to a group differently."""
    return [(f"{ending}$", replacement), (rf"{ending}\?", f"{replacement}?")]
