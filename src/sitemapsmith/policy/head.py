"""Give one page's hreflang set to a server, for a head or a header. This needs no bulk engine."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import require_language
from sitemapsmith.clean.locales import Shared
from sitemapsmith.clean.origins import origin_of
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.policy.claims import Claim
from sitemapsmith.policy.hreflang import resolve
from sitemapsmith.policy.verdict import Inclusion
from sitemapsmith.text.display import escape_xml
from sitemapsmith.text.encoding import comparison_key
from sitemapsmith.text.messages import Message


class Html(str):
    """Jinja and Django's templates take this text as safe markup."""

    __slots__ = ()

    def __html__(self) -> str:
        return self


def translations(url: str, languages: Iterable[str], site: Site) -> dict[str, str]:
    """Return the page's URL in each language, by the site's locales. Name only those that exist."""
    clean, flags = site.cleaner.clean(url)
    if flags & (urls.LOCALHOST | urls.OTHER_HOST):
        clean, flags = site.cleaner.clean(_behind_a_proxy(clean, site))
    own = None if flags & urls.UNUSABLE else site.locale_of(clean)
    if own is None:
        return {}
    shared = own.shared_part(comparison_key(clean))
    found = dict.fromkeys(own.codes, clean)
    for text in languages:
        code = require_language(text, "translations()")
        found[code] = found.get(code) or _url_in(code, shared, site)
    return found


def _behind_a_proxy(url: str, site: Site) -> str:
    """Put the URL on the site's host, since behind a proxy a request's host is another."""
    if len(site.roots) > 1:
        raise UsageError(
            Message(
                "translations(): {origin} is none of the site's hosts, and the language depends "
                "on the host. Behind a proxy, have the framework trust X-Forwarded-Host.",
                origin=origin_of(url),
            )
        )
    return site.cleaner.origin + url.removeprefix(origin_of(url))


def _url_in(code: str, shared: Shared, site: Site) -> str:
    locales = [locale for locale in site.locales if code in locale.codes]
    if not locales:
        known = ", ".join(dict.fromkeys(code for locale in site.locales for code in locale.codes))
        raise UsageError(
            Message("{code} is not one of the site's locales: {known}.", code=code, known=known)
        )
    found = {url for locale in locales if (url := locale.url_for(shared))}
    if len(found) != 1:
        raise UsageError(
            Message(
                "translations(): the patterns of {code} do not settle this page's URL, as with * "
                "or with two patterns alike. Give head_tags a dict of the real URLs.",
                code=code,
            )
        )
    return found.pop()


def link_set(alternates: Mapping[str, str], site: Site) -> list[tuple[str, str]]:
    """Return the links that a build gives these pages, if each declares them all."""
    numbers: dict[str, int] = {}  # by key, and likewise for the paths
    paths: dict[Shared, int] = {}
    spellings: dict[int, str] = {}
    claims = []
    for text, href in alternates.items():
        url, flags = site.cleaner.clean(href)
        is_ours = not flags & urls.ELSEWHERE
        if flags & urls.UNUSABLE or site.excludes(url) or (is_ours and not site.wants(url)):
            continue
        key, locale = comparison_key(url), site.locale_of(url)
        page = numbers.setdefault(key, len(numbers))
        spellings[page] = min(url, spellings.get(page, url))
        claims.append(
            Claim(
                page,
                Inclusion.LISTED if is_ours else Inclusion.EXTERNAL,
                is_own=is_ours,
                locale=site.locales.index(locale) if locale else None,
                path=paths.setdefault(locale.shared_part(key), len(paths)) if locale else None,
                link_set=0,
                code=require_language(text, Message("An alternate's language")),
            )
        )
    return [(code, spellings[page]) for code, page in _links_for(tuple(claims), site).items()]


@lru_cache(maxsize=256)
def _links_for(claims: tuple[Claim, ...], site: Site) -> Mapping[str, int]:
    """Where --locale splits the pages, it is not known which cluster this page is in."""
    listed = {claim.page for claim in claims if claim.inclusion.is_listed}
    clusters = [c for c in resolve(claims, site).clusters if listed.intersection(c.members)]
    return clusters[0].links if len(clusters) == 1 else {}


def link_tag(code: str, url: str) -> str:
    return f'<link rel="alternate" hreflang="{code}" href="{escape_xml(url)}">'


def head_tags(alternates: Mapping[str, str], site: Site) -> Html:
    """Return the `<link>` tags for a page whose versions, itself included, are `alternates`."""
    return Html("\n".join(link_tag(code, url) for code, url in link_set(alternates, site)))


def link_header(alternates: Mapping[str, str], site: Site) -> str:
    """Return the same set as the value of an HTTP `Link` header. It is empty if there is none."""
    links = link_set(alternates, site)
    return ", ".join(f'<{url}>; rel="alternate"; hreflang="{code}"' for code, url in links)
