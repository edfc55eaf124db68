"""Runs of whole entries, each read in the quickest way that is sure to be right."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sitemapsmith.bulk import memory
from sitemapsmith.model.batch import Batch, Document
from sitemapsmith.xml.elements import EntryCollector
from sitemapsmith.xml.plain import plain_entries
from sitemapsmith.xml.repair import Fragments

# Columns have a cost for each call, which fewer characters do not repay.
FEWEST_FOR_COLUMNS = 1 << 19
MOST_FOR_COLUMNS = 9 << 20

_CHANNEL = re.compile(r"</?channel(?:\s[^<>]*)?>")


class Runs:
    """Of one file, in order. `line` is the one that the runs so far have reached."""

    def __init__(
        self,
        document: Document,
        fragments: Fragments,
        collector: EntryCollector,
        namespaces: Mapping[str, str],
        line: int,
        in_columns: bool,
    ) -> None:
        self._document, self._fragments, self._collector = document, fragments, collector
        self._namespaces, self.line = namespaces, line
        self._may_be_plain = fragments.entry_name == "url"
        self._in_columns = in_columns and self._may_be_plain
        self._held: list[tuple[str, range]] = []
        self._held_characters, self._fewest = 0, FEWEST_FOR_COLUMNS

    def add(self, run: str, last_line: int) -> Iterator[Batch | None]:
        self._held.append((run, self._lines_to(last_line)))
        self._held_characters += len(run)
        if not self._in_columns or self._held_characters >= memory.scaled(MOST_FOR_COLUMNS):
            yield from self.flush()

    def flush(self) -> Iterator[Batch | None]:
        held, size = self._held, self._held_characters
        self._held, self._held_characters = [], 0
        if self._in_columns and held and size >= self._fewest:
            from sitemapsmith.xml.plain_columns import plain_columns

            lines = range(held[0][1].start, held[-1][1].stop)
            texts = [run for run, _ in held]
            if entries := plain_columns(texts, lines, self._document, self._namespaces):
                self._fewest = 0  # batches of one kind are joined sooner
                yield replace(entries, characters=size)
                return
        for run, lines in held:
            yield (entries := self._read(run, lines)) and replace(entries, characters=len(run))

    def read_last(self, run: str) -> Batch | None:
        return self._read(run, self._lines_to(self.line + run.count("\n")))

    def _lines_to(self, last_line: int) -> range:
        lines, self.line = range(self.line, last_line), last_line
        self._document.entry_lines += len(lines)
        return lines

    def _read(self, run: str, lines: range) -> Batch | None:
        document = self._document
        if self._may_be_plain and (batch := plain_entries(run, lines, document, self._namespaces)):
            return batch
        if document.kind in ("rss", "feed"):
            # Its items lie in a channel, whose start and end may be in different runs.
            run = _CHANNEL.sub(lambda tag: "\n" * tag[0].count("\n"), run)
        for parsed, first_line in self._fragments.roots(run, lines.start):
            self._collector.add(parsed, first_line)
        return self._collector.take()
