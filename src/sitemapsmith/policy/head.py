"""One page's hreflang set, for a server to put in a head or a header. It needs no bulk engine."""

from collections.abc import Iterable, Mapping

from sitemapsmith.clean import urls
from sitemapsmith.clean.languages import X_DEFAULT, link_order, require_language
from sitemapsmith.clean.site import Site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.display import escape_xml
from sitemapsmith.text.encoding import comparison_key


class Html(str):
    """Markup that Jinja and Django's templates take as safe."""

    __slots__ = ()

    def __html__(self) -> str:
        return self


def translations(url: str, languages: Iterable[str], site: Site) -> dict[str, str]:
    """The page's URL in each language, by the site's locales. Name only those that exist."""
    clean, flags = site.cleaner.clean(url)
    own = None if flags & urls.UNUSABLE else site.locale_of(clean)
    if own is None:
        return {}
    shared = own.shared_part(comparison_key(clean))
    locales = {code: locale for locale in site.locales for code in locale.codes}
    found = dict.fromkeys(own.codes, clean)
    for text in languages:
        code = require_language(text, "translations()")
        if code not in locales:
            raise UsageError(f"{text} is not one of the site's locales: {', '.join(locales)}.")
        found.setdefault(code, locales[code].url_for(shared))
    return found


def link_set(alternates: Mapping[str, str], site: Site) -> list[tuple[str, str]]:
    """The links that a build gives a cluster of these pages."""
    links = {}
    for code, href in alternates.items():
        url, flags = site.cleaner.clean(href)
        if not flags & urls.UNUSABLE and (flags & urls.ELSEWHERE or site.wants(url)):
            links[require_language(code, "An alternate's language")] = url
    if site.x_default in links:
        links[X_DEFAULT] = links[site.x_default]
    if len(links.keys() - {X_DEFAULT}) < 2 and len(set(links.values())) < 2:
        return []
    return sorted(links.items(), key=lambda link: link_order(link[0]))


def link_tag(code: str, url: str) -> str:
    return f'<link rel="alternate" hreflang="{code}" href="{escape_xml(url)}">'


def head_tags(alternates: Mapping[str, str], site: Site) -> Html:
    """`<link>` tags for a page whose versions, itself included, are `alternates`."""
    return Html("\n".join(link_tag(code, url) for code, url in link_set(alternates, site)))


def link_header(alternates: Mapping[str, str], site: Site) -> str:
    """The same set as the value of an HTTP `Link` header; empty if there is nothing to say."""
    links = link_set(alternates, site)
    return ", ".join(f'<{url}>; rel="alternate"; hreflang="{code}"' for code, url in links)
