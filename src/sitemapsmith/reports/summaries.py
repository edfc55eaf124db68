"""A command says these lines when it is done."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from shlex import quote

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.model.errors import SitemapsmithError
from sitemapsmith.model.issues import Finding, NoteGroup
from sitemapsmith.model.plain import Json
from sitemapsmith.model.results import BuildResult, Doubtful, LanguageCount, Matches, RowNoun
from sitemapsmith.model.rules import Action
from sitemapsmith.model.sheet import Basis
from sitemapsmith.reports.words import Words
from sitemapsmith.text.display import legible, legible_url, place, plural, shorten
from sitemapsmith.text.messages import Message
from sitemapsmith.text.secrets import hide_secrets

_SHOWN_DOUBTS = 30
_BASES = {
    Basis.SHEET: "by a person",
    Basis.DECLARED: "as declared",
    Basis.PATTERN: "by address",
    Basis.SWITCHER: "by language switcher",
    Basis.CONTENT: "by content",
}


def note_lines(groups: Sequence[NoteGroup], words: Words) -> Iterator[str]:
    action = None
    width = max((len(f"{group.count:,}") for group in groups), default=0)
    for group in groups:
        note = group.example
        if note.action != action:
            action = note.action
            yield f"{words(action).capitalize()}:"
        yield f"  {group.count:>{width},} {note.rule}: {words.of(note.message)}"
        given, result = (shorten(legible_url(text or "")) for text in (note.input, note.result))
        change = f" -> {result}" if result and result != given else ""
        yield f"  {'':{width}} {place(note.file, note.line)}  {given}{change}"


def hint_lines(hints: Sequence[str], words: Words) -> Iterator[str]:
    return (words("Hint: {hint}", hint=words.of(hint)) for hint in hints)


def language_lines(languages: Mapping[str, LanguageCount], words: Words) -> Iterator[str]:
    if not languages:
        return
    if all(count.pages and not count.untranslated for count in languages.values()):
        pages = (
            words("{count:page} in {code}", count=count.pages, code=code)
            for code, count in languages.items()
        )
        yield words("Each of these has a translation: {pages}.", pages=", ".join(pages))
    else:
        pages = (
            words(
                "{count} of {total:page} in {code}",
                count=count.untranslated,
                total=count.pages,
                code=code,
            )
            for code, count in languages.items()
        )
        yield words("With no translation: {pages}.", pages=", ".join(pages))


def _doubt_lines(doubts: Sequence[Doubtful], words: Words) -> Iterator[str]:
    if not doubts:
        return
    yield f"{words(Action.DOUBTFUL).capitalize()}:"
    shown, others = doubts[:_SHOWN_DOUBTS], doubts[_SHOWN_DOUBTS:]
    width = max(len(f"{doubt.count:,}") for doubt in shown)
    for doubt in shown:
        state = words("listed") if doubt.listed else words(Action.HELD_BACK)
        group = words("like {pattern}", pattern=doubt.pattern)
        yield f"  {doubt.count:>{width},} {group}: {state}; {doubt.settle}"
        yield f"  {'':{width}} {shorten(legible_url(doubt.example))}: {words.of(doubt.reason)}"
    if others:
        yield "  " + words(
            "And {pages:more page}, in {groups:group}; --format json lists all.",
            pages=sum(doubt.count for doubt in others),
            groups=len(others),
        )
    yield "  " + words(
        "--keep lists such pages and --exclude leaves them out. Either settles the doubt."
    )


def _remark_lines(result: BuildResult, words: Words) -> Iterator[str]:
    sure = [group for group in result.notes if not group.example.action.is_doubt]
    yield from note_lines(sure, words)
    yield from _doubt_lines(result.doubtful, words)


def build_lines(result: BuildResult, words: Words) -> Iterator[str]:
    yield from _remark_lines(result, words)
    yield from hint_lines(result.hints, words)
    yield from language_lines(result.languages, words)
    totals = words(
        "{urls:URL} from {rows}. {out}: {files:file}, {done}.",
        urls=result.urls,
        rows=_rows_read(result),
        out=result.out,
        files=len(result.files),
        done=", ".join(_file_counts(result, words)),
    )
    yield totals if result.published else words("Dry run: {totals}", totals=totals)
    yield words(
        "URLs listed: {before} before, {after} after.", before=result.urls_before, after=result.urls
    )
    if changes := result.changes:
        yield words(
            "Changes: {added} added, {changed} changed, {removed} removed; {unsent:URL} to send.",
            added=changes.added,
            changed=changes.changed,
            removed=changes.removed,
            unsent=changes.unsent,
        )
    yield from (words("Submit {url}", url=url) for url in result.submit)


def _rows_read(result: BuildResult) -> Message:
    by_noun = {
        RowNoun.ROW: Message("{count:row}", count=result.rows),
        RowNoun.PAGE: Message("{count:page}", count=result.rows),
        RowNoun.ENTRY: Message("{count:entry}", count=result.rows),
        RowNoun.ITEM: Message("{count:item}", count=result.rows),
    }
    return by_noun[result.row_noun]


def _file_counts(result: BuildResult, words: Words) -> Iterator[str]:
    written, removed = sum(file.changed for file in result.files), len(result.removed)
    if written and result.published:
        yield words("{count} written", count=written)
    elif written:
        yield words("{count} would be written", count=written)
    if unchanged := len(result.files) - written:
        yield words("{count} unchanged", count=unchanged)
    if removed and result.published:
        yield words("{count} removed", count=removed)
    elif removed:
        yield words("{count} would be removed", count=removed)


def error_lines(error: SitemapsmithError, words: Words) -> Iterator[str]:
    """Say what a job had seen so far, and what stopped it."""
    yield from (
        _remark_lines(error.result, words) if error.result else note_lines(error.notes, words)
    )
    yield words("Error: {message}", message=words.of(error.args[0]))


def failed_build(error: SitemapsmithError, out: str | None) -> dict[str, Json]:
    """The fields of a result, as far as the build came, and what stopped it."""
    result = error.result or BuildResult(hide_secrets(out or ""), notes=error.notes)
    return result.to_dict() | {"error": str(error), "exit_status": error.exit_status}


def match_lines(found: Matches) -> Iterator[str]:
    words = Words("en")
    yield from note_lines(found.notes, words)
    yield from hint_lines(found.hints, words)
    if found.locales:
        options = (
            f"--locale {quote(f'{code}={pattern}')}"
            for code, patterns in found.locales.items()
            for pattern in patterns
        )
        yield f"These options state the languages that were found: {' '.join(options)}"
    yield from language_lines({c: n for c, n in found.languages.items() if c != X_DEFAULT}, words)
    bases = Counter(row.basis for row in found.rows)
    paired = ", ".join(
        f"{bases[basis]:,} {words}" for basis, words in _BASES.items() if bases[basis]
    )
    doubtful = sum(len(row.doubtful) for row in found.rows)
    copies = sum(len(row.untranslated) for row in found.rows)
    yield f"{plural(len(found.rows), 'row')}. Paired: {paired or 'none'}."
    counts = {"doubtful page": doubtful, "untranslated page": copies}
    if to_see := [plural(count, noun) for noun, count in counts.items() if count]:
        yield f"To look at: {', '.join(to_see)}."


def repair_lines(faults: Sequence[Finding], counts: Mapping[str, int]) -> Iterator[str]:
    for rule, count in counts.items():
        yield f"{rule} ({count:,})"
        examples = [fault for fault in faults if fault.rule == rule]
        yield from (
            f"  {place(f.file, f.line)}  {shorten(legible(f.message), 200)}" for f in examples[:3]
        )
