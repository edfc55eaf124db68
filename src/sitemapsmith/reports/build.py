"""The summary of a build."""

from collections.abc import Iterator, Sequence

from sitemapsmith.core.notes import NoteGroup
from sitemapsmith.core.result import BuildResult
from sitemapsmith.core.text import place, plural, shorten


def note_lines(groups: Sequence[NoteGroup]) -> Iterator[str]:
    action = None
    width = max((len(f"{group.count:,}") for group in groups), default=0)
    for group in groups:
        note = group.example
        if note.action != action:
            action = note.action
            yield f"{action.capitalize()}:"
        yield f"  {group.count:>{width},} {note.rule}: {note.message}"
        result = f" -> {shorten(note.result)}" if note.result else ""
        yield f"  {'':{width}} {place(note.file, note.line)}  {shorten(note.input or '')}{result}"


def summary_lines(result: BuildResult) -> Iterator[str]:
    yield from note_lines(result.notes)
    yield from (f"Hint: {hint}" for hint in result.hints)
    written = sum(file.changed for file in result.files)
    counts = {
        "written": written,
        "unchanged": len(result.files) - written,
        "removed": len(result.removed),
    }
    done = ", ".join(
        f"{count:,} {'' if result.published or word == 'unchanged' else 'would be '}{word}"
        for word, count in counts.items()
        if count
    )
    yield (
        f"{'' if result.published else 'Dry run: '}{plural(result.urls, 'URL')} from "
        f"{plural(result.rows, 'row')}. {result.out}: {plural(len(result.files), 'file')}, {done}."
    )
    yield from (f"Submit {address}" for address in result.submit)
