"""`match` and `tags` both check their lists of pairs against a folder in this way."""

from collections.abc import Callable, Iterable, Iterator

from sitemapsmith.bulk.cells import text_series
from sitemapsmith.clean.site import Site
from sitemapsmith.model.batch import Batch
from sitemapsmith.model.failures import Failure
from sitemapsmith.model.records import Observation
from sitemapsmith.text.messages import Message


def own_urls(batches: Iterable[Batch], site: Site) -> Iterator[str]:
    """Yield the clean URLs of the site that lists name, as rows or as alternates."""
    for batch in batches:
        if batch.rows and not batch.skipped and "seen" not in batch.columns:
            hrefs = (href for links in batch.link_sets for _, href in links or ())
            texts = filter(None, {*text_series(batch.locs), *hrefs})
            yield from filter(None, map(site.own_url, texts))


def missing_files(name: str, urls: Iterable[str], is_missing: Callable[[str], bool]) -> Batch:
    """A sheet may be older than the folder. A link to a page that has no file would be a 404."""
    missing = sorted(filter(is_missing, set(urls)))
    seen = [Observation(broken=Failure(Message("no such file in {name}", name=name)))] * len(
        missing
    )
    return Batch(name, {"loc": missing, "seen": seen} if missing else {}, is_counted=False)
