"""One file, of any kind that can be a sitemap, to its entries and faults."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from lxml import etree

from sitemapsmith.model.issues import Fault
from sitemapsmith.model.limits import EXTENSION_NS, SITEMAP_NS
from sitemapsmith.model.stamp import read_stamp
from sitemapsmith.xml.bytestream import decoded, inflated
from sitemapsmith.xml.elements import EntryCollector, split_tag
from sitemapsmith.xml.events import Document, Entries, Events, StopReadingError
from sitemapsmith.xml.plain import plain_entries
from sitemapsmith.xml.repair import HIDDEN, Fragments, parse

# Of one entry, one line of a text file, or a whole feed.
MAX_RUN_CHARACTERS = 32 << 20

Report = Callable[[Fault], None]
_ENTRY_NAMES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "feed": "entry"}
_START_CHARACTERS = 1 << 16
_COMMENT = r"<!--.*?(?:-->|\Z)"
_ROOT = re.compile(
    rf"""{_COMMENT}|<(?P<name>(?P<prefix>(?!xml)[A-Za-z][A-Za-z0-9_-]*:)?(?P<kind>{"|".join(_ENTRY_NAMES)}))"""
    r"""(?:\s(?:[^<>"']|"[^"<]*"|'[^'<]*')*+|/)?>""",
    re.DOTALL,
)
_MISCELLANY = re.compile(rf"(?:\s|{_COMMENT}|<\?.*?\?>|<!DOCTYPE[^\[>]*>)*+", re.DOTALL)
_HTML = re.compile(r"<!doctype\s+html|<(?:html|head|body)[\s>]", re.IGNORECASE)


def read_document(file: IO[bytes], document: Document) -> Events:
    faults: list[Fault] = []
    try:
        texts = decoded(inflated(file, document, faults.append), document, faults.append)
        for entries in _entries(texts, document, faults.append):
            yield from faults
            faults.clear()
            if entries:
                document.entries += len(entries.locs)
                yield entries
    except StopReadingError as stop:
        rule, message, line = stop.args
        faults.append(Fault(rule, message, document.name, line, unread=True))
    yield from faults


def _entries(texts: Iterator[str], document: Document, report: Report) -> Iterator[Entries | None]:
    start = ""
    try:
        while len(start) < _START_CHARACTERS:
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
        raise StopReadingError("html-instead", "this is an HTML page, not a sitemap", None)
    if "<!ENTITY" in prolog:
        raise StopReadingError(
            "read-limit", "declares XML entities, which are never resolved", None
        )
    if root:
        document.kind = root["kind"]
        _check_prolog(prolog, document, report)
        return _xml_entries(root, chain([start[root.end() :]], texts), document, report)
    if re.match(r"(?i)(?:\s|#.*\n)*+(?:https?://|/|www\.)", start):
        document.kind = "text"
        return _text_entries(chain([start], texts), document)
    what = f"it starts with {start.strip()[:60]!r}" if start.strip() else "the file is empty"
    raise StopReadingError("not-a-sitemap", f"no urlset, index, feed or list of URLs: {what}", None)


def _raising(stop: StopReadingError) -> Iterator[str]:
    yield ""
    raise stop


def _check_prolog(prolog: str, document: Document, report: Report) -> None:
    if declaration := re.search(r"<\?xml\s", prolog[1:]):
        line = 1 + prolog.count("\n", 0, declaration.start() + 1)
        what = "text" if prolog[: declaration.start() + 1].strip() else "white space"
        report(Fault("malformed-xml", f"{what} before the XML declaration", document.name, line))
    elif not _MISCELLANY.fullmatch(prolog):
        report(Fault("malformed-xml", "text before the root element", document.name, 1))
    if stamp := read_stamp(prolog[:1024].encode()):
        document.stamped_name = stamp[0]


def _text_entries(texts: Iterator[str], document: Document) -> Iterator[Entries]:
    line, rest = 1, ""
    for text in chain(texts, ["\n"]):
        *rows, rest = (rest + text).split("\n") if "\n" in text else [rest + text]
        _refuse_long_run(rest, line)
        found = [(number, row.strip()) for number, row in enumerate(rows, line) if row.strip()]
        line += len(rows)
        if found:
            lines, locs = zip(*found, strict=True)
            nothing = [None] * len(locs)
            yield Entries(document, locs, nothing, nothing, nothing, partial(tuple, lines))


def _xml_entries(
    root: re.Match[str], texts: Iterator[str], document: Document, report: Report
) -> Iterator[Entries | None]:
    line = 1 + root.string.count("\n", 0, root.end())
    is_empty_tag = root[0].endswith("/>")
    opening, closing = (
        root[0].replace("\n", " ").removesuffix(">").removesuffix("/") + ">",
        f"</{root['name']}>",
    )
    try:
        element = parse(opening + closing)
    except etree.XMLSyntaxError:
        report(Fault("malformed-xml", "the root's start tag is malformed", document.name, line))
        declared = f' xmlns:{root["prefix"][:-1]}="{SITEMAP_NS}"' if root["prefix"] else ""
        opening = f'<{root["name"]} xmlns="{SITEMAP_NS}"{declared}>'
        element = parse(opening + closing)
    is_feed = document.kind in ("rss", "feed")
    namespace = split_tag(element.tag)[0]
    if namespace != SITEMAP_NS and not is_feed:
        message = f"the namespace is {namespace or 'missing'}; it has to be {SITEMAP_NS}"
        report(Fault("wrong-namespace", message, document.name, line))

    entry = _ENTRY_NAMES[document.kind]
    fragments = Fragments(opening, closing, (root["prefix"] or "") + entry, document.name, report)
    collector = EntryCollector(document, entry, report)
    namespaces = {prefix or "": name for prefix, name in element.nsmap.items()}
    document.extensions = frozenset(p for p, n in EXTENSION_NS.items() if n in namespaces.values())
    may_be_plain = fragments.entry_name == "url"

    def read(run: str) -> Entries | None:
        nonlocal line
        lines = range(line, line := line + run.count("\n"))
        if may_be_plain and (entries := plain_entries(run, lines, document, namespaces)):
            return entries
        for parsed, first_line in fragments.roots(run, lines.start):
            collector.add(parsed, first_line)
        return collector.take()

    entry_end, rest = f"</{fragments.entry_name}>", ""
    for text in texts:
        rest += text
        # A feed's items lie in a channel, so it cannot be parsed a run at a time.
        if (
            not is_feed
            and entry_end in rest[-len(text) - len(entry_end) :]
            and (end := _last_entry_end(rest, entry_end))
        ):
            yield read(rest[:end])
            rest = rest[end:]
        _refuse_long_run(rest, line)

    ends = list(re.finditer(rf"</{re.escape(root['name'])}\s*>", rest))
    if not ends and not is_empty_tag:
        last_line = line + rest.count("\n")
        yield read(rest[: _last_entry_end(rest, entry_end)])
        raise StopReadingError("malformed-xml", f"the file is cut off before {closing}", last_line)
    inside, after = (rest[: ends[-1].start()], rest[ends[-1].end() :]) if ends else ("", rest)
    yield read(inside)
    if not _MISCELLANY.fullmatch(after):
        unread = "loc>" in after
        report(Fault("malformed-xml", f"text after {closing}", document.name, line, unread=unread))


def _last_entry_end(text: str, entry_end: str) -> int:
    """Where the last whole entry ends, outside any comment or CDATA section; else 0."""
    end = start = 0
    last = text.rfind(entry_end)
    if "!" in text and ("<!--" in text or text.rfind("<![", 0, last) > text.rfind("]]>", 0, last)):
        for hidden in re.finditer(HIDDEN, text, re.DOTALL):
            end = max(end, text.rfind(entry_end, start, hidden.start()) + 1)
            start = hidden.end()
    end = max(end, text.rfind(entry_end, start) + 1)
    return end and end - 1 + len(entry_end)


def _refuse_long_run(text: str, line: int) -> None:
    if len(text) > MAX_RUN_CHARACTERS:
        message = f"over {MAX_RUN_CHARACTERS >> 20} MiB without the end of an entry"
        raise StopReadingError("read-limit", message, line)
