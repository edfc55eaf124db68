"""The result of `diff` in each of its forms."""

from collections import Counter
from collections.abc import Iterator, Sequence

import orjson
import polars as pl

from sitemapsmith.model.results import Difference, Move, MoveOutcome
from sitemapsmith.reports.cells import legible_urls, mapped
from sitemapsmith.reports.comments import code, fitting, prose
from sitemapsmith.reports.tables import Column, Sheet, csv_text, workbook
from sitemapsmith.reports.words import Words
from sitemapsmith.text.display import legible, legible_url, printable

MEANINGS = {
    MoveOutcome.BROKEN: "It ends in an error. Redirect it to its successor, or answer 410.",
    MoveOutcome.TO_HOME: "It redirects to the home page, which search engines take for an error. "
    "Redirect it to its successor, or answer 410.",
    MoveOutcome.TO_UNINDEXABLE: "It redirects to a page that cannot appear in search. Mend that "
    "page, or redirect to another.",
    MoveOutcome.TO_UNLISTED: "It redirects to a page that the new sitemap lacks. List that page.",
    MoveOutcome.TEMPORARY: "Its redirect is only temporary. Answer 301 or 308 instead.",
    MoveOutcome.STILL_LIVE: "It still shows a page. List it again, or redirect it.",
    MoveOutcome.NOT_CHECKED: "It could not be followed to its end.",
    MoveOutcome.GONE: "It answers 410, which says that it was removed on purpose.",
    MoveOutcome.MOVED: "It redirects for good to a page of the new sitemap.",
}
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_FIELDS = ("change", "url", "fields", "outcome", "target", "hops", "reason")


def difference_totals(found: Difference, words: Words) -> list[str]:
    counts = {name: len(getattr(found, name)) for name in _SIGNS}
    counts["unchanged"] = found.unchanged
    lines = [
        words(
            "{added} added, {removed} removed, {changed} changed, {unchanged} unchanged.", **counts
        )
    ]
    for outcome, count in _outcome_counts(found):
        lines.append(f"{count:,} {outcome}: {words(MEANINGS[outcome])}")
    return lines


def as_text(found: Difference, words: Words, is_for_people: bool = False) -> Iterator[str]:
    """Programs read these lines too, so only a terminal and a migration get them in Hangul."""
    shown = legible_url if is_for_people or found.moves is not None else printable
    yield from (f"+ {shown(url)}\n" for url in found.added)
    if found.moves is None:
        yield from (f"- {shown(url)}\n" for url in found.removed)
    yield from (f"- {_described(move, words)}\n" for move in _worst_first(found.moves or ()))
    yield from (f"~ {shown(url)} ({', '.join(names)})\n" for url, names in found.changed.items())


def as_json(found: Difference, _: Words) -> Iterator[bytes]:
    yield orjson.dumps(found.to_dict()) + b"\n"


def as_csv(found: Difference, words: Words) -> Iterator[str]:
    names = ["change", "url", "readable_url", "fields"]
    names += ["outcome", "target", "hops", "reason"] * (found.moves is not None)
    return csv_text(names, [_rows(found, words)])


def as_xlsx(found: Difference, words: Words) -> Iterator[bytes]:
    rows, totals = _rows(found, words), difference_totals(found, words)
    columns = {"change": Column(words("Change")), "readable_url": Column(words("Address"), 55)}
    if found.moves is not None:
        columns["outcome"] = Column(words("Outcome"), 16)
        columns["target"] = Column(words("Redirects to"), 55)
        columns["reason"] = Column(words("Details"), 34)
        columns["hops"] = Column(words("Answers on the way"), 55)
    columns["fields"] = Column(words("Fields that changed"), 22)
    columns["url"] = Column(words("Exact address"), 55)
    rows = rows.with_columns(mapped(rows["change"], words), legible_urls(rows["target"]))
    counts = [(str(outcome), n, words(MEANINGS[outcome])) for outcome, n in _outcome_counts(found)]
    counts = counts or [(words(name), len(getattr(found, name)), "") for name in _SIGNS]
    about = {
        "outcome": Column(words("Outcome"), 18),
        "count": Column(words("Pages")),
        "meaning": Column(words("Details"), 90, wraps=True),
    }
    frame = pl.DataFrame(counts, list(about), orient="row")
    summary = Sheet(words("Summary"), about, [frame], [words("Sitemap comparison"), totals[0]])
    yield workbook([summary, Sheet(words("Pages"), columns, [rows])])


def as_markdown(found: Difference, words: Words) -> Iterator[str]:
    kinds: dict[str, Sequence[str | Move]] = {}
    for outcome, count in _outcome_counts(found):
        title = f"`{outcome}` ({count:,}): {prose(words(MEANINGS[outcome]))}"
        kinds[title] = [move for move in found.moves or () if move.outcome == outcome]
    for name in _SIGNS:
        if (urls := list(getattr(found, name))) and not (name == "removed" and found.moves):
            kinds[f"**{words(name)}** ({len(urls):,})"] = urls

    def paragraphs(count: int) -> Iterator[str]:
        yield f"### {words('Sitemap comparison')}"
        yield difference_totals(found, words)[0]
        for title, items in kinds.items():
            lines = (
                legible_url(i) if isinstance(i, str) else _described(i, words)
                for i in items[:count]
            )
            more = [words("and {count} more", count=len(items) - count)] * (len(items) > count)
            yield title
            yield "\n".join(f"- {line}" for line in [*map(code, lines), *more])

    yield fitting(paragraphs)


def _outcome_counts(found: Difference) -> list[tuple[MoveOutcome, int]]:
    counts = Counter(move.outcome for move in found.moves or ())
    return [(outcome, counts[outcome]) for outcome in MoveOutcome if outcome in counts]


def _worst_first(moves: Sequence[Move]) -> list[Move]:
    order = {outcome: number for number, outcome in enumerate(MoveOutcome)}
    return sorted(moves, key=lambda move: order[move.outcome])


def _hops(move: Move) -> str:
    """As in: 301 -> https://www.example.com/new 200"""
    steps = [str(hop.status or "?") for hop in move.hops[:1]]
    steps += (f"{legible_url(hop.url)} {hop.status or '?'}" for hop in move.hops[1:])
    return " -> ".join(steps)


def _reason(move: Move, words: Words) -> str | None:
    return move.reason and legible(words.message(move.reason))


def _described(move: Move, words: Words) -> str:
    is_plain = move.hops and move.reason == f"HTTP {move.hops[-1].status}"
    why = "" if is_plain or not move.reason else f" ({_reason(move, words)})"
    return f"{legible_url(move.url)}  {move.outcome}  {_hops(move)}".rstrip() + why


def _rows(found: Difference, words: Words) -> pl.DataFrame:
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
    plain = {"removed": [] if moves else found.removed, "added": found.added}
    frames = [pl.DataFrame(moves, dict.fromkeys(_FIELDS, pl.String), orient="row")]
    for change, urls in plain.items():
        frames.append(
            pl.Series("url", urls, pl.String).to_frame().with_columns(change=pl.lit(change))
        )
    changed = [("changed", url, ", ".join(names)) for url, names in found.changed.items()]
    frames.append(pl.DataFrame(changed, dict.fromkeys(_FIELDS[:3], pl.String), orient="row"))
    rows = pl.concat(frames, how="diagonal")
    return rows.with_columns(readable_url=legible_urls(rows["url"]))
