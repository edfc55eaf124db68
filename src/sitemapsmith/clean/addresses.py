"""This module says where a site's sitemap files are put, and where they are served."""

from typing import NamedTuple

from sitemapsmith.clean.origins import folder_name
from sitemapsmith.clean.site import Site, folder_url


class Root(NamedTuple):
    """A host of the site, or the folder that a whole site lies in. Each has a sitemap."""

    url: str  # what its entry point's address starts with
    folder: str  # under the output; it is empty or ends in a slash
    files_url: str  # what its children's addresses start with


def roots_of(site: Site, files_url: str | None = None) -> list[Root]:
    top = None if files_url is None else folder_url(files_url, "--files-url")
    folders = (f"{folder_name(url)}/" if len(site.roots) > 1 else "" for url in site.roots)
    return [
        Root(url, folder, top + folder if top else url)
        for url, folder in zip(site.roots, folders, strict=True)
    ]
