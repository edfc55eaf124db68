"""A build that is never deployed leaves no trace in the changes, nor in the dates."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from servers import Reply
from support import entries, page, site_folder, snapshot

from sitemapsmith import Page, build, notify


class Job:
    """A site's pipeline, whose state is kept whatever becomes of a run."""

    def __init__(self, serve, monkeypatch):
        self.site, self.engine, self.days = serve(), serve({"/": Reply()}), 0
        job = self

        class AnyTime(type):
            def __instancecheck__(cls, value):
                return isinstance(value, datetime)

        class Clock(datetime, metaclass=AnyTime):
            @classmethod
            def now(cls, zone):
                return datetime(2025, 3, 1, tzinfo=zone) + timedelta(job.days)

        monkeypatch.setattr("sitemapsmith.pages.lastmod.datetime", Clock)

    def build(self, texts, is_new_checkout=True):
        self.days += 1
        for path in Path("dist").glob("*" if is_new_checkout else "*.html"):
            path.unlink()
        site_folder({f"{name}.html": page("", text) for name, text in texts.items()})
        build("dist", self.site.url, lastmod="content", state="state", changes="changes.json")
        return {self.short(url): entry.lastmod for url, entry in entries("dist").items()}

    def deploy(self, folder="dist"):
        self.site.routes.update({f"/{name}": data for name, data in snapshot(folder).items()})

    def notify(self):
        results = notify(changes="changes.json", key="0123456789", endpoint=self.engine.url)
        return sorted(self.short(url) for sent in results for url in sent.urls)

    def short(self, url):
        return url.removeprefix(f"{self.site.url}/").removesuffix(".html")


@pytest.fixture
def job(serve, monkeypatch):
    return Job(serve, monkeypatch)


GOOD = {"a": "First", "b": "Second", "c": "Third"}


@pytest.mark.parametrize("is_new_checkout", [True, False])
@pytest.mark.parametrize(
    "bad",
    [{"a": "Broken", "c": "Third", "secret": "Merger"}, GOOD | {"a": "Broken"}, {"a": "First"}],
)
def test_a_commit_that_fails_its_check_and_is_reverted(job, bad, is_new_checkout):
    job.build(GOOD | {"a": "Draft"})
    dates = job.build(GOOD)
    job.deploy()
    assert job.notify() == ["a", "b", "c"]
    for attempt in ("", " again"):
        job.build(bad | {"a": bad["a"] + attempt}, is_new_checkout)
    after = job.build(GOOD | {"d": "New"}, is_new_checkout)
    job.deploy()
    assert (job.notify(), after | dates) == (["d"], after)


def test_a_first_build_that_is_never_deployed(job):
    job.build(GOOD | {"secret": "Merger"})
    job.build(GOOD)
    job.deploy()
    assert job.notify() == ["a", "b", "c"]


def test_changes_that_were_deployed_and_not_sent_outlast_a_build_that_was_not(job):
    job.build(GOOD)
    job.deploy()
    job.notify()
    edited = GOOD | {"a": "Edited", "d": "New"}
    job.build(edited)
    job.deploy()
    job.build(GOOD | {"secret": "Merger"})
    job.build(edited)
    job.deploy()
    assert job.notify() == ["a", "d"]


def test_a_change_that_went_live_and_is_reverted_gets_a_new_date(job):
    for text in ("First", "Edited", "First"):
        dates = job.build(GOOD | {"a": text})
        job.deploy()
    assert dates == {"a": "2025-03-04T00:00:00+00:00", "b": None, "c": None}


def test_a_list_that_is_built_into_a_folder_and_deployed_later(job):
    def run(*pages):
        build(pages, job.site.url, out="public", changes="changes.json", max_urls=2)

    run("/a", Page("/b", "2025-03-01"), "/c")
    job.deploy("public")
    job.notify()
    run("/a", Page("/b", "2025-03-02"), "/secret")
    run("/a", Page("/b", "2025-03-01"), "/c", "/d")
    assert job.notify() == ["d"]


def test_changes_that_someone_throws_away_do_not_come_back(job):
    job.build(GOOD)
    job.deploy()
    job.build(GOOD | {"secret": "Merger"})
    shutil.move("changes.json", "old.json")
    job.build(GOOD | {"d": "New"})
    assert job.notify() == ["d"]
