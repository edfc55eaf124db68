"""What only a folder on disk shows: stray sitemaps, and children that lie in the wrong place."""

import polars as pl

from sitemapsmith.bulk.cells import rows_where
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Document, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Severity
from sitemapsmith.pages.addresses import stem_and_ending
from sitemapsmith.rules.sitemap import UNNAMED_SITEMAP
from sitemapsmith.text.display import shown_name
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.disk import Disk
from sitemapsmith.xml.file_sources import path_names
from sitemapsmith.xml.strays import foreign_sitemaps, read_strays
from sitemapsmith.xml.walk import MISSING_CHILD, Walk, is_pages


def stray_events(disk: Disk, site: Site, read: list[Document]) -> Events:
    """Yield an issue for each sitemap that nothing names, and the entries that only it has.

    `read` has to hold the files of the folder's own sitemap once the first event is asked for.
    """
    done = {file.name for file in read}
    paths = [path for path in foreign_sitemaps(disk.folder) if shown_name(str(path)) not in done]
    if not paths:
        return

    def page_of(loc: str) -> tuple[str, str]:
        url = site.cleaner.clean(loc)[0]
        return stem_and_ending(url)[0], url.partition("?")[2]

    listed = {page_of(loc) for event in Walk(disk) if is_pages(event) for loc in event.locs}
    for stray in read_strays(disk.folder, paths, site, done):
        count = 0
        for batch in stray.batches:
            pages = list(map(page_of, batch.locs))
            is_new = pl.Series([page not in listed for page in pages])
            listed.update(pages)
            if is_new.any():
                count += int(is_new.sum())
                yield rows_where(batch, is_new)
        rule, more = UNNAMED_SITEMAP, Message("it alone lists {urls:URL}", urls=count)
        if not count:
            rule, more = rule.with_severity(Severity.ADVICE), Message("it lists no URL of its own")
        yield Issue(
            rule, Message("nothing names this sitemap, and {more}", more=more), stray.files[0]
        )


def misplaced_child(disk: Disk | None, site: Site, child: Document) -> Issue | None:
    """Return an issue if the folder has the child at only the end of its address's path."""
    if not (disk and disk.is_whole_site and child.depth and child.address) or disk.hosts:
        return None
    top, path = path_names(str(disk.folder)), path_names(child.name.removeprefix(str(disk.folder)))
    named = path_names(site.cleaner.clean(child.address)[0].removeprefix(site.base_url))
    # The folder that is checked may itself be the /sitemaps/ of the address.
    if (top + path)[-len(named) :] == named:
        return None
    return Issue(
        MISSING_CHILD,
        Message("the folder has it at /{path}, which is another address", path="/".join(path)),
    )
