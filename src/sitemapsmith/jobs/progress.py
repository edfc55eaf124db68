"""A job reports its progress both to `logging` and to the caller's own function."""

import logging
import time

from sitemapsmith.model.options import Progress

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_RECORDS = 2


def logged(progress: Progress | None) -> Progress:
    last_stage, last_time = "", 0.0

    def report(stage: str, done: int, total: int | None, detail: str) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() - last_time > _SECONDS_BETWEEN_RECORDS:
            last_stage, last_time = stage, time.monotonic()
            count = f"{done:,} of {total:,}" if total else f"{done:,}"
            _log.info("%s: %s", stage, f"{count} {detail}".rstrip())
        if progress:
            progress(stage, done, total, detail)

    return report
