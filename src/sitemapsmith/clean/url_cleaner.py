"""Every URL is cleaned here. `build` applies the changes, and `check` reports them."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from unicodedata import is_normalized

from ada_url import URL

from sitemapsmith.clean import origins
from sitemapsmith.clean.origins import is_private_host, origin_of, parse_web_url, site_name
from sitemapsmith.clean.urls import (
    ALIAS,
    CREDENTIALS,
    DECOMPOSED,
    DROPPED,
    ENCODED_TWICE,
    ESCAPED_TWICE,
    FRAGMENT,
    HOST_OR_PATH,
    INVALID,
    LABEL,
    LOCALHOST,
    MOVED,
    NO_HOST,
    NO_PATH,
    OTHER_HOST,
    OUT_OF_SCOPE,
    PREFIXED,
    RELATIVE,
    REPEATED,
    SECRET,
    SESSION,
    SLASH,
    SPELLING,
    TOO_LONG,
    TRACKING,
    UNESCAPED,
    UNUSABLE,
)
from sitemapsmith.model.limits import MAX_URL_LENGTH
from sitemapsmith.text import parameters, secrets
from sitemapsmith.text.encoding import NEEDS_ENCODING, percent_encode

_BLANKS = "".join(map(chr, range(33))) + "\xa0\u200b\u3000\ufeff"
_PLACEHOLDERS = {"", "-", "n/a", "na", "null", "none", "nan", "undefined", "total", "합계", "총계"}
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>")
_BARE_HOST = re.compile(r"(?i)www\..+|.+\.example|[\w.-]+:\d+|localhost|(?:\d+\.){3}\d+")
# Top-level domains that end the names of files as well. On Korean sites, .do nearly always does.
_FILE_ENDINGS = {".ai", ".java", ".md", ".mov", ".pl", ".ps", ".py", ".rs", ".sh", ".zip", ".do"}
# A pattern that starts with a plain character is found many times sooner.
_PATH_SESSIONS = list(map(re.compile, parameters.PATH_SESSIONS))
_DOT_SEGMENT = r"/(?:\.|%2[Ee]){1,2}(?:[/?]|$)"
# A UTF-8 sequence or a space, encoded twice. A lone %252F may well be meant.
_ENCODED_TWICE = "%25(?:[C-Fc-f][0-9A-Fa-f]%25[89ABab]|20)"
_ESCAPED_AMPERSAND = "&(?:(?:amp|#0?38|#x26)(?:;|%3[Bb]))+"
_INNER_SCHEME = "https?:/"  # joining two paths may have made one slash of the two
_TWO_ADDRESSES = re.compile(r"(https?://[^/?]+?)(/[^?]*?)?(https?:)//?([^/?]+)")
_NEEDS_RANDOM_VALUE, _NEEDS_CFTOKEN = -1, -2
_MAX_INPUT = 16_384
_MAX_REMEMBERED = 10_000


class UrlCleaner:
    """Cleans URLs for the site whose sitemaps lie at `roots`; the first root is the base URL.

    A URL on the origin `moved_from` is taken for the site's. `page_parameters` has each address
    and name at which what looks like a session ID has proved to choose the page.
    """

    def __init__(
        self,
        roots: Sequence[str],
        keep_params: Sequence[str] = (),
        drop_params: Sequence[str] = (),
        trailing_slash: str = "keep",
        moved_from: str | None = None,
        page_parameters: Container[tuple[str, str]] = (),
    ) -> None:
        self.moved_from, self._page_parameters = moved_from, page_parameters
        self.roots = tuple(roots)
        self.base_url = roots[0]
        self.origin = origin_of(self.base_url)
        self._scheme = self.origin.partition("//")[0]
        self._own = {site_name(origin_of(root)): origin_of(root) for root in reversed(roots)}
        self._trailing_slash = trailing_slash
        names = {
            0: parameters.names_pattern(keep_params),
            DROPPED: parameters.names_pattern(drop_params),
            SESSION: parameters.SESSION_NAMES,
            TRACKING: parameters.TRACKING_NAMES,
            _NEEDS_RANDOM_VALUE: parameters.DOUBTFUL_NAMES,
            _NEEDS_CFTOKEN: "cfid",
        }
        self._names = {kind: re.compile(text, re.I) for kind, text in names.items() if text}
        self._kinds: dict[str, int] = {}
        self._heads: dict[str, tuple[str, int]] = {}

    def clean(self, text: str, page: bool = True) -> tuple[str, int]:
        """Return the URL to publish, and flags for its faults. Images and videos are no `page`.

        With an UNUSABLE flag the URL is worthless. With an ELSEWHERE flag it can be linked
        to, but not listed.
        """
        url = text.strip(_BLANKS)
        flags = 0 if url is text else SPELLING
        if len(url) <= _MAX_INPUT and ("&amp" in url or "&#" in url or url.find(":/", 8) > 0):
            url, found = self._without_repeats(url)
            flags |= found
        if "#" in url:
            url = url.partition("#")[0]
            flags |= FRAGMENT
        address, question_mark, query = url.partition("?")
        if "\\" in address:
            address = address.replace("\\", "/")
            flags |= SPELLING

        if origins.lacks_host(address):
            return text, NO_HOST
        if not address.startswith(("https://", "http://")):
            address, found = self._absolute(address, bool(query))
            flags |= found
            if found & INVALID:
                return text, found & (LABEL | INVALID)
        cut = address.find("/", 8)
        head, path = (address, "/") if cut < 0 else (address[:cut], address[cut:])
        origin, found = self._heads.get(head) or self._learn_head(head)
        if not page and found & ALIAS:
            # The other spelling of the host is not known to serve the same files.
            origin = URL(head).origin
            found = 0 if origin == head else SPELLING
        flags |= found if cut >= 0 else found | NO_PATH

        if found & MOVED and not (origin + path + "/").startswith(self.base_url):
            path = self.base_url.removeprefix(origin) + path[1:]
        rest = path + question_mark + query
        if len(rest) > _MAX_INPUT:
            return text, TOO_LONG
        encoded = percent_encode(rest)
        if encoded != rest:
            if "\n" in rest or "\t" in rest or "\r" in rest or "\ufffd" in rest:
                return text, INVALID  # two cells run together, or text already damaged
            path, question_mark, query = encoded.partition("?")
            flags |= UNESCAPED if is_normalized("NFC", rest) or not page else UNESCAPED | DECOMPOSED
        may_have_session = ";" in path or "(" in path or "%3" in path
        if may_have_session and (bare := _without_sessions(path)) != path:
            path = bare
            flags |= SESSION
        if ("/." in path or "/%2" in path) and re.search(_DOT_SEGMENT, path):
            path = URL("http://host" + path).pathname
            flags |= 0 if flags & RELATIVE else SPELLING
        if page and self._trailing_slash != "keep" and not flags & OTHER_HOST:
            path, found = self._apply_slash_policy(origin, path)
            flags |= found
        if "%25" in path and re.search(_ENCODED_TWICE, path):
            flags |= ENCODED_TWICE
        url = origin + path
        if question_mark:
            query, found = self._clean_query(url, query, page)
            flags |= found
            if query:
                url = f"{url}?{query}"
        # Looking through a path's escapes takes long, and only a ; starts a parameter there.
        parameters_part = f"{path}?{query}" if ";" in path else query and f"?{query}"
        if parameters_part and self.holds_secret(parameters_part):
            flags |= SECRET

        if len(url) > MAX_URL_LENGTH:
            flags |= TOO_LONG
        if not page:
            return url, flags & ~OTHER_HOST
        if not url.startswith(self.roots) and not flags & (OTHER_HOST | UNUSABLE):
            flags |= OUT_OF_SCOPE
        return url, flags

    def holds_secret(self, url: str) -> bool:
        return secrets.holds_secret(url, self._is_kept)

    def without_secrets(self, url: str) -> str:
        """Return a URL that is safe to store. If that changed it, `clean` still refuses it."""
        return secrets.without_secrets(url, self._is_kept) if "=" in url or "@" in url else url

    def tidy_patterns(self, *, page: bool) -> tuple[str, str]:
        """A URL is clean already if it matches the first pattern and not the second."""
        start, respelled = self.spelling_patterns(page=page)
        repeats = f"{_ENCODED_TWICE}|{_ESCAPED_AMPERSAND}|.{_INNER_SCHEME}"
        return start, f"{respelled}|{repeats}|{secrets.SUSPECT}"

    def spelling_patterns(self, *, page: bool) -> tuple[str, str]:
        """Two cleaners with the same patterns spell every URL alike."""
        roots = "|".join(map(re.escape, self.roots))
        if not page:
            roots += r"|https://(?:[a-z0-9]+(?:-[a-z0-9]+)*\.)+(?:com|net|org|io|kr|jp|de)/"
        names = "|".join(pattern.pattern for kind, pattern in self._names.items() if kind)
        suspects = [NEEDS_ENCODING, *parameters.PATH_SESSIONS, _DOT_SEGMENT]
        suspects += [rf"[?&](?i:{names})(?:[=&]|$)", r"\?$"]
        if self._trailing_slash == "add":
            suspects.append(r"^[^?]*/[^/.?]+(?:\?|$)")
        elif self._trailing_slash == "remove":
            suspects.append(r"/(?:\?|$)")
        return f"^(?:{roots})", "|".join(suspects)

    def _without_repeats(self, url: str) -> tuple[str, int]:
        """Undoes what a generator did twice: adding the site's address, and escaping an &."""
        flags = 0
        while parts := _TWO_ADDRESSES.match(url):
            outer, path, scheme, host = parts.groups("")
            # Below its root, a web archive or an image proxy takes whole addresses.
            if path.strip("/") and f"{outer}{path.rstrip('/')}/" not in self.roots:
                break
            if site_name(outer) != site_name(f"//{host}"):
                flags |= PREFIXED if site_name(outer) in self._own else 0
                break
            url, flags = f"{scheme}//{url[parts.start(4) :]}", REPEATED
        address, question_mark, query = url.partition("?")
        if (plain := re.sub(_ESCAPED_AMPERSAND, "&", query)) != query:
            url, flags = address + question_mark + plain, flags | ESCAPED_TWICE
        return url, flags

    def _absolute(self, address: str, has_query: bool) -> tuple[str, int]:
        if address.startswith("/"):
            return (self._scheme if address.startswith("//") else self.origin) + address, RELATIVE
        if address.startswith("(") and address.endswith(")"):
            return address, LABEL | INVALID
        first = address.partition("/")[0]
        if first.lower() in ("http:", "https:"):
            return f"{first.lower()}//{address[len(first) :].lstrip('/')}", SPELLING
        flags = RELATIVE
        if ("." in first or first.startswith("localhost")) and (name := _typed_host(first)):
            ending, is_domain = name[name.rfind(".") :], origins.is_domain_name(name)
            is_plain_host = name in self._own or _BARE_HOST.fullmatch(first)
            if is_plain_host or (is_domain and ending not in _FILE_ENDINGS):
                return f"{self._scheme}//{address}", INVALID if "@" in first else RELATIVE
            flags |= HOST_OR_PATH if is_domain and ending != ".do" else 0
        is_prose = " " in first or (address.lower() in _PLACEHOLDERS and not has_query)
        if (
            is_prose
            or _MARKUP.search(address)
            or _SCHEME.match(address)
            or "://" in address
            or address[:1] in list('<="`{[')
        ):
            return address, INVALID
        return self.base_url + address, flags

    def _learn_head(self, head: str) -> tuple[str, int]:
        parsed = parse_web_url(head)
        if parsed is None:
            return head, INVALID
        origin = parsed.origin
        flags = 0 if origin == head else SPELLING
        if parsed.username or parsed.password:
            flags = CREDENTIALS
        elif origin == self.moved_from:
            origin, flags = self.origin, MOVED
        elif not any(root.startswith(origin + "/") for root in self.roots):
            if own := self._own.get(site_name(origin)):
                origin, flags = own, ALIAS
            elif is_private_host(parsed.hostname) and not self._is_private():
                flags = LOCALHOST
            else:
                flags |= OTHER_HOST
        if len(self._heads) < _MAX_REMEMBERED:
            self._heads[head] = origin, flags
        return origin, flags

    def _is_kept(self, name: str) -> bool:
        return 0 in self._names and self._names[0].fullmatch(name) is not None

    def _is_private(self) -> bool:
        return is_private_host(URL(self.base_url).hostname)

    def _apply_slash_policy(self, origin: str, path: str) -> tuple[str, int]:
        if self._trailing_slash == "add":
            name = path.rpartition("/")[2]
            wanted = path + "/" if name and "." not in name else path
        else:
            wanted = path.rstrip("/")
            if f"{origin}{wanted}/" in self.roots or not wanted:
                wanted += "/" if wanted != path else ""
        return wanted, 0 if wanted == path else SLASH

    def _clean_query(self, address: str, query: str, page: bool) -> tuple[str, int]:
        kept, flags = [], 0
        for pair in query.split("&"):
            name, _, value = pair.partition("=")
            kind = self._kinds.get(name)
            if kind is None:
                kind = self._learn_name(name)
            if kind == _NEEDS_RANDOM_VALUE:
                is_random = page and parameters.looks_random(value)
                kind = SESSION if is_random and (address, name) not in self._page_parameters else 0
            elif kind == _NEEDS_CFTOKEN:
                kind = SESSION if "&cftoken=" in f"&{query.lower()}" else 0
            if kind == SESSION or (kind and page):
                flags |= kind
            else:
                kept.append(pair)
        if flags:
            return "&".join(filter(None, kept)), flags
        return query, 0 if query else SPELLING

    def _learn_name(self, name: str) -> int:
        kind = next((kind for kind, names in self._names.items() if names.fullmatch(name)), 0)
        if len(self._kinds) < _MAX_REMEMBERED:
            self._kinds[name] = kind
        return kind


def _without_sessions(path: str) -> str:
    for pattern in _PATH_SESSIONS:
        while session := pattern.search(path):
            path = "/" + (path[: session.start()] + path[session.end() :]).removeprefix("/")
    return path


@lru_cache(maxsize=1024)
def _typed_host(text: str) -> str | None:
    """The site's name, if the text could be a host that was typed with no scheme."""
    url = parse_web_url(f"http://{text}")
    return site_name(url.origin) if url else None
