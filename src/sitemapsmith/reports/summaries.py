"""What a command says when it is done."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from shlex import quote

from sitemapsmith.clean.languages import X_DEFAULT
from sitemapsmith.model.errors import SitemapsmithError
from sitemapsmith.model.issues import Finding, NoteGroup
from sitemapsmith.model.plain import Json
from sitemapsmith.model.results import BuildResult, Doubtful, LanguageCount, Matches
from sitemapsmith.model.sheet import Basis
from sitemapsmith.text.display import legible, legible_url, place, plural, shorten
from sitemapsmith.text.secrets import hide_secrets

_SHOWN_DOUBTS = 30
_BASES = {
    Basis.SHEET: "by a person",
    Basis.DECLARED: "as declared",
    Basis.PATTERN: "by address",
    Basis.SWITCHER: "by language switcher",
    Basis.CONTENT: "by content",
}


def note_lines(groups: Sequence[NoteGroup]) -> Iterator[str]:
    action = None
    width = max((len(f"{group.count:,}") for group in groups), default=0)
    for group in groups:
        note = group.example
        if note.action != action:
            action = note.action
            yield f"{action.capitalize()}:"
        yield f"  {group.count:>{width},} {note.rule}: {note.message}"
        given, result = (shorten(legible_url(text or "")) for text in (note.input, note.result))
        change = f" -> {result}" if result and result != given else ""
        yield f"  {'':{width}} {place(note.file, note.line)}  {given}{change}"


def language_lines(languages: Mapping[str, LanguageCount]) -> Iterator[str]:
    counts = (
        f"{count.untranslated:,} of {plural(count.pages, 'page')} in {code}"
        for code, count in languages.items()
    )
    if languages and all(count.pages and not count.untranslated for count in languages.values()):
        pages = (f"{plural(count.pages, 'page')} in {code}" for code, count in languages.items())
        yield f"Each of these has a translation: {', '.join(pages)}."
    elif languages:
        yield f"With no translation: {', '.join(counts)}."


def doubt_lines(doubts: Sequence[Doubtful]) -> Iterator[str]:
    if not doubts:
        return
    yield "Doubtful:"
    shown, others = doubts[:_SHOWN_DOUBTS], doubts[_SHOWN_DOUBTS:]
    width = max(len(f"{doubt.count:,}") for doubt in shown)
    for doubt in shown:
        state = "listed" if doubt.listed else "held back"
        yield f"  {doubt.count:>{width},} like {doubt.pattern}: {state}; {doubt.settle}"
        yield f"  {'':{width}} {shorten(legible_url(doubt.example))}: {doubt.reason}"
    if others:
        pages = plural(sum(doubt.count for doubt in others), "more page")
        yield f"  And {pages}, in {plural(len(others), 'group')}; --format json lists all."
    yield "  --keep lists such pages and --exclude leaves them out. Either settles the doubt."


def remark_lines(result: BuildResult) -> Iterator[str]:
    yield from note_lines([group for group in result.notes if not group.example.action.is_doubt])
    yield from doubt_lines(result.doubtful)


def build_lines(result: BuildResult) -> Iterator[str]:
    yield from remark_lines(result)
    yield from (f"Hint: {hint}" for hint in result.hints)
    yield from language_lines(result.languages)
    written = sum(file.changed for file in result.files)
    unchanged = len(result.files) - written
    counts = {"written": written, "unchanged": unchanged, "removed": len(result.removed)}
    done = ", ".join(
        f"{count:,} {'' if result.published or word == 'unchanged' else 'would be '}{word}"
        for word, count in counts.items()
        if count
    )
    yield (
        f"{'' if result.published else 'Dry run: '}{plural(result.urls, 'URL')} from "
        f"{plural(result.rows, result.row_noun)}. "
        f"{result.out}: {plural(len(result.files), 'file')}, {done}."
    )
    yield f"URLs listed: {result.urls_before:,} before, {result.urls:,} after."
    if changes := result.changes:
        yield (
            f"Changes: {changes.added:,} added, {changes.changed:,} changed, {changes.removed:,} "
            f"removed; {plural(changes.unsent, 'URL')} to send."
        )
    yield from (f"Submit {address}" for address in result.submit)


def failed_build(error: SitemapsmithError, out: str | None) -> dict[str, Json]:
    """The fields of a result, as far as the build came, and what stopped it."""
    result = error.result or BuildResult(hide_secrets(out or ""), notes=error.notes)
    return result.to_dict() | {"error": str(error), "exit_status": error.exit_status}


def match_lines(found: Matches) -> Iterator[str]:
    yield from note_lines(found.notes)
    yield from (f"Hint: {hint}" for hint in found.hints)
    if found.locales:
        options = (
            f"--locale {quote(f'{code}={pattern}')}"
            for code, patterns in found.locales.items()
            for pattern in patterns
        )
        yield f"These options state the languages that were found: {' '.join(options)}"
    yield from language_lines({c: n for c, n in found.languages.items() if c != X_DEFAULT})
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
