"""Timing whole processes, and the inputs that they need."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
OUT = WORK / "out"
BASE = "https://www.example.com"


class Cost(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,} MB"


def measure(command, runs=1, statuses=(0,), keeps_output=False, live=None, **details):
    """The median time of the runs, and their highest peak of memory. Each finds a copy of `live` as its output."""
    costs = []
    for _ in range(runs):
        if not keeps_output:
            shutil.rmtree(OUT, ignore_errors=True)
        if live:
            shutil.copytree(live, OUT)
        with (WORK / "errors.txt").open("wb") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                **{"cwd": WORK} | details,
            )
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            sys.exit(f"{command} failed:\n{(WORK / 'errors.txt').read_text()[-2000:]}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        costs.append(Cost(time.perf_counter() - start, round(peak / 1e6)))
    return Cost(sorted(costs)[runs // 2].seconds, max(cost.megabytes for cost in costs))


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

    def __init__(self, name, *arguments, live=None, **options):
        self.live = live
        self.name, self.arguments, self.options = name, arguments, {"base_url": BASE} | options
        if name in ("build", "objects", "spark"):
            self.options["out"] = str(OUT)

    def command(self, runs=1, keeps_output=False):
        words = [sys.executable, "-m", "sitemapsmith", self.name, *self.arguments]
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
