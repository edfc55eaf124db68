"""This module works out which site a job is about, where the caller has not said."""

import re
from collections.abc import Sequence

from sitemapsmith.clean.languages import language_of_folder
from sitemapsmith.clean.origins import common_folders, commonest_origin
from sitemapsmith.clean.site import Site, SiteLike, known_site
from sitemapsmith.model.errors import UsageError
from sitemapsmith.text.messages import Message

# Stands for the site of a source that has no public, absolute URL to tell it by.
UNKNOWN_SITE = "https://site.invalid/"


def require_site(site: SiteLike, listed: Sequence[str] = ()) -> Site:
    """`listed` has the URLs of a sitemap that did not tell the site, as none of them is public."""
    if found := known_site(site):
        return found
    if origin := commonest_origin(listed, may_be_private=True):
        raise UsageError(
            Message(
                "The site's address is missing. The sitemap's URLs are on {origin}, which is "
                "private, so it is not taken for the site's. Either add --base-url {origin} to "
                "use it all the same, or give the public address, as in --base-url "
                "https://www.example.com.",
                origin=origin,
            )
        )
    raise UsageError(
        Message(
            "The site's address is missing. Add --base-url https://www.example.com, or set "
            "base-url in sitemapsmith.toml."
        )
    )


def base_path(origin: str, pages: list[str], files: list[str], is_alone: bool) -> str:
    """Find the folder that a site lies in, as on GitHub Pages. `files` are the sitemap's URLs."""
    urls = [re.sub(r"(?:/index\.\w+)?$", "/", url, count=1) for url in pages] + files
    if not pages or not all(url.startswith(f"{origin}/") for url in urls):
        return ""
    folders = common_folders(urls)
    if folders and language_of_folder(folders[-1]):
        folders.pop()  # this is the sitemap of one language
    path = "".join(f"/{name}" for name in folders)
    # With no address to go by, the pages may be one section of a site, unless they have a home.
    home = re.compile(re.escape(origin + path) + r"(?:/|/index\.\w+)?")
    has_home = any(map(home.fullmatch, pages)) and len(pages) > 1
    return path if files or (has_home and is_alone) else ""
