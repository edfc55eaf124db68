"""Timing whole processes, and the inputs that they need."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
OUT = WORK / "out"
BASE = "https://www.example.com"


class Cost(NamedTuple):
    seconds: float
    mebibytes: int = 0
    written: int = 0  # the bytes of the files that it made

    def __str__(self):
        memory = f", {self.mebibytes:,} MiB" if self.mebibytes else ""
        files = f", {self.written / 1e6:.1f} MB of files" if self.written >= 1e6 else ""
        return f"{self.seconds:.2f} s{memory}{files}"


def measure(command, runs=1, statuses=(0,), keeps_output=False, live=None, **details):
    """The median time of the runs, and their highest peak of memory. Each finds a copy of `live` as its output."""
    costs = []
    for _ in range(runs):
        if not keeps_output:
            shutil.rmtree(OUT, ignore_errors=True)
        if live:
            shutil.copytree(live, OUT)
        costs.append(_run(list(map(str, command)), statuses, {"cwd": WORK} | details))
    written = sum(path.stat().st_size for path in OUT.rglob("*") if path.is_file())
    return Cost(sorted(costs)[runs // 2].seconds, max(cost.mebibytes for cost in costs), written)


def _run(command, statuses, details):
    peaks, has_ended = [], threading.Event()

    def watch():
        while not has_ended.wait(0.1):
            peaks.append(_peak_of_family(process.pid))

    with (WORK / "errors.txt").open("wb") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, **details)
        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    has_ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{command} failed:\n{(WORK / 'errors.txt').read_text()[-2000:]}")
    largest = usage.ru_maxrss // (1024 if sys.platform == "darwin" else 1)
    return Cost(seconds, max([largest, *peaks]) >> 10)


def _peak_of_family(pid):
    """In KiB, the peaks of a process and of all below it, since a container counts them all."""
    with suppress(OSError, TypeError):  # it has just ended, or this is not Linux
        own = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(
            _peak_of_family(child) for one in lists for child in one.read_text().split()
        )
    return 0


def script(name, *arguments):
    return [sys.executable, HERE / name, *arguments]


def data(name, size):
    """Made once, in another process, so that this one's memory is not counted in its children's."""
    path = WORK / f"{size}-{name}"
    if not path.exists():
        partial = WORK / f"partial-{name}"
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
        subprocess.run(script("data.py", name, str(size), partial), check=True)
        partial.rename(path)
    return str(path)


class Job:
    """The same work as a command and as a call of the library."""

    def __init__(self, name, *arguments, live=None, start=("-m", "sitemapsmith"), **options):
        self.live, self.start = live, start
        self.name, self.arguments, self.options = name, arguments, {"base_url": BASE} | options
        if name in ("build", "objects", "frame", "spark"):
            self.options.setdefault("out", str(OUT))

    def command(self, runs=1, keeps_output=False):
        words = [sys.executable, *self.start, self.name, *self.arguments]
        for name, value in self.options.items():
            flag = "--" + name.replace("_", "-")
            values = map("=".join, value.items()) if isinstance(value, dict) else [value]
            words += [flag] if value is True else [word for each in values for word in (flag, each)]
        return measure(
            words, runs, (0, 1) if self.name == "check" else (0,), keeps_output, self.live
        )

    def library(self, runs=1):
        return measure(
            script("library.py", json.dumps([self.name, self.arguments, self.options])),
            runs,
            live=self.live,
        )
