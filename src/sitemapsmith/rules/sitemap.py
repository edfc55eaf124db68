"""The rules about a sitemap's files and their place. A build follows these by itself."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import polars as pl

from sitemapsmith.bulk.columns import clean_urls
from sitemapsmith.clean import dates, urls
from sitemapsmith.clean.site import Site
from sitemapsmith.model import examples as ex
from sitemapsmith.model.batch import Batch, Document, Event, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import ENTRY_POINT, MAX_NEWS
from sitemapsmith.model.options import LayoutOptions
from sitemapsmith.model.rules import Rule, Severity, Subject
from sitemapsmith.policy.robots import Robots
from sitemapsmith.text.messages import Message

EMPTY_SITEMAP = Rule(
    "empty-sitemap", Subject.FILE, Severity.ERROR, None,
    title="A sitemap file lists nothing",
    reason="A urlset or an index needs at least one entry. Only a news sitemap may be empty.",
    remedy="List some pages, or remove the file from its index.",
    bad='<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"/>',
)  # fmt: skip
TOO_MANY_URLS = Rule(
    "too-many-urls", Subject.FILE, Severity.ERROR, None,
    title="A sitemap file lists too many pages",
    reason="A file may hold 50,000 URLs; Naver asks for fewer than that.",
    remedy="Split it into several files, and name them in a sitemap index.",
    tip="Building from this sitemap does so.",
    bad=ex.lines("[options]", "--max-urls 1", "[sitemap.xml]", ex.entry("/a"), ex.entry("/b")),
    good=ex.lines("[options]", "--max-urls 1", ex.index("/a.xml"), "[a.xml]", ex.entry("/a")),
)  # fmt: skip
TOO_LARGE = Rule(
    "too-large", Subject.FILE, Severity.ERROR, None,
    title="A sitemap file is too large",
    reason="A file may be 52,428,800 bytes uncompressed; Naver asks for under 10 MB.",
    remedy="Split it under an index. Compressing does not help.",
    bad=ex.lines("[options]", "--max-bytes 5000", "[sitemap.xml]", ex.times(200, ex.entry("/{n}"))),
    good=ex.lines("[options]", "--max-bytes 5000", "[sitemap.xml]", ex.entry("/a")),
)  # fmt: skip
TOO_MANY_NEWS = Rule(
    "too-many-news", Subject.VALUES, Severity.ERROR, None,
    title="A sitemap file lists too many news articles",
    reason="A file may hold 1,000 news articles.",
    remedy="Split it into several files, and name them in a sitemap index.",
    tip="Building from this sitemap does so.",
    bad=ex.times(1001, f"<url><loc>{ex.SITE}/{{n}}</loc>{ex.news()}</url>"),
    good=ex.entry("/a", ex.news()),
)  # fmt: skip
NOT_AT_ROOT = Rule(
    "not-at-root", Subject.FILE, Severity.WARNING, None,
    title="The sitemap is not at the top of the site",
    reason="A sitemap covers only its own folder, unless it is submitted in Search Console.",
    remedy="Serve it as sitemap.xml in the site's root folder.",
    bad=ex.lines("[robots.txt]", f"Sitemap: {ex.SITE}/maps/a.xml", "[maps/a.xml]", ex.entry("/a")),
)  # fmt: skip
NOT_IN_ROBOTS = Rule(
    "not-in-robots", Subject.FILE, Severity.ADVICE, None,
    title="robots.txt does not mention the sitemap",
    reason="The Sitemap line is how search engines find a sitemap that nobody submitted.",
    remedy="Add a Sitemap line with the sitemap's address to robots.txt.",
    tip="build --robots adds the line.",
    bad=ex.lines(ex.robots("Allow: /"), "[sitemap.xml]", ex.entry("/a")),
    good=ex.lines(ex.robots(f"Sitemap: {ex.SITE}/sitemap.xml"), "[sitemap.xml]", ex.entry("/a")),
)  # fmt: skip
UNNAMED_SITEMAP = Rule(
    "unnamed-sitemap", Subject.FILE, Severity.WARNING, None,
    title="The site has a forgotten sitemap file",
    reason="The folder holds another sitemap, which neither the index nor robots.txt names. Pages "
    "that only it lists are not submitted, and a search engine that knows it goes on reading it.",
    remedy="Delete the file. Only if it alone lists pages that should be found, first add them to "
    "the main sitemap, or keep the file and name it in robots.txt.",
    tip="A build from the folder lists every page that should be found, but leaves this file.",
    bad=ex.lines("[dist/sitemap.xml]", ex.entry("/a"), "[dist/ko/sitemap.xml]", ex.entry("/ko/a")),
    good=ex.lines("[dist/sitemap.xml]", ex.entry("/a"), ex.entry("/ko/a")),
)  # fmt: skip
SITEMAP_BLOCKED = Rule(
    "sitemap-blocked", Subject.FILE, Severity.ERROR, None,
    title="robots.txt hides the sitemap from search engines",
    reason="robots.txt keeps search engines from fetching the sitemap itself.",
    remedy="Allow the sitemap's path in robots.txt, and make robots.txt answer 200 or 404.",
    bad=ex.lines(ex.robots("Disallow: /*.xml$"), "[sitemap.xml]", ex.entry("/a")),
    good=ex.lines(ex.robots("Disallow: /cart"), "[sitemap.xml]", ex.entry("/a")),
)  # fmt: skip
CHILD_OUT_OF_SCOPE = Rule(
    "child-out-of-scope", Subject.INDEX, Severity.WARNING, None,
    title="The index names files outside its own folder",
    reason="An index covers files on its own host, in its folder or below, unless the site's "
    "robots.txt names the index, or both places are verified with the search engine.",
    remedy="Serve the file beside the index, and spell its host as the index's. If it is meant to "
    "be on another host, name the index in robots.txt.",
    bad=ex.lines(ex.index("https://example.com/a.xml"), "[a.xml]", ex.entry("/a")),
    good=ex.SOUND_INDEX,
)  # fmt: skip
TOO_MANY_CHILDREN = Rule(
    "too-many-children", Subject.INDEX, Severity.ERROR, None,
    title="The index names too many files",
    reason="An index may name 50,000 files.",
    remedy="Use several indexes side by side, and name each in robots.txt.",
    bad=ex.SOUND_INDEX.replace("<sitemap>", ex.times(50_001, "<sitemap>")),
    good=ex.SOUND_INDEX,
)  # fmt: skip


class FileCheck:
    """The rules about each file, applied to a sitemap's events as they pass."""

    def __init__(
        self,
        site: Site,
        layout: LayoutOptions,
        robots: Callable[[], Robots | None],
        misplaced: Callable[[Document], Issue | None],
    ) -> None:
        """`misplaced` says so if a child was found in a folder, but not at its address."""
        self._misplaced = misplaced
        self._missing: set[str | None] = set()  # the addresses of those that were reported
        self._named_at: dict[str | None, tuple[str, int]] = {}  # by a child's address
        self._robots = cache(robots)
        self._vouched: set[str] = set()  # the addresses of children that may lie elsewhere
        self.files: list[Document] = []
        self._site, self._layout = site, layout
        self._articles: Counter[str] = Counter()  # by file

    def watch(self, events: Iterable[Event]) -> Events:
        """Yield the events, and among them the issues that they show."""
        for event in events:
            yield event
            if isinstance(event, Document):
                self.files.append(event)
                yield from (issue.at(event.name) for issue in self._file_issues(event))
            elif isinstance(event, Batch):
                is_index = event.documents[0].is_index
                yield from self._child_issues(event) if is_index else self._entry_issues(event)

    def robots_issues(self, robots: Robots, engine: str) -> Iterator[Issue]:
        tops = [file for file in self.files if not file.depth and file.kind]
        if robots.failure:
            message = Message(
                "robots.txt cannot be had ({failure}), which blocks every URL",
                failure=robots.failure,
            )
            yield from (Issue(SITEMAP_BLOCKED.unread, message, file.name) for file in tops)
            return
        for file in self.files:
            address = self._address(file)
            if address.startswith(self._site.base_url) and not robots.allows(address, engine):
                yield Issue(
                    SITEMAP_BLOCKED, Message("robots.txt disallows it"), file.name, None, address
                )
        if tops and not any(map(self._is_in_robots, tops)):
            message = Message(
                "robots.txt has no line Sitemap: {address}", address=self._address(tops[0])
            )
            yield Issue(NOT_IN_ROBOTS, message, tops[0].name)

    def _is_in_robots(self, file: Document) -> bool:
        lines = robots.sitemaps if (robots := self._robots()) else ()
        named = {self._site.cleaner.clean(line)[0].rpartition("/")[2] for line in lines}
        return self._address(file).rpartition("/")[2] in named

    def _may_lie_elsewhere(self, index: Document, flags: int) -> bool:
        """robots.txt vouches for an index's children, but not for a slip in the site's own name."""
        is_meant = bool(index.stamp and index.stamp.has_files_url)
        is_other_host = flags & urls.OTHER_HOST
        return bool(is_meant or is_other_host) and self._is_in_robots(index)

    def _address(self, file: Document) -> str:
        return self._site.cleaner.clean(file.address or f"./{_last_name(file)}")[0]

    def _folder(self, file: Document, hidden_by: int = urls.UNUSABLE | urls.OTHER_HOST) -> str:
        """Return the folder that the file is served from, if that is known and on the site."""
        url, flags = self._site.cleaner.clean(file.address or "")
        return "" if flags & hidden_by else url[: url.partition("?")[0].rindex("/") + 1]

    def _child_issues(self, batch: Batch) -> Iterator[Issue]:
        off_site, now = urls.ELSEWHERE | urls.ALIAS, dates.latest_plausible()
        # The site's robots.txt may name an index that lies elsewhere, children and all.
        folder = self._folder(batch.documents[0], hidden_by=urls.UNUSABLE)
        is_away = folder and not self._folder(batch.documents[0])
        lastmods, stamp = batch.values("lastmod"), batch.documents[0].stamp
        for loc, line, lastmod in zip(batch.locs, batch.lines, lastmods, strict=True):
            url, flags = self._site.cleaner.clean(loc)
            if not (stamp and stamp.has_files_url):  # then it is known to be served elsewhere
                self._named_at[loc] = batch.file, line
            found = [
                Issue(issue.rule, Message("child: {message}", message=issue.message))
                for flag, issue in urls.ISSUES.items()
                if flag & flags & ~(off_site | urls.SLASH)
            ]
            is_at_root = folder in self._site.roots
            is_inside = is_at_root or url.startswith(folder) or flags & urls.UNUSABLE
            if not is_away and self._may_lie_elsewhere(batch.documents[0], flags):
                self._vouched.add(loc)
            elif not (url.startswith(folder) if is_away else is_inside and not flags & off_site):
                found.append(
                    Issue(CHILD_OUT_OF_SCOPE, Message("not in the index's folder or below"))
                )
            if isinstance(lastmod, str):
                value = next(iter(dates.readings(lastmod).values()), None)
                if issue := dates.clean_lastmod(lastmod, value, None, now)[1]:
                    found.append(issue._replace(value=lastmod))
            yield from (issue.at(batch.file, line, loc) for issue in found)

    def _entry_issues(self, batch: Batch) -> Iterator[Issue]:
        if "news" in batch.columns:
            self._articles[batch.file] += sum(map(bool, batch.values("news")))
        child = batch.documents[0]
        folder = self._folder(child)
        if not folder or folder in self._site.roots or child.address in self._vouched:
            return
        rows = clean_urls(pl.Series(batch.locs), self._site.cleaner)
        is_own = rows["flags"] & (urls.ELSEWHERE | urls.UNUSABLE) == 0
        outside = (is_own & ~rows["url"].str.starts_with(folder)).arg_true()
        # A folder may be served below the root, so a path counts as wrong only along with this.
        named_at = self._named_at.get(child.address)
        if len(outside) and named_at and (misplaced := self._misplaced(child)):
            if child.address not in self._missing:
                self._missing.add(child.address)
                yield misplaced.at(*named_at, child.address)
            return
        for row in outside:
            issue = urls.ISSUES[urls.OUT_OF_SCOPE]
            yield issue.at(batch.file, batch.lines[row], batch.locs[row])

    def _file_issues(self, file: Document) -> Iterator[Issue]:
        limits = self._layout.index_limits if file.is_index else self._layout.limits
        if file.kind and file.is_whole and not file.entries and not _is_for_news(file):
            yield Issue(EMPTY_SITEMAP, Message("no entries"))
        if file.entries > limits.urls:
            rule = TOO_MANY_CHILDREN if file.is_index else TOO_MANY_URLS
            yield Issue(
                rule,
                Message(
                    "{entries} entries; the limit is {limit}",
                    entries=file.entries,
                    limit=limits.urls,
                ),
            )
        if file.bytes > limits.bytes:
            yield Issue(
                TOO_LARGE,
                Message("{size} bytes; the limit is {limit}", size=file.bytes, limit=limits.bytes),
            )
        if (articles := self._articles.pop(file.name, 0)) > MAX_NEWS:
            yield Issue(TOO_MANY_NEWS, Message("{articles} articles", articles=articles))
        folder, base_url = self._folder(file), self._site.base_url
        if file.kind and not file.depth and not base_url.startswith(folder):
            yield Issue(
                NOT_AT_ROOT,
                Message(
                    "served from {folder}, not as {base_url}{entry_point}",
                    folder=folder,
                    base_url=base_url,
                    entry_point=ENTRY_POINT,
                ),
            )


def _last_name(file: Document) -> str:
    return file.name.replace("\\", "/").rpartition("/")[2]


def _is_for_news(file: Document) -> bool:
    """Such a file is empty after two days with no article, which Google accepts."""
    is_named_so = "news" in _last_name(file).lower()
    # Some generators declare every extension in every file.
    return "news" in file.extensions and (is_named_so or file.extensions <= {"news", "image"})
