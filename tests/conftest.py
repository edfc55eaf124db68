from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, settings
from servers import Server
from support import KOREAN, SHARED, Builder, english_left_in, missing, program

from sitemapsmith import Report

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    phases=[Phase.explicit, Phase.generate],  # shrinking a whole build takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """No test sees the project's settings, a proxy, or another test's files."""
    monkeypatch.chdir(tmp_path)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture(autouse=True)
def every_finding_has_its_korean(monkeypatch):
    """Whatever any test makes a check say, no English may be left in its Korean."""
    reports = []

    def noted(**fields):
        reports.append(Report(**fields))
        return reports[-1]

    monkeypatch.setattr("sitemapsmith.jobs.check.run.Report", noted)
    yield
    for report in reports:
        rows = (rows for group in report.groups for rows in group.slices(50, KOREAN.catalogue))
        messages = {
            *map(KOREAN.of, report.remarks),
            *(message for part in rows for message in part["message"]),
        }
        assert [message for message in messages if english_left_in(message)] == []


@pytest.fixture
def shared_files():
    if not SHARED.is_dir():
        missing("../shared")


@pytest.fixture
def built(tmp_path):
    return Builder(tmp_path)


@pytest.fixture
def serve(monkeypatch):
    """Starts servers on loopback. Retries in this process wait only a moment."""
    monkeypatch.setattr("sitemapsmith.web.pace.FIRST_BACKOFF_SECONDS", 0.01)
    with ExitStack() as stack:
        yield lambda routes=None, **details: stack.enter_context(Server(routes or {}, **details))


@pytest.fixture
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Playwright")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser
        browser.close()
