"""build --changes and notify --changes, and a build's result for a scheduler."""

import json
from pathlib import Path

import pytest
from lxml import etree
from servers import Reply
from support import BASE, entry, page, run, site_folder, snapshot, urlset, write

from sitemapsmith import IncompleteError, Page, RefusedError, Site, UsageError, build, diff, notify
from sitemapsmith.publish.folder import FolderStore

KEY = "0123456789abcdef"


def waiting(base=BASE):
    return json.loads(Path("changes.json").read_text().replace(base, ""))


def night(*pages, site=BASE, **options):
    return build(pages, site, out="site", changes="changes.json", **options)


def test_changes_pile_up_until_they_are_sent(serve):
    base = serve().url
    build(["/same", "/dated", "/gone", "/back"], base, out="site")
    night("/same", Page("/dated", "2025-03-09"), "/new", "/brief", site=base)
    dated = Page("/dated", "2025-03-09", priority=1), Page("/new", "2025-03-09")
    result = night("/same", *dated, "/back", site=base)
    assert waiting(base) == {
        "added": ["/back", "/new"],
        "removed": ["/brief", "/gone"],
        "changed": {"/dated": ["lastmod", "priority"]},
        "unchanged": 1,
    }
    assert result.changes.to_dict() == {"added": 1, "removed": 1, "changed": 2, "unsent": 5}
    engine, before = serve({"/": Reply()}), waiting()
    assert (
        len(notify(changes="changes.json", key=KEY, endpoint=engine.url, dry_run=True)[0].urls) == 5
    )
    assert (engine.requests, waiting()) == ([], before)
    arguments = ["notify", "--changes", "changes.json", "--key", KEY, "--endpoint", engine.url]
    assert "5 URLs: accepted" in run(*arguments).stderr
    assert (run(*arguments).stderr, len(engine.requests)) == ("Nothing has changed.\n", 1)


def test_only_what_was_accepted_leaves_the_file(serve):
    urls = [f"{BASE}/a", "https://example.kr/가", "/no-host"]
    write("changes.json", json.dumps({"added": urls, "removed": [], "changed": {}}), "utf-16")
    engine = serve({"/": [Reply(), Reply(status=403)]})
    done = run("notify", "--changes", "changes.json", "--key", KEY, "--endpoint", engine.url)
    assert (done.returncode, waiting()["added"]) == (3, urls[1:2])


def test_the_changes_are_those_that_diff_finds_however_the_files_split():
    site = Site(BASE, locales={"ko": "/", "en": "/en/"})
    old = [Page(f"/{n}", f"2025-03-0{n % 3 + 1}", section="ab"[n % 2]) for n in range(60)]
    new = [Page(f"/{n}", f"2025-03-0{n % 4 + 1}", section="abc"[n % 3]) for n in range(9, 99)]
    for out in ("site", "old"):
        build(old, site, out=out, max_urls=10, gzip=False)
    night(*new, "/en/12", site=site, max_urls=7)
    assert json.loads(Path("changes.json").read_text()) == diff("old", "site").to_dict()


def test_one_sections_changes():
    build([Page("/a", section="blog"), Page("/b", section="docs")], BASE, out="site")
    night("/c", only_section="docs")
    assert waiting() == {"added": ["/c"], "removed": ["/b"], "changed": {}, "unchanged": 1}


def test_another_tools_sitemap_was_live_and_its_secrets_are_not_kept():
    write("site/sitemap_index.xml", urlset("/same", "/gone", "/a?password=hunter2"))
    night("/same", "/new")
    assert waiting() == {"added": ["/new"], "removed": ["/gone"], "changed": {}, "unchanged": 1}


@pytest.mark.parametrize(
    ("answer", "added", "removed"),
    [
        (None, ["/b.html"], ["/gone"]),
        (404, ["/a.html", "/b.html"], []),
        (503, ["/a.html", "/b.html"], []),
    ],
)
def test_a_new_checkout_is_compared_with_what_the_site_serves(serve, answer, added, removed):
    site = serve()
    served = urlset(f"{site.url}/a.html", f"{site.url}/gone")
    site.routes["/sitemap.xml"] = Reply(status=answer) if answer else served
    generated = urlset(entry(f"{site.url}/a.html"), entry(f"{site.url}/b.html"))
    site_folder({"a.html": page(), "b.html": page(), "sitemap.xml": generated})
    result = build("dist", site.url, changes="changes.json")
    assert (waiting(site.url)["added"], waiting(site.url)["removed"]) == (added, removed)
    assert any("cannot be read" in hint for hint in result.hints) == (answer == 503)


def test_a_build_that_publishes_nothing_records_nothing():
    build([f"/{number}" for number in range(30)], BASE, out="site")
    night("/new", dry_run=True, allow_shrink=True)
    with pytest.raises(RefusedError):
        night("/new")
    assert not Path("changes.json").exists()


def test_a_change_is_recorded_before_it_goes_live(monkeypatch):
    def fail(*_):
        raise OSError("cut off")

    build(["/a"], BASE, out="site")
    before = snapshot("site")
    with monkeypatch.context() as patch, pytest.raises(IncompleteError, match="--changes"):
        patch.setattr(FolderStore, "put", fail)
        night("/a", "/b")
    assert snapshot("site") == before


@pytest.mark.parametrize(
    "text", ["loc\n/a", "[]", '{"added": [1], "removed": [], "changed": {}}', "[" * 9999]
)
def test_a_file_of_something_else_is_left_alone(text):
    write("changes.json", text)
    with pytest.raises(UsageError, match="is not the JSON of build --changes"):
        night("/a")
    assert (Path("changes.json").read_text(), Path("site").exists()) == (text, False)


def test_mistakes_in_naming_the_file():
    Path("site").mkdir()
    with pytest.raises(UsageError, match="would be served"):
        build(["/a"], BASE, out="site", changes="site/changes.json")
    with pytest.raises(UsageError, match="does not exist"):
        notify(changes="changes.json", key=KEY, dry_run=True)
    with pytest.raises(UsageError, match="is empty"):  # as a diff that failed leaves it
        notify(changes=write("changes.json", ""), key=KEY, dry_run=True)
    with pytest.raises(UsageError, match="or else --changes"):
        notify("a.xml", "b.xml", changes="changes.json", key=KEY, dry_run=True)


def test_a_scheduler_gets_the_same_fields_whatever_happens():
    def outcome(source, *options):
        done = run("build", source, "--base-url", BASE, "--format", "json", *options)
        return done.returncode, json.loads(done.stdout)

    source = write("p.txt", "".join(f"/{number}\n" for number in range(30)))
    expected = build(source, BASE, dry_run=True).to_dict() | {"published": True}
    assert outcome(source) == (0, expected)
    status, refused = outcome(write("few.txt", "/a"))
    assert refused.keys() - expected.keys() == {"error", "exit_status"}
    assert (status, refused["exit_status"], refused["published"]) == (1, 1, False)
    assert (refused["urls_before"], refused["rows"], refused["notes"][0]["count"]) == (30, 1, 1)
    status, wrong = outcome("missing.csv", "--out", "s3://kim:hunter2@bucket")
    assert (status, wrong.keys(), "hunter2" in str(wrong)) == (2, refused.keys(), False)


def test_the_pages_of_a_sitemap_that_stays_are_not_removed():
    files = {"sitemap.xml": urlset("/a", "/gone"), "forum.xml": urlset("/forum/1")}
    site_folder(files | {"robots.txt": f"Sitemap: {BASE}/forum.xml"}, "site")
    night("/a")
    assert waiting()["removed"] == ["/gone"]


def test_an_earlier_sitemap_that_is_cut_off_is_pointed_out():
    write("site/sitemap.xml", urlset("/a", "/gone")[:-30])
    assert "sitemap.xml cannot be read whole" in night("/a").hints[0]


def minified(text):
    return text.replace("\n", "")


def indented(text):
    tree = etree.fromstring(text.encode()).getroottree()
    etree.indent(tree)
    return etree.tostring(tree, encoding="unicode").replace("<loc>", "<loc>\n  ")


@pytest.mark.parametrize("layout", [{}, {"max_urls": 2, "gzip": False}])
@pytest.mark.parametrize("reformat", [minified, indented])
def test_live_files_that_a_deployment_has_reformatted(reformat, layout):
    site = Site(BASE, locales={"ko": "/", "en": "/en/"})
    pages = ["/a", "/en/a", "/it's?a=1&b=2", Page("/c", "2025-03-09", images=["/c.jpg"])]
    build([*pages, "/gone"], site, out="site", **layout)
    for path in Path("site").iterdir():
        path.write_text(reformat(path.read_text()))
    night(*pages, site=site, **layout)
    assert waiting() == {"added": [], "removed": ["/gone"], "changed": {}, "unchanged": 4}
