"""Where each language lives on a site, and which of its URLs are one page translated."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sitemapsmith.clean.languages import require_language
from sitemapsmith.clean.origins import origin_of, require_web_url, site_name
from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.encoding import comparison_key, percent_encode

_PATH = "{path}"


@dataclass(frozen=True)
class Locale:
    """URLs of the form prefix + path + suffix + ?parameter, and the codes that they stand for.

    `matcher` and `cuts` are patterns over a comparison key that the bulk engine runs as well.
    What the cuts leave of a URL is the same for all of its translations.
    """

    codes: tuple[str, ...]
    prefix: str
    suffix: str
    parameter: str
    matcher: str
    cuts: tuple[tuple[str, str], ...]
    names_files: bool  # some locale of the site has its code in the file's name

    def shared_part(self, key: str) -> str:
        for pattern, replacement in self.cuts:
            key = re.sub(pattern, replacement, key, count=1)
        return key

    def url_for(self, shared_part: str) -> str:
        path, _, query = shared_part.partition("?")
        if self.names_files and not path.rpartition("/")[2]:
            path += "index" * bool(self.suffix)
        elif self.names_files and not self.suffix:
            path += ".html"
        query = "&".join(filter(None, [query, self.parameter]))
        return self.prefix + path + self.suffix + (f"?{query}" if query else "")


def parse_locales(patterns: Mapping[str, str], base_url: str) -> list[Locale]:
    """The locales, most specific first."""
    forms: dict[tuple[str, str, str], list[str]] = {}
    for code, pattern in patterns.items():
        what = f"--locale {code}={pattern}"
        forms.setdefault(_split(pattern, base_url, what), []).append(require_language(code, what))
    names_files = any(suffix.endswith(".html") for _, suffix, _ in forms)
    return [
        _locale(tuple(sorted(set(forms[form]))), *form, names_files)
        for form in sorted(forms, key=lambda form: (-len("".join(form)), form))
    ]


def _split(pattern: str, base_url: str, what: str) -> tuple[str, str, str]:
    address, _, parameter = pattern.strip().partition("?")
    if "//" in address:
        start = "/".join(address.split("/")[:3])
        origin = require_web_url(start, what).origin
        path = address[len(start) :]
        if site_name(origin) == site_name(origin_of(base_url)) and origin != origin_of(base_url):
            raise UsageError(f"{what}: spell the host as in the base URL, {base_url}")
    elif re.match(r"[\w-]+\.[\w.-]+(/|$)", address):
        raise UsageError(f"{what}: a host needs its scheme, as in https://{address}")
    else:
        origin, path = base_url[:-1], "/" + address.lstrip("/")
    prefix, marker, suffix = path.partition(_PATH)
    if not marker and not prefix.endswith("/"):
        prefix += "/"
    if re.search(r"[{}*&]", prefix + suffix + parameter):
        raise UsageError(f"{what}: use a form such as /en/, /{_PATH}.en.html or /{_PATH}?lang=en.")
    prefix = origin + comparison_key(percent_encode(prefix))
    if origin_of(prefix) == origin_of(base_url) and not prefix.startswith(base_url):
        raise UsageError(f"{what}: this lies outside the base URL, {base_url}")
    return prefix, comparison_key(percent_encode(suffix)), comparison_key(percent_encode(parameter))


def _locale(
    codes: tuple[str, ...], prefix: str, suffix: str, parameter: str, names_files: bool
) -> Locale:
    start = "^" + re.escape(prefix)
    matcher, cuts = start, [(start, "")]
    if suffix:
        matcher += f"[^?]*{re.escape(suffix)}"
        cuts += _ending_cuts(re.escape(suffix))
    elif prefix.endswith("/"):
        # A language's home page may lack the final slash.
        matcher = f"{start}?" if parameter else rf"{start[:-1]}(?:[/?]|$)"
        cuts = [(f"{start}?", "")]
    if parameter:
        pair = re.escape(parameter)
        path = "" if suffix else "(?:/[^?]*)?" if prefix.endswith("/") else "[^?]*"
        matcher = rf"{matcher.removesuffix('/?')}{path}\?(?:.*&)?{pair}(?:&|$)"
        cuts[1:1] = [(rf"\?{pair}&", "?"), (f"&{pair}&", "&"), (f"[?&]{pair}$", "")]
    elif suffix:
        matcher += r"(?:\?|$)"
    if names_files:
        # Beside `/{path}.ja.html`, `/about.html` is the page `about` and `/` is the page `index`.
        cuts += [*_ending_cuts(r"\.html"), *_ending_cuts("^index"), *_ending_cuts("/index", "/")]
    return Locale(codes, prefix, suffix, parameter, matcher, tuple(cuts), names_files)


def _ending_cuts(ending: str, replacement: str = "") -> list[tuple[str, str]]:
    """Two patterns, as Python and the bulk engine spell a reference to a group differently."""
    return [(f"{ending}$", replacement), (rf"{ending}\?", f"{replacement}?")]
