"""Writing the result of a diff as text, JSON, CSV, a workbook or Markdown."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import polars as pl

from sitemapsmith.bulk.spool import conformed
from sitemapsmith.jobs.diff.difference import Difference, names_in
from sitemapsmith.model.failures import status_failure
from sitemapsmith.model.options import DiffFormat, Language
from sitemapsmith.model.results import Move, MoveOutcome
from sitemapsmith.reports.cells import encoded, legible_urls, mapped, printable_texts
from sitemapsmith.reports.markdown import MOST_EXAMPLES, code, fitting, prose
from sitemapsmith.reports.tables import Column, Sheet, csv_text, workbook
from sitemapsmith.reports.words import Words
from sitemapsmith.text.display import legible, legible_url
from sitemapsmith.text.messages import Message

MEANINGS = {
    MoveOutcome.BROKEN: Message(
        "It ends in an error. Redirect it to its successor, or answer 410."
    ),
    MoveOutcome.TO_HOME: Message(
        "It redirects to the home page, which search engines take for an error. Redirect it to "
        "its successor, or answer 410."
    ),
    MoveOutcome.TO_UNINDEXABLE: Message(
        "It redirects to a page that cannot appear in search. Mend that page, or redirect to "
        "another."
    ),
    MoveOutcome.TO_UNLISTED: Message(
        "It redirects to a page that the new sitemap lacks. List that page."
    ),
    MoveOutcome.TEMPORARY: Message("Its redirect is only temporary. Answer 301 or 308 instead."),
    MoveOutcome.STILL_LIVE: Message("It still shows a page. List it again, or redirect it."),
    MoveOutcome.NOT_CHECKED: Message("It could not be followed to its end."),
    MoveOutcome.GONE: Message("It answers 410, which says that it was removed on purpose."),
    MoveOutcome.MOVED: Message("It redirects permanently to a page of the new sitemap."),
}
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_FIELDS = ("change", "url", "fields", "outcome", "target", "hops", "reason")
_SCHEMA = pl.Schema(dict.fromkeys(_FIELDS, pl.String))


def diff_output(found: Difference, form: DiffFormat, language: Language) -> Iterator[bytes]:
    if form == "json":
        return found.json_pieces()
    writers: dict[str, Callable[[Difference, Words], Iterator[str | bytes]]] = {
        "text": as_text,
        "csv": _as_csv,
        "xlsx": _as_xlsx,
        "markdown": _as_markdown,
    }
    return map(encoded, writers[form](found, Words(language)))


def difference_totals(found: Difference, words: Words) -> list[str]:
    counts = found.counts | {"unchanged": found.unchanged}
    lines = [
        words(
            "{added} added, {removed} removed, {changed} changed, {unchanged} unchanged.", **counts
        )
    ]
    for outcome, count in _outcome_counts(found):
        lines.append(f"{count:,} {outcome}: {words.of(MEANINGS[outcome])}")
    return lines


def as_text(found: Difference, words: Words, is_for_people: bool = False) -> Iterator[str]:
    """Programs read these lines too, so only a terminal and a migration get them in Hangul."""
    shown = legible_urls if is_for_people or found.moves is not None else printable_texts

    def lines(kind: str) -> Iterator[str]:
        line = pl.format(_SIGNS[kind] + " {}", "url")
        line = pl.format("{} ({})", line, "fields") if kind == "changed" else line
        for rows in _slices(found, kind):
            yield rows.with_columns(shown(rows["url"])).select(line.str.join("\n")).item() + "\n"

    yield from lines("added")
    if found.moves is None:
        yield from lines("removed")
    yield from (f"- {_described(move, words)}\n" for move in _worst_first(found.moves or ()))
    yield from lines("changed")


def _as_csv(found: Difference, words: Words) -> Iterator[str]:
    names = ["change", "url", "readable_url", "fields"]
    if found.moves is not None:
        names += ["outcome", "target", "hops", "reason"]
    return csv_text(names, _frames(found, words))


def _as_xlsx(found: Difference, words: Words) -> Iterator[bytes]:
    totals = difference_totals(found, words)
    columns = {"change": Column(words("Change")), "readable_url": Column(words("Address"), 55)}
    if found.moves is not None:
        columns["outcome"] = Column(words("Outcome"), 16)
        columns["target"] = Column(words("Redirects to"), 55)
        columns["reason"] = Column(words("Details"), 34)
        columns["hops"] = Column(words("Answers on the way"), 55)
    columns["fields"] = Column(words("Fields that changed"), 22)
    columns["url"] = Column(words("Exact address"), 55)
    frames = (
        rows.with_columns(mapped(rows["change"], words), legible_urls(rows["target"]))
        for rows in _frames(found, words)
    )
    counts = [
        (str(outcome), n, words.of(MEANINGS[outcome])) for outcome, n in _outcome_counts(found)
    ]
    counts = counts or [(words(kind), count, "") for kind, count in found.counts.items()]
    about = {
        "outcome": Column(words("Outcome"), 18),
        "count": Column(words("Pages")),
        "meaning": Column(words("Details"), 90, wraps=True),
    }
    frame = pl.DataFrame(counts, list(about), orient="row")
    summary = Sheet(words("Summary"), about, [frame], [words("Sitemap comparison"), totals[0]])
    yield workbook([summary, Sheet(words("Pages"), columns, frames)])


def _as_markdown(found: Difference, words: Words) -> Iterator[str]:
    kinds: dict[str, tuple[Sequence[str | Move], int]] = {}  # the first ones, and the total
    for outcome, total in _outcome_counts(found):
        title = f"`{outcome}` ({total:,}): {prose(words.of(MEANINGS[outcome]))}"
        kinds[title] = [move for move in found.moves or () if move.outcome == outcome], total
    for kind, total in found.counts.items():
        if total and not (kind == "removed" and found.moves):
            urls = list(islice(found.urls_of(kind), MOST_EXAMPLES))
            kinds[f"**{words(kind)}** ({total:,})"] = urls, total

    def paragraphs(count: int) -> Iterator[str]:
        yield f"### {words('Sitemap comparison')}"
        yield difference_totals(found, words)[0]
        for title, (items, total) in kinds.items():
            lines = [
                code(legible_url(item) if isinstance(item, str) else _described(item, words))
                for item in items[:count]
            ]
            if total > count:
                lines.append(words("and {count} more", count=total - count))
            yield title
            yield "\n".join(f"- {line}" for line in lines)

    yield fitting(paragraphs)


def _outcome_counts(found: Difference) -> list[tuple[MoveOutcome, int]]:
    counts = Counter(move.outcome for move in found.moves or ())
    return [(outcome, counts[outcome]) for outcome in MoveOutcome if outcome in counts]


def _worst_first(moves: Sequence[Move]) -> list[Move]:
    order = {outcome: number for number, outcome in enumerate(MoveOutcome)}
    return sorted(moves, key=lambda move: order[move.outcome])


def _hops(move: Move) -> str:
    """Return the answers in one line, as in 301 -> https://www.example.com/new 200"""
    steps = [str(hop.status or "?") for hop in move.hops[:1]]
    steps += (f"{legible_url(hop.url)} {hop.status or '?'}" for hop in move.hops[1:])
    return " -> ".join(steps)


def _reason(move: Move, words: Words) -> str | None:
    return move.reason and legible(words.of(move.reason))


def _described(move: Move, words: Words) -> str:
    # The last hop shows its status already.
    status = move.hops[-1].status if move.hops else None
    is_plain = status and move.reason == str(status_failure(status).message)
    why = "" if is_plain or not move.reason else f" ({_reason(move, words)})"
    return f"{legible_url(move.url)}  {move.outcome}  {_hops(move)}".rstrip() + why


def _slices(found: Difference, kind: str) -> Iterator[pl.DataFrame]:
    for rows in found.slices(kind):
        listed = {text: ", ".join(names_in(text)) for text in rows["fields"].drop_nulls().unique()}
        yield rows.with_columns(pl.col("fields").replace(listed), change=pl.lit(kind))


def _frames(found: Difference, words: Words) -> Iterator[pl.DataFrame]:
    moves = [
        (
            "removed",
            move.url,
            None,
            str(move.outcome),
            move.target,
            _hops(move),
            _reason(move, words),
        )
        for move in _worst_first(found.moves or ())
    ]
    removed = [pl.DataFrame(moves, _SCHEMA, orient="row")] if moves else _slices(found, "removed")
    for rows in chain(removed, _slices(found, "added"), _slices(found, "changed")):
        yield conformed(rows, _SCHEMA).with_columns(readable_url=legible_urls(rows["url"]))
