"""Runs the benchmarks, and writes their tables into docs/performance.md.

`python run.py WORD...` only prints, and runs just the rows whose names hold one of the words, or the
table `peers`, `own`, `paths` or `report`.
"""

import compileall
import re
import sys
from pathlib import Path

import jobs
import report
from setups import MissingError, stack
from timing import HERE, WORK

import sitemapsmith

PAGE = HERE.parent / "docs/performance.md"
MOST_MEBIBYTES, MOST_FOR_TEN_TIMES = 512, 13


def goal_row(name, other, goal, costs):
    ours, theirs = costs()
    shown = str(ours).replace(f"{ours.mebibytes:,} MiB", memory(ours, " MiB"))
    if theirs is None:
        return [name, shown, "", "", ""]
    kind, *figures = goal.split()
    is_faster = kind == "faster"
    ratio = theirs.seconds / ours.seconds if is_faster else ours.seconds / theirs.seconds
    ratios, goals = [f"{ratio:.2f}× {'as fast' if is_faster else 'the time'}"], []
    if figures:
        is_met = ratio >= float(figures[0]) if is_faster else ratio <= float(figures[0])
        goals.append(f"{figures[0]}×{'' if is_met else ' **missed**'}")
    if figures[1:]:
        ratios.append(f"{(size := ours.written / theirs.written):.2f}× the bytes")
        goals.append(f"{figures[1]}×{'' if size <= float(figures[1]) else ' **missed**'}")
    return [name, shown, f"{other}: {theirs}", ", ".join(ratios), ", ".join(goals)]


def path_row(name, sizes, job_for):
    job = job_for(sizes[0])
    # A format or a start is the command's alone, and a frame is the library's.
    by_command = job.name not in ("frame", "to_frame")
    by_library = job.options.get("format", "text") == "text" and job.start[0] == "-m"
    command = [job_for(size).command() for size in sizes if by_command]
    library = [job_for(size).library() for size in sizes[:: 2 if by_command else 1] if by_library]
    *_, middle, large = command or library
    step = large.seconds / middle.seconds
    return [
        name + (" †" if sizes == jobs.PAGES else ""),
        *(" / ".join(f"{cost.seconds:.2f}" for cost in costs) for costs in (command, library)),
        f"{step:.1f}×" if step <= MOST_FOR_TEN_TIMES else f"**{step:.1f}×**",
        " / ".join(memory(costs[-1]) for costs in (command, library) if costs),
    ]


def memory(cost, unit=""):
    text = f"{cost.mebibytes:,}{unit}"
    return text if cost.mebibytes <= MOST_MEBIBYTES else f"**{text}**"


def table(title, header, rows, row_of):
    """Prints each line as soon as it is known, and returns them all."""
    words, lines = sys.argv[1:], []
    chosen = [row for row in rows if not words or title in words or any(w in row[0] for w in words)]

    def add(cells):
        lines.append(f"| {' | '.join(map(str, cells))} |")
        print(lines[-1], flush=True)

    if chosen:
        add(header)
        add(["---"] * len(header))
    for row in chosen:
        try:
            add(row_of(*row))
        except MissingError as error:
            add([row[0], f"skipped: no {error}", *[""] * (len(header) - 2)])
    return "".join(f"{line}\n" for line in lines)


GOAL_HEADER = ["Job", "sitemapsmith", "Beside", "Ratio", "Goal"]
TABLES = {
    "peers": (GOAL_HEADER, jobs.PEERS, goal_row),
    "own": (GOAL_HEADER, jobs.OWN, goal_row),
    "paths": (["Path", "Command, s", "Library, s", "Last step", "Peak, MiB"], jobs.PATHS, path_row),
    "report": (report.HEADER, report.FAULTS.items(), report.row),
}

if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    # An installed package has its bytecode, even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(Path(sitemapsmith.__file__).parent, quiet=1)
    with stack:
        tables = {title: table(title, *parts) for title, parts in TABLES.items()}
    if not sys.argv[1:]:
        marked = r"(<!-- make bench: (\w+) -->\n\n)(?:\|.*\n)*"
        page = re.sub(marked, lambda found: found[1] + tables[found[2]], PAGE.read_text("utf-8"))
        PAGE.write_text(page, "utf-8")
