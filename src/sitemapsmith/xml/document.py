"""This module reads one file, of any kind that can be a sitemap, into entries and issues.

`bytestream` gives the text in pieces. The first `START_CHARACTERS` say what the file is: a urlset,
an index, a feed, a list of URLs or none of those. XML is then cut into *runs* of whole entries, so
the file is never held whole, and damage costs only the entries that it touches.

lxml can read any run: `repair` parses it, and `elements` takes its entries and reports their
faults. That is slow, so a run whose entries are all *plain* takes a quick way. `plain` defines that
form, and reads it with a regular expression. Where Polars is worth loading, runs are held until
there are `MOST_FOR_COLUMNS` characters, and `plain_columns` reads them together. Each way passes
what it cannot read to the slower one.

Both quick ways are needed. Without columns, a large sitemap takes a fifth to two fifths longer.
Without the regular expression, one of many small files takes twice as long.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import IO

from lxml import etree

from sitemapsmith.bulk import memory
from sitemapsmith.model.batch import Batch, Document, Events
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.model.stamp import STAMP_BYTES, read_stamp
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.bytestream import READ_LIMIT, OnIssue, StopReadingError, decoded, inflated
from sitemapsmith.xml.elements import WRONG_NAMESPACE, EntryCollector, split_tag
from sitemapsmith.xml.plain import plain_entries
from sitemapsmith.xml.repair import HIDDEN, MALFORMED_XML, Fragments, parse

HTML_INSTEAD = Rule(
    "html-instead", Subject.FILE, Severity.ERROR, Action.LEFT_OUT,
    title="The sitemap's address shows a web page",
    reason="The address gives a web page, often an application's catch-all route or a login form.",
    remedy="Serve the XML file itself, ahead of any catch-all route.",
    bad="<!doctype html><html><body>Not found</body></html>",
)  # fmt: skip
NOT_A_SITEMAP = Rule(
    "not-a-sitemap", Subject.FILE, Severity.ERROR, Action.LEFT_OUT,
    title="A file is not a sitemap",
    reason="The file is no urlset, index, RSS or Atom feed, or list of URLs.",
    remedy="Check the address, or generate the sitemap again.",
    bad='{"error": "no route"}',
    good="https://www.example.com/a",
)  # fmt: skip

# This limits one entry, or one line of a text file.
MAX_RUN_CHARACTERS = 32 << 20
MAX_ENTRY_TAGS = 200_000  # each takes memory in the parser, and may be a fault to report
START_CHARACTERS = 1 << 16  # the root has to lie within so many
# Columns have a cost for each call, which fewer characters do not repay.
FEWEST_FOR_COLUMNS = 1 << 19
MOST_FOR_COLUMNS = 9 << 20

_ENTRY_NAMES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "feed": "entry"}
_COMMENT = r"<!--.*?(?:-->|\Z)"
_ROOT = re.compile(
    rf"""{_COMMENT}|<(?P<name>(?P<prefix>(?!xml)[A-Za-z][A-Za-z0-9_-]*:)?(?P<kind>{"|".join(_ENTRY_NAMES)}))"""
    r"""(?:\s(?:[^<>"']|"[^"<]*"|'[^'<]*')*+|/)?>""",
    re.DOTALL,
)
# Shops write feeds of <item> and <link> under a root of their own.
_OTHER_FEED = re.compile(
    r"(?s)<(?P<name>(?P<prefix>)[A-Za-z][\w-]*)(?:\s[^<>]*)?>(?=(?>.*?<item[\s>]).*?<link[\s>])"
)
_MISCELLANY = re.compile(rf"(?:\s|{_COMMENT}|<\?.*?\?>|<!DOCTYPE[^\[>]*>)*+", re.DOTALL)
_HTML = re.compile(r"<!doctype\s+html|<(?:html|head|body)[\s>]", re.IGNORECASE)
_CHANNEL = re.compile(r"</?channel(?:\s[^<>]*)?>")


def read_document(file: IO[bytes], document: Document, in_columns: bool = True) -> Events:
    """Yield a file's entries and issues, and fill in `document` on the way.

    `in_columns` says that it is worth loading Polars, if the file turns out to be large.
    """
    issues: list[Issue] = []
    try:
        texts = decoded(inflated(file, document, issues.append), document, issues.append)
        for entries in _entries(texts, document, issues.append, in_columns):
            yield from issues
            issues.clear()
            if entries:
                document.entries += entries.rows
                yield entries
    except StopReadingError as stop:
        issues.append(stop.issue._replace(file=document.name))
    yield from issues


def _entries(
    texts: Iterator[str], document: Document, report: OnIssue, in_columns: bool
) -> Iterator[Batch | None]:
    """Tell what kind of file this is from its start, and return the reader of that kind."""
    start = ""
    try:
        while len(start) < START_CHARACTERS:
            start += next(texts)
    except StopIteration:
        pass
    except StopReadingError as stop:
        if not start:
            raise
        texts = _raising(stop)  # what came before the damage is still read
    root = next((found for found in _ROOT.finditer(start) if found["name"]), None)
    prolog = start[: root.start()] if root else start
    if _HTML.search(re.sub(_COMMENT, "", prolog, flags=re.DOTALL)):
        raise StopReadingError(HTML_INSTEAD, Message("this is an HTML page, not a sitemap"))
    if "<!ENTITY" in prolog:
        raise StopReadingError(
            READ_LIMIT, Message("declares XML entities, which are never resolved")
        )
    if not root and (first := _MISCELLANY.match(start)):
        root, prolog = _OTHER_FEED.match(start, first.end()), first[0]
    if root:
        document.kind = root.groupdict().get("kind", "rss")
        if "kind" not in root.groupdict():
            message = Message("a list of items, but no RSS feed, so search engines do not read it")
            report(Issue(NOT_A_SITEMAP.mended, message, document.name))
        _check_prolog(prolog, document, report)
        return _xml_entries(root, chain([start[root.end() :]], texts), document, report, in_columns)
    if re.match(r"(?i)(?:\s|#.*\n)*+(?:https?://|/|www\.)", start):
        document.kind = "text"
        return _text_entries(chain([start], texts), document)
    what = (
        Message("it starts with {start}", start=repr(start.strip()[:60]))
        if start.strip()
        else Message("the file is empty")
    )
    raise StopReadingError(
        NOT_A_SITEMAP, Message("no urlset, index, feed or list of URLs: {what}", what=what)
    )


def _raising(stop: StopReadingError) -> Iterator[str]:
    yield ""
    raise stop


def _check_prolog(prolog: str, document: Document, report: OnIssue) -> None:
    if declaration := re.search(r"<\?xml\s", prolog[1:]):
        line = 1 + prolog.count("\n", 0, declaration.start() + 1)
        what = (
            Message("text") if prolog[: declaration.start() + 1].strip() else Message("white space")
        )
        report(
            Issue(
                MALFORMED_XML,
                Message("{what} before the XML declaration", what=what),
                document.name,
                line,
            )
        )
    elif not _MISCELLANY.fullmatch(prolog):
        report(Issue(MALFORMED_XML, Message("text before the root element"), document.name, 1))
    document.stamp = read_stamp(prolog[:STAMP_BYTES].encode())


def _text_entries(texts: Iterator[str], document: Document) -> Iterator[Batch]:
    line, rest = 1, ""
    for text in chain(texts, ["\n"]):
        *rows, rest = (rest + text).split("\n") if "\n" in text else [rest + text]
        _refuse_long_run(rest, line)
        found = [(number, row.strip()) for number, row in enumerate(rows, line) if row.strip()]
        line += len(rows)
        if found:
            lines, locs = zip(*found, strict=True)
            yield Batch(document.name, {"loc": locs, "line": lines}, documents=[document])


def _xml_entries(
    root: re.Match[str], texts: Iterator[str], document: Document, report: OnIssue, in_columns: bool
) -> Iterator[Batch | None]:
    """Cut the text after the root's start tag into runs, read them, and check how it ends.

    None is yielded for a run with no entries, so that the caller can pass on its issues.
    """
    line = 1 + root.string.count("\n", 0, root.end())
    is_empty_tag = root[0].endswith("/>")
    closing = f"</{root['name']}>"
    opening, namespaces = _start_tag(root, closing, document, report, line)
    entry = _ENTRY_NAMES[document.kind]
    fragments = Fragments(opening, closing, (root["prefix"] or "") + entry, document.name, report)
    document.extensions = frozenset(p for p, n in EXTENSION_NS.items() if n in namespaces.values())
    collector = EntryCollector(document, entry, report)
    runs = _Runs(document, fragments, collector, namespaces, line=line, in_columns=in_columns)

    entry_end, rest, tags = f"</{fragments.entry_name}>", "", 0
    try:
        for text in texts:
            rest += text
            has_entry_end = rest.rfind(entry_end, -len(text) - len(entry_end)) >= 0
            if has_entry_end and (end := _last_entry_end(rest, entry_end)):
                run, rest = rest[:end], rest[end:]
                yield from runs.add(run, last_line=document.last_line - rest.count("\n"))
            _refuse_long_run(rest, runs.line)
            # Only the text that is new is counted, or a long entry would take time by its square.
            tags = rest.count("<") if len(rest) <= len(text) else tags + text.count("<")
            if tags > MAX_ENTRY_TAGS:
                message = Message(
                    "over {limit} tags without the end of an entry", limit=MAX_ENTRY_TAGS
                )
                raise StopReadingError(READ_LIMIT, message, runs.line)
    except StopReadingError:
        yield from runs.flush()  # what came before the damage is still read
        raise
    yield from runs.flush()

    ends = list(re.finditer(rf"</{re.escape(root['name'])}\s*>", rest))
    if not ends and not is_empty_tag:
        last_line = runs.line + rest.count("\n")
        yield runs.read_last(rest[: _last_entry_end(rest, entry_end)])
        raise StopReadingError(
            MALFORMED_XML,
            Message("the file is cut off before {closing}", closing=closing),
            last_line,
        )
    inside, after = (rest[: ends[-1].start()], rest[ends[-1].end() :]) if ends else ("", rest)
    yield runs.read_last(inside)
    if not _MISCELLANY.fullmatch(after):
        rule = MALFORMED_XML.unread if "loc>" in after else MALFORMED_XML
        report(
            Issue(rule, Message("text after {closing}", closing=closing), document.name, runs.line)
        )


def _start_tag(
    root: re.Match[str], closing: str, document: Document, report: OnIssue, line: int
) -> tuple[str, dict[str, str]]:
    """Return the root's start tag, well-formed and on one line, and its namespaces by prefix."""
    opening = root[0].replace("\n", " ").removesuffix(">").removesuffix("/") + ">"
    try:
        element = parse(opening + closing)
    except etree.XMLSyntaxError:
        report(
            Issue(MALFORMED_XML, Message("the root's start tag is malformed"), document.name, line)
        )
        declared = f' xmlns:{root["prefix"][:-1]}="{SITEMAP_NS}"' if root["prefix"] else ""
        opening = f'<{root["name"]} xmlns="{SITEMAP_NS}"{declared}>'
        element = parse(opening + closing)
    is_feed = document.kind in ("rss", "feed")
    namespace = split_tag(element.tag)[0]
    if namespace != SITEMAP_NS and not is_feed:
        message = Message(
            "the namespace is {namespace}; it has to be {sitemap_ns}",
            namespace=namespace or Message("missing"),
            sitemap_ns=SITEMAP_NS,
        )
        report(Issue(WRONG_NAMESPACE, message, document.name, line))
    return opening, {prefix or "": name for prefix, name in element.nsmap.items()}


def _last_entry_end(text: str, entry_end: str) -> int:
    """Return where the last whole entry ends, outside any comment or CDATA section, or else 0."""
    end = start = 0
    last = text.rfind(entry_end)
    if "!" in text and ("<!--" in text or text.rfind("<![", 0, last) > text.rfind("]]>", 0, last)):
        for hidden in re.finditer(HIDDEN, text, re.DOTALL):
            end = max(end, text.rfind(entry_end, start, hidden.start()) + 1)
            start = hidden.end()
    end = max(end, text.rfind(entry_end, start) + 1)
    return end - 1 + len(entry_end) if end else 0


def _refuse_long_run(text: str, line: int) -> None:
    if len(text) > MAX_RUN_CHARACTERS:
        message = Message(
            "over {limit} MiB without the end of an entry", limit=MAX_RUN_CHARACTERS >> 20
        )
        raise StopReadingError(READ_LIMIT, message, line)


class _Runs:
    """This reads one file's runs in order, each in the quickest way that is sure to be right.

    `line` is the line that the runs so far have reached.
    """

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
            entries = self._read(run, lines)
            yield replace(entries, characters=len(run)) if entries else None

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
