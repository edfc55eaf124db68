"""An origin is a scheme, a host and a port. This module tells the site's own from others."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from ada_url import URL

from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import hide_secrets

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_VALID_HOST = re.compile(r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]")


def parse_web_url(text: str, base: str | None = None) -> URL | None:
    """Return the URL as a browser reads it, if it is a web address."""
    try:
        url = URL(text, base)
    except ValueError:
        return None
    is_web = url.protocol in ("http:", "https:") and _VALID_HOST.fullmatch(url.hostname)
    return url if is_web else None


def require_web_url(text: str, what: Message | str) -> URL:
    """Parse an address that the user gave as `what`."""
    url = parse_web_url(text)
    if url is None:
        example = f"https://{text}" if re.match(r"[\w-]+\.\w", text) else "https://www.example.com"
        raise UsageError(
            Message(
                "{what} '{text}' is not a full web address. Write it with its scheme, as in "
                "{example}",
                what=what,
                text=hide_secrets(text),
                example=hide_secrets(example),
            )
        )
    return url


def origin_of(url: str) -> str:
    """Return the origin of a URL that is already absolute and normal."""
    return url[: url.index("/", 8)]


def host_of(origin: str) -> str:
    """Return the host, with its port if it has one."""
    return origin.partition("//")[2]


def site_name(origin: str) -> str:
    """Return what stays the same across http, https, www and a final dot."""
    return host_of(origin).removeprefix("www.").rstrip(".")


def is_private_host(host: str) -> bool:
    """Say whether a host name or address means nothing to the public internet."""
    try:
        return not ipaddress.ip_address(host.strip("[]")).is_global
    except ValueError:
        domain, _, last = host.rstrip(".").rpartition(".")
        return not domain or last in ("localhost", "local")


def lacks_host(url: str) -> bool:
    """Say whether the URL is like http:///a, which a template with an empty host gives."""
    return url[:9].lower().startswith(("http:///", "https:///"))


def is_domain_name(name: str) -> bool:
    """Say whether the name ends in a top-level domain that exists."""
    return "." in name and _public_suffixes().publicsuffix(name) is not None


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # few inputs need it

    return PublicSuffixList(accept_unknown=False, only_icann=True)


def folder_name(url: str) -> str:
    """Name the folder for a host's files. Windows allows no colon in it."""
    return host_of(origin_of(url)).replace(":", "_")


def development_origin(urls: Iterable[object]) -> str | None:
    """Return the origin that all the URLs have, if the public cannot reach it."""
    heads = ("/".join(str(url).strip().split("/", 3)[:3]) for url in urls if url)
    url = parse_web_url(first := next(heads, ""))
    is_private = url and is_private_host(url.hostname) and all(head == first for head in heads)
    return url.origin if url and is_private else None


def common_folders(urls: Iterable[str]) -> list[str]:
    """Return the folders that all these absolute URLs start with."""
    columns = zip(*(url.partition("?")[0].split("/")[3:-1] for url in urls), strict=False)
    return [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]


def commonest_origin(urls: Iterable[str], may_be_private: bool = False) -> str | None:
    heads = Counter("/".join(url.split("/", 3)[:3]) for url in urls)
    parsed = (parse_web_url(re.sub("^//", "https://", head)) for head, _ in heads.most_common())
    fit = (url for url in parsed if url and (may_be_private or not is_private_host(url.hostname)))
    return next((url.origin for url in fit), None)
