"""This module parses a run of XML, and saves what can be saved if it is malformed.

It parses the run as it is, then with its usual faults mended, and then entry by entry. lxml's own
recovery is not used: it deletes `&` and what follows without a word.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree

from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.limits import EXTENSION_NS
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message
from sitemapsmith.xml.bytestream import OnIssue

MALFORMED_XML = Rule(
    "malformed-xml", Subject.FILE, Severity.ERROR, Action.CHANGED,
    title="A sitemap file has broken XML",
    reason="An XML parser stops at the first fault, so every URL after it is lost.",
    remedy="Write & as &amp; and < as &lt;, close every tag, and put nothing before the XML "
    "declaration.",
    bad=ex.entry("/a?x=1&y=2"),
    good=ex.entry("/a?x=1&amp;y=2"),
)  # fmt: skip

HIDDEN = r"<!\[CDATA\[(?:[^]]++|\](?!\]>))*+(?:\]\]>|\Z)|<!--(?:[^-]++|-(?!->))*+(?:-->|\Z)"
_RAW_AMPERSAND = "&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9A-Fa-f]+);)"
_MENDABLE = re.compile(f"{HIDDEN}|{_RAW_AMPERSAND}", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_PREFIX = re.compile(r"<((?!xml)[A-Za-z][A-Za-z0-9_-]*):")
_LOC = re.compile(r"<(?:[\w.-]+:)?loc[\s>]", re.IGNORECASE)


def parse(xml: str) -> etree._Element:
    # The prolog never gets here, so there is no DTD and no entity to resolve.
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(xml.encode(), parser)


@dataclass
class Fragments:
    """This parses runs of text that lie inside one root element."""

    opening: str  # the root's start tag, on one line
    closing: str
    entry_name: str  # as written, with any prefix
    file: str
    report: OnIssue

    def roots(self, text: str, line: int) -> Iterator[tuple[etree._Element, int]]:
        """Yield root elements that hold the text, each with the number of its first line."""
        try:
            yield parse(self.opening + text + self.closing), line
            return
        except etree.XMLSyntaxError as error:
            if "comment" in str(error.msg).lower():  # mending takes comments out
                self._malformed(_cause(error), line + error.position[0] - 1)
            text = self._mended(text, line)
        try:
            root = parse(self.opening + text + self.closing)
        except etree.XMLSyntaxError as error:
            self._malformed(_cause(error), line + error.position[0] - 1)
            yield from self._entry_by_entry(text, line)
        else:
            yield root, line

    def _mended(self, text: str, line: int) -> str:
        position, at = 0, line

        def mend(found: re.Match[str]) -> str:
            nonlocal position, at
            if found[0].startswith("<!--") and not found[0].endswith("-->"):
                return found[0]
            if found[0] != "&":
                return "\n" * found[0].count("\n") if found[0].startswith("<!--") else found[0]
            previous, at = at, at + text.count("\n", position, found.start())
            if at > previous or not position:
                self._malformed(Message("a raw &, which has to be written &amp;"), at)
            position = found.end()
            return "&amp;"

        text = _MENDABLE.sub(mend, text)
        if control := _CONTROL.search(text):
            self._malformed(
                Message("a control character"), line + text.count("\n", 0, control.start())
            )
            text = _CONTROL.sub(lambda found: f"%{ord(found[0]):02X}", text)
        for prefix in sorted(set(_PREFIX.findall(text)))[:20]:
            if not re.search(rf"xmlns:{re.escape(prefix)}\s*=", self.opening + text):
                at = line + text.count("\n", 0, text.index(f"<{prefix}:"))
                self._malformed(
                    Message("the prefix {prefix} has no xmlns:{prefix} declaration", prefix=prefix),
                    at,
                )
                namespace = EXTENSION_NS.get(prefix, "urn:undeclared")
                self.opening = f'{self.opening[:-1]} xmlns:{prefix}="{namespace}">'
        return text

    def _entry_by_entry(self, text: str, line: int) -> Iterator[tuple[etree._Element, int]]:
        name = re.escape(self.entry_name)
        for piece in re.split(rf"(?=<{name}[\s>])", text):
            end = re.search(rf"</{name}\s*>", piece)
            entry, rest = (piece[: end.end()], piece[end.end() :]) if end else ("", piece)
            is_lost = bool(_LOC.search(rest) or re.match(rf"<{name}[\s>]", rest))
            if entry:
                try:
                    yield parse(self.opening + entry + self.closing), line
                except etree.XMLSyntaxError:
                    is_lost = True
            if is_lost:
                message = Message("this entry is too damaged to read")
                self.report(Issue(MALFORMED_XML.unread, message, self.file, line))
            line += piece.count("\n")

    def _malformed(self, message: Message, line: int) -> None:
        self.report(Issue(MALFORMED_XML, message, self.file, line))


def _cause(error: etree.XMLSyntaxError) -> Message:
    """Return libxml2's words, less its line numbers, which count from the start of the run."""
    return Message(
        "XML error: {text}",
        text=re.sub(",? line \\d+(, column \\d+)?", "", str(error.msg)).strip()[:200],
    )
