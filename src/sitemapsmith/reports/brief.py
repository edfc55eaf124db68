"""The sentences that every form of a check's report shares, in the reader's language."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import PurePath

import polars as pl

from sitemapsmith.bulk.findings import FindingGroup
from sitemapsmith.bulk.issues import LINES_A_FILE
from sitemapsmith.bulk.messages import worded
from sitemapsmith.clean.origins import host_of
from sitemapsmith.model.rules import Severity
from sitemapsmith.reports.cells import legible_texts, legible_urls, mapped
from sitemapsmith.reports.words import Words
from sitemapsmith.rules.causes import Problem
from sitemapsmith.rules.findings import Report
from sitemapsmith.rules.patterns import shared_glob
from sitemapsmith.text.display import legible, legible_url, place, shorten
from sitemapsmith.xml.file_sources import is_web


class Brief:
    """A brief puts a report into words. One that `is_sent_on` names files by their site paths."""

    def __init__(self, report: Report, words: Words, is_sent_on: bool = False) -> None:
        self.report, self.words = report, words
        self._folder = report.folder if is_sent_on else None

    @property
    def site(self) -> str:
        site = self.report.site
        return host_of(legible_url(site)).rstrip("/") if site else self.file(self.report.target)

    @property
    def heading(self) -> str:
        return self.words("Sitemap check, {day}", day=date.today())

    @property
    def verdict(self) -> str:
        if not self.report.complete:
            return self.words("Incomplete")
        return self.words("Passed") if self.report.ok else self.words("Needs work")

    def headline(self, total: int | None = None) -> list[str]:
        """Say how many pages are affected, out of the `total` if that is known."""
        report, words = self.report, self.words
        errors, warnings, _ = report.affected_pages.values()
        said = [] if report.known is None else [words("Only new findings are shown.")]
        if files := _count_files(g for g in report.groups if g.severity == Severity.ERROR):
            said.append(words("Errors affect {count:sitemap file} as a whole.", count=files))
        if errors and total:
            said.append(words("Errors affect {count} of {total:page}.", count=errors, total=total))
        elif errors:
            said.append(words("Errors affect {count:page}.", count=errors))
        elif report.known and not files:
            said.append(words("No new errors were found."))
        elif not files:
            said.append(words("No errors were found."))
        if warnings and errors:
            said.append(words("Warnings affect {count:other page}.", count=warnings))
        elif warnings:
            said.append(words("Warnings affect {count:page}.", count=warnings))
        return said

    def first_step(self) -> str | None:
        first = next((p for p in self.report.problems if p.severity != Severity.ADVICE), None)
        if first is None:
            return None
        title = self.words(first.rule.title)
        return self.words("Fix first: {title} ({rule}).", title=title, rule=first.rule.name)

    def remarks(self) -> list[str]:
        report, words = self.report, self.words
        if not report.complete and not report.urls:
            return [words("Incomplete: the sitemap could not be read.")]
        said = [legible(words.of(remark)) for remark in report.remarks]
        if not report.complete:
            said.append(words("Incomplete: some of it could not be read."))
        return said

    def counts(self) -> list[str]:
        report, words = self.report, self.words
        if not report.complete and not report.urls:
            return []
        what = words("{urls:URL} in {files:file}", urls=report.urls, files=len(report.files))
        if report.pages is not None:
            what = words("{what} and {pages:page}", what=what, pages=report.pages)
        counts = {severity.name.lower(): report.count(severity) for severity in Severity}
        text = words(
            "Checked {what}: {error:error}, {warning:warning}, {advice} advice.",
            what=what,
            **counts,
        )
        if report.known is None:
            return [text]
        ages = {"new": sum(counts.values()), "known": report.known, "fixed": report.fixed or 0}
        if report.fixed is None:
            why = words("This check covered too little to tell what is fixed.")
            return [text, words("Against the baseline: {new} new, {known} known.", **ages), why]
        return [
            text,
            words("Against the baseline: {new} new, {known} known, {fixed} fixed.", **ages),
        ]

    def totals(self) -> list[str]:
        return [*self.remarks(), *self.counts()]

    def extent(self, problem: Problem) -> str:
        """Say how many pages have the problem, and how many more it affects."""
        words, own = self.words, problem.own.pages
        if not own:
            return words("It is found in {count:file}.", count=_count_files([problem.own]))
        said = words("It is found on {count:page}.", count=own)
        if problem.pages > own:
            more = problem.pages - own
            said = words(
                "It is found on {count:page}, and affects {more} more.", count=own, more=more
            )
        return said

    def pattern(self, problem: Problem) -> tuple[str, str] | None:
        """Return the words that lead up to the glob that the pages share, and that glob."""
        found = self.report.site and shared_glob(problem.own, self.report.site)
        if not found:
            return None
        if found.matches == found.total:
            return self.words("All of them match:"), legible_url(found.glob)
        return self.words("{count} of them match:", count=found.matches), legible_url(found.glob)

    def rows(self, group: FindingGroup, count: int | None = None) -> Iterator[pl.DataFrame]:
        """Yield findings with `message` and `file` for people, and with readable addresses."""
        for rows in group.slices(count, self.words.catalogue):
            yield rows.with_columns(
                message=legible_texts(self.without_folder(rows["message"])),
                file=mapped(rows["file"], self.file),
                readable_url=legible_urls(rows["url"]),
                readable_page=legible_urls(rows["page"]),
            )

    def named(self, group: FindingGroup) -> str:
        return f"{self.words(group.rule.title)} - {group.rule.name} ({len(group):,})"

    def examples(self, group: FindingGroup, count: int) -> Iterator[str]:
        for rows in self.rows(group, count):
            for file, line, url, message in rows["file", "line", "readable_url", "message"].rows():
                about = f"{shorten(url)}  " if url else ""
                yield f"{place(file, line)}  {about}{shorten(message, 240)}"

    def verdicts(self, pages: pl.DataFrame) -> pl.Series:
        return self.without_folder(worded(pages["verdict"], self.words.catalogue))

    def without_folder(self, messages: pl.Series) -> pl.Series:
        if not self._folder:
            return messages
        return messages.str.replace_all(f"(^| ){re.escape(self._folder + os.sep)}", "$1")

    def file(self, name: str) -> str:
        if self._folder and not is_web(name):
            path = PurePath(name)
            is_inside = path.is_relative_to(self._folder) and path != PurePath(self._folder)
            name = path.relative_to(self._folder).as_posix() if is_inside else "/"
        return legible(name)


def _count_files(groups: Iterable[FindingGroup]) -> int:
    """Count the files that have a fault which is no page's."""
    files = pl.col("place").filter(pl.col("page").is_null()) // LINES_A_FILE
    return len({file for group in groups for file in group.rows.unique(files)})
