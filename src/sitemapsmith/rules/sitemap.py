"""Checking a whole sitemap: the File and Index rules, and what spans files."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from sitemapsmith.clean import urls
from sitemapsmith.clean.site import Site
from sitemapsmith.model.issues import Fault
from sitemapsmith.model.limits import ENTRY_POINT, MAX_NEWS
from sitemapsmith.model.options import CheckOptions
from sitemapsmith.policy.robots import Robots
from sitemapsmith.rules.entries import check_extensions, check_urls, check_values, with_clean_urls
from sitemapsmith.rules.findings import FindingLog
from sitemapsmith.sources.sitemap import by_document, entries_frame, gathered
from sitemapsmith.xml.events import Document, Entries, Event, Links

# Takes some listed pages (file, line, url, clean, flags, id) and the links of each, if any has.
PageSink = Callable[[pl.DataFrame, Sequence[Links] | None], None]
_MANY_DATES = 10


class SitemapCheck:
    def __init__(self, site: Site, options: CheckOptions, log: FindingLog, sink: PageSink) -> None:
        self.files: list[Document] = []
        self._site, self._options, self._log, self._sink = site, options, log, sink
        self._listed: list[pl.DataFrame] = []
        self._lastmods: set[str] = set()  # two are enough to know that they differ
        self._dated = 0
        self._news: Counter[str] = Counter()  # by file

    def read(self, events: Iterable[Event]) -> None:
        for event in gathered(events):
            if isinstance(event, Fault):
                self._log.add(event)
            elif isinstance(event, Document):
                self._check_file(event)
            elif isinstance(event, Entries):
                self._check_children(event)
            else:
                self._check_pages(event)
        self._check_duplicates()
        for file, articles in self._news.items():
            if articles > MAX_NEWS:
                self._log.add(Fault("too-many-news", f"{articles:,} articles", file))
        if len(self._lastmods) == 1 and self._dated >= _MANY_DATES:
            message = f"all {self._dated:,} dates are {self._lastmods.pop()[:60]}"
            self._log.add(Fault("identical-lastmod", message, self.files[0].name))

    def check_robots(self, robots: Robots) -> None:
        tops = [file for file in self.files if not file.depth and file.kind]
        for file in self.files:
            address = self._address(file)
            if robots.failure and file in tops:
                message = f"robots.txt cannot be had ({robots.failure}), which blocks every URL"
                self._log.add(Fault("sitemap-blocked", message, file.name, unread=True))
            elif address.startswith(self._site.base_url) and not robots.allows(
                address, self._options.pages.engine
            ):
                self._log.add(
                    Fault("sitemap-blocked", "robots.txt disallows it", file.name, None, address)
                )
        named = {self._site.cleaner.clean(line)[0].rpartition("/")[2] for line in robots.sitemaps}
        if (
            tops
            and not robots.failure
            and not any(self._address(f).rpartition("/")[2] in named for f in tops)
        ):
            message = f"robots.txt has no line Sitemap: {self._address(tops[0])}"
            self._log.add(Fault("not-in-robots", message, tops[0].name))

    def _address(self, file: Document) -> str:
        name = file.name.replace("\\", "/").rpartition("/")[2]
        return self._site.cleaner.clean(file.address or f"./{name}")[0]

    def _folder(self, file: Document) -> str | None:
        """The folder that the file is served from, if that is known and on the site."""
        url, flags = self._site.cleaner.clean(file.address or "")
        if flags & (urls.UNUSABLE | urls.OTHER_HOST):
            return None
        return url[: url.partition("?")[0].rindex("/") + 1]

    def _rows(self, runs: list[Entries]) -> pl.DataFrame:
        rows = with_clean_urls(entries_frame(runs).rename({"loc": "url"}), self._site)
        check_values(rows, self._log)
        return rows

    def _outside(self, rows: pl.DataFrame, runs: list[Entries], spared: int) -> pl.DataFrame:
        folder = pl.lit(by_document(runs, self._folder).replace(self._site.roots, None))
        return rows.filter(pl.col("flags") & spared == 0, ~pl.col("clean").str.starts_with(folder))

    def _check_children(self, entries: Entries) -> None:
        rows, strays = self._rows([entries]), urls.ELSEWHERE | urls.ALIAS
        check_urls(rows, self._log, "child: ", spared=strays | urls.SLASH)
        outside = self._outside(rows, [entries], strays | urls.UNUSABLE)
        elsewhere = pl.concat([rows.filter(pl.col("flags") & strays != 0), outside])
        address = entries.document.address
        if address and self._site.cleaner.clean(address)[1] & urls.OTHER_HOST:
            # The site's robots.txt may name an index that lies elsewhere, children and all.
            folder = address[: address.partition("?")[0].rindex("/") + 1]
            elsewhere = elsewhere.filter(~pl.col("clean").str.starts_with(folder))
        self._log.add_rows("child-out-of-scope", elsewhere, "not in the index's folder or below")

    def _check_pages(self, runs: list[Entries]) -> None:
        rows = self._rows(runs)
        check_urls(rows, self._log)
        outside = self._outside(rows, runs, urls.ELSEWHERE | urls.UNUSABLE)
        self._log.add_rows("out-of-scope", outside, urls.REMARKS[urls.OUT_OF_SCOPE].message)
        self._listed.append(rows.select("file", "line", "url", "id"))
        self._dated += rows["lastmod"].count()
        if len(self._lastmods) < 2:
            self._lastmods.update(rows["lastmod"].drop_nulls().unique().head(2))
        link_sets = None
        if any(run.find_extensions for run in runs):
            extensions = [found for run in runs for found in run.extensions]
            check_extensions(rows, extensions, self._site, self._log)
            for run in runs:
                self._news[run.document.name] += sum(bool(found.news) for found in run.extensions)
            link_sets = [found.links for found in extensions]
        self._sink(rows, link_sets)

    def _check_file(self, file: Document) -> None:
        self.files.append(file)
        limits = self._options.layout.index_limits if file.is_index else self._options.layout.limits
        count_rule = "too-many-children" if file.is_index else "too-many-urls"
        folder = self._folder(file)
        faults = {
            "empty-sitemap": (
                file.kind and file.is_whole and not file.entries and not _is_for_news(file),
                "no entries",
            ),
            count_rule: (
                file.entries > limits.urls,
                f"{file.entries:,} entries; the limit is {limits.urls:,}",
            ),
            "too-large": (
                file.bytes > limits.bytes,
                f"{file.bytes:,} bytes; the limit is {limits.bytes:,}",
            ),
            "not-at-root": (
                file.kind
                and not file.depth
                and folder
                and not self._site.base_url.startswith(folder),
                f"served from {folder}, not as {self._site.base_url}{ENTRY_POINT}",
            ),
        }
        for rule, (is_broken, message) in faults.items():
            if is_broken:
                self._log.add(Fault(rule, message, file.name))

    def _check_duplicates(self) -> None:
        listed = pl.concat(self._listed) if self._listed else None
        if listed is None or listed["id"].n_unique() == listed.height:
            return
        shared = listed.filter(pl.col("id").is_duplicated())
        first = shared.filter(pl.col("id").is_first_distinct()).select(
            "id", at=pl.format("{}:{}", "file", "line")
        )
        later = shared.filter(~pl.col("id").is_first_distinct()).join(
            first, "id", maintain_order="left"
        )
        self._log.add_rows("duplicate-url", later, "listed already at " + pl.col("at"))


def _is_for_news(file: Document) -> bool:
    """Such a file is empty after two days with no article, which Google accepts."""
    is_named_so = "news" in file.name.replace("\\", "/").rpartition("/")[2].lower()
    # Some generators declare every extension in every file.
    return "news" in file.extensions and (is_named_so or file.extensions <= {"news", "image"})
