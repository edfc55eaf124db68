"""Faults that real generators make, and that look sound to a schema."""

import tarfile
from collections import Counter
from pathlib import Path

import pytest
from servers import Reply
from support import (
    BASE,
    SHARED,
    canonical,
    document,
    entry,
    found,
    hreflang,
    index,
    needs_shared,
    page,
    run,
    short,
    site_folder,
    urlset,
    write,
)

from sitemapsmith import Site, check

IMAGE = "<image:image><image:loc>{}</image:loc></image:image>"


@pytest.mark.parametrize("tag", ["<lastmod></lastmod>", "<lastmod/>", "<lastmod> </lastmod>"])
def test_an_empty_date(built, tag):
    sitemap = write("a.xml", urlset(entry("/a", tag), "/b"))
    assert found(check(sitemap), "bad-lastmod") == ["/a"]
    assert not check(sitemap).ok
    assert [note["action"] for note in built(sitemap).notes("bad-lastmod")] == ["warning"]

    child = f"<sitemap><loc>{BASE}/a.xml</loc>{tag}</sitemap>"
    index = write("sitemap.xml", document("sitemapindex", [child]))
    assert found(check(index), "bad-lastmod") == ["/a", "/a.xml"]


@pytest.mark.parametrize(
    ("path", "rule", "published"),
    [
        ("//garden/", "doubled-slash", None),
        ("/shop//garden", "doubled-slash", None),
        (f"/{BASE}/a", "repeated-address", "/a"),
        (f"{BASE}/a", "repeated-address", "/a"),
        ("/https:/www.example.com/a", "repeated-address", "/a"),
        (f"/{BASE}/{BASE}/a?b=1", "repeated-address", "/a?b=1"),
        ("/https://cdn.example.net/a", "repeated-address", None),
        ("/p?a=1&amp;b=2", "double-escaped", "/p?a=1&b=2"),
        ("/p?a=1&amp;amp;b=2", "double-escaped", "/p?a=1&b=2"),
        ("/p?a=1&#038;b=2", "double-escaped", "/p?a=1&b=2"),
        ("/p?a=1&amp%3Bb=2", "double-escaped", "/p?a=1&b=2"),
        ("/blog/[slug]", "placeholder", "/blog/%5Bslug%5D"),
        ("/%5B%5B...all%5D%5D/x", "placeholder", None),
        ("/:id", "placeholder", None),
        ("/{{ url }}", "placeholder", "/%7B%7B%20url%20%7D%7D"),
        ("/p?id=$%7Bid%7D", "placeholder", None),
        ("/posts/%3Cint:pk%3E/", "placeholder", None),
        ("/404.html", "non-page-listed", None),
        ("/ko/404/", "non-page-listed", None),
        ("/apple-icon.png", "non-page-listed", None),
        ("/manifest.webmanifest", "non-page-listed", None),
    ],
)
def test_an_address_that_is_no_page(built, path, rule, published):
    loc = (BASE + path).replace("&", "&amp;")
    sitemap = write("s.xml", urlset("/", f"<url><loc>{loc}</loc></url>"))
    report = check(sitemap, BASE)
    assert found(report, rule) == [path]
    assert found(report) - {"unescaped-url"} == {rule}
    build = built(sitemap)
    assert build.urls == ["/", published or path]
    is_mended = published and rule != "placeholder"
    assert [note["action"] for note in build.notes(rule)] == ["changed" if is_mended else "warning"]


def test_the_address_twice_in_an_image_and_under_a_base_path(built):
    base = f"{BASE}/repo"
    sitemap = write(
        "s.xml", urlset(entry(f"{base}/{base}/a", IMAGE.format(f"{base}/{base}/a.jpg")))
    )
    assert len(found(check(sitemap, base), "repeated-address")) == 2
    image = built(sitemap, base).entries["/repo/a"].element.findtext("{*}image/{*}loc")
    assert image == f"{base}/a.jpg"


@pytest.mark.parametrize(
    "paths",
    [
        ["/web/2020/https://www.example.com/a", "/go?to=https://www.example.com//a"],
        ["/%5B%EA%B3%B5%EC%A7%80%5D", "/%5B2024%5D-review", "/list?a%5Bb%5D=1", "/a:b"],
        ["/p?q=%7B%22a%22:%7B%22b%22:1%7D%7D", "/p?amp=1&amp;b=2", "/tom&amp;jerry"],
        ["/403", "/404", "/405", "/500"],
        ["/rooms/404", "/http-404.html", "/500-recipes"],
        ["/wiki/File:Mug.png", "/wiki/File%3AMug.jpg", "/view?f=/a.png", "/tags/vue.js", "/a.pdf"],
    ],
)
def test_pages_that_only_look_like_those(paths):
    image = IMAGE.format(f"{BASE}/cdn-cgi/image/w=80/{BASE}/a.jpg")
    assert check(write("s.xml", urlset(*paths, entry("/", image)))).findings == []


PROSE = "<main><p>Our mugs are thrown by hand in Icheon, and fired twice in a wood kiln.</p></main>"


@pytest.fixture(params=["folder", "live"])
def audit(request, serve):
    """Checks the same files as a folder, and as a site that is served."""

    def check_pages(files, **site):
        routes = {f"/{name}".removesuffix("index.html"): body for name, body in files.items()}
        for name in (name for name in routes if name.endswith((".jpg", ".pdf"))):
            routes[name] = Reply(routes[name], headers={"Content-Type": "image/jpeg"})
        target = site_folder(files) if request.param == "folder" else serve(routes).url
        return check(target, Site(BASE, **site), pages=True)

    return check_pages


def messages(report, rule):
    return sorted(f.message.replace(BASE, "") for f in report.findings if f.rule == rule)


def test_a_listed_image_that_is_missing(audit):
    locs = (f"{BASE}/here.jpg", f"{BASE}/gone.jpg", "https://cdn.example.net/a.jpg")
    sitemap = urlset(entry("/", "".join(map(IMAGE.format, locs))))
    report = audit({"index.html": page(), "here.jpg": "JFIF", "sitemap.xml": sitemap})
    assert (found(report), found(report, "image-broken")) == ({"image-broken"}, ["/gone.jpg"])
    assert report.findings[0].page == f"{BASE}/"
    assert report.remarks == ("Not checked: 1 image that the site does not serve itself.",)


def test_a_build_that_sees_the_site_warns_of_a_missing_image(built, serve):
    files = {"index.html": page("", "<img src=/here.jpg><img src=/gone.jpg>"), "here.jpg": "JFIF"}
    images = IMAGE.format(f"{BASE}/here.jpg") + IMAGE.format(f"{BASE}/gone.jpg")
    server = serve({"/": page(), "/here.jpg": "JFIF", "/sitemap.xml": urlset(entry("/", images))})
    from_folder = built(site_folder(files), images=True)
    for build in (from_folder, built(f"{server.url}/sitemap.xml", verify=True)):
        notes = [(note["action"], note["input"]) for note in build.notes("image-broken")]
        assert notes == [("warning", f"{BASE}/gone.jpg")]


@pytest.mark.parametrize("has_canonical", [False, True])
def test_two_listed_pages_that_are_the_same(audit, has_canonical):
    paths = ["/mugs.html", "/shop/cups.html"]
    text = PROSE.replace("</p>", " Each is glazed in celadon, and signed on its foot.</p>")
    files = {path[1:]: page(canonical(path) * has_canonical, text) for path in paths}
    files |= {"index.html": page("", "", *paths), "sitemap.xml": urlset("/", *paths)}
    report = audit(files)
    assert found(report, "duplicate-page") == paths[1:]
    # A page that names itself as canonical is listed by a build, and so is only advice.
    expected = (
        (set(), ["it looks like another page"])
        if has_canonical
        else ({"duplicate-page"}, ["gives the same page as /mugs.html"])
    )
    assert (found(report), messages(report, "duplicate-page")) == expected


def test_versions_for_two_regions_and_frames_for_scripts_are_no_copies(audit):
    links = hreflang(en_US=f"{BASE}/us.html", en_GB=f"{BASE}/gb.html")
    frames = [f"/app{number}.html" for number in range(5)]
    files = {
        path[1:]: page(canonical(path), f"<script></script>{PROSE}".replace("mugs", "jugs"))
        for path in frames
    }
    files |= {"us.html": page(links, PROSE), "gb.html": page(links, PROSE)}
    paths = [f"/{name}" for name in files]
    report = audit(files | {"index.html": page("", "", *paths), "sitemap.xml": urlset("/", *paths)})
    assert found(report) == set()


@pytest.mark.parametrize(
    "html",
    [
        "<title>Page not found | Shop</title><p>Sorry.</p>",
        "<title>상점</title><main><h1>페이지를 찾을 수 없습니다</h1></main>",
    ],
)
def test_a_soft_404(audit, built, html):
    files = {"index.html": page("", "", "/a.html"), "a.html": html}
    report = audit(files | {"sitemap.xml": urlset("/", "/a.html")})
    assert found(report, "soft-404") == ["/a.html"]
    assert messages(report, "soft-404")[0].endswith("; linked from /")
    assert built(site_folder(files, "source")).urls == ["/"]


def test_a_page_that_only_its_own_history_links_to(audit):
    noindex = "<meta name=robots content=noindex>"
    files = {
        "index.html": page("", "", "/list.html"),
        "list.html": page(noindex, "", "/old.html"),
        "old.html": page('<meta http-equiv=refresh content="0;url=/deep.html">'),
        "deep.html": page(),
        "wiki.html": page("", "", "/history.html"),
        "history.html": page(noindex, "", "/wiki.html"),
        "sitemap.xml": urlset("/", "/deep.html", "/wiki.html"),
    }
    report = audit(files)
    assert (found(report), found(report, "page-orphan")) == ({"page-orphan"}, ["/wiki.html"])
    assert messages(report, "page-orphan")[0].endswith("such as /history.html")


@pytest.mark.parametrize("folder", ["ko", "docs"])
def test_a_home_page_that_is_all_script_makes_no_site_of_orphans(audit, folder):
    paths = [f"/{folder}/", *(f"/{folder}/p{number}.html" for number in range(25))]
    files = {
        f"{path[1:]}{'index.html' * path.endswith('/')}": page("", "", *paths) for path in paths
    }
    files |= {"index.html": page(), "alone.html": page()}
    report = audit(files | {"sitemap.xml": urlset("/", "/alone.html", *paths)})
    assert found(report, "page-orphan") == ["/alone.html"]
    assert len(report.remarks) == (folder == "docs")


def test_broken_and_unlisted_pages_say_what_links_to_them(audit):
    links = ["/typo.html", "/gone.html", "/new.html", "/gone.pdf", "/here.pdf", "/moved.html"]
    harmless = ["/legacy/x.html", "/cdn-cgi/l/email-protection", "https://example.net/x", "#top"]
    files = {
        "index.html": page("", "", "/a.html", *links, *harmless),
        "a.html": page("", "", "/typo.html", "/gone.html"),
        "moved.html": page('<meta http-equiv=refresh content="0;url=/nowhere.html">'),
        "new.html": page(),
        "here.pdf": "%PDF",
        "sitemap.xml": urlset("/", "/a.html", "/gone.html"),
    }
    report = audit(files, exclude=["/legacy/**"])
    broken = [
        (short(f.page), short(f.url), f.cause) for f in report.findings if f.rule == "link-broken"
    ]
    assert sorted(broken, key=str) == [
        ("/", "/gone.html", "page-broken"),
        ("/", "/gone.pdf", None),
        ("/", "/moved.html", None),
        ("/", "/typo.html", None),
        ("/a.html", "/gone.html", "page-broken"),
        ("/a.html", "/typo.html", None),
    ]
    assert messages(report, "page-broken")[0].endswith("; linked from / and 1 more page")
    assert messages(report, "page-not-listed")[0].endswith("; linked from /")


def test_a_folder_without_its_own_styles_cannot_speak_for_other_files():
    home = page('<link rel=stylesheet href="/site.css">', "", "/guide.pdf", "/typo/")
    site_folder({"index.html": home, "sitemap.xml": urlset("/")})
    assert found(check("dist", pages=True), "link-broken") == ["/typo/"]
    write("dist/site.css", "")
    assert found(check("dist", pages=True), "link-broken") == ["/guide.pdf", "/typo/"]


def test_a_false_folder_before_every_url_is_pointed_out():
    files = {"index.html": page("", "", "a.html"), "a.html": page()}
    site_folder(files | {"sitemap.xml": urlset("/en/", "/en/a.html")})
    assert f"taken to be served at {BASE}/en/" in run("check", "dist", "--pages").stdout
    assert len(found(check("dist", BASE, pages=True), "page-broken")) == 2


def test_exclude_applies_to_every_finding():
    faults = "<lastmod>soon</lastmod><lastmodified>1</lastmodified>"
    legacy = [entry(f"/legacy/{name}", faults) for name in ("a", "b?utm_source=x", "c?password=y")]
    write("sitemap.xml", index("/shop/a.xml"))
    write("shop/a.xml", urlset(*legacy, "/shop/a#top"))
    assert len(found(check("sitemap.xml"))) > 4
    report = check("sitemap.xml", Site(BASE, exclude=["/legacy/**"]))
    assert [finding.rule for finding in report.findings] == ["fragment"]
    assert "by --include or --exclude" in report.remarks[0]


@needs_shared
def test_the_corpus_raises_no_false_alarm_under_these_rules():
    rules = "doubled-slash repeated-address double-escaped placeholder non-page-listed"
    rules += " image-broken link-broken duplicate-page soft-404 page-orphan"
    reports = {path.name: check(path) for path in (SHARED / "corpus/published").glob("*.xml*")}
    for archive in (SHARED / "corpus/sites").glob("*.tar.xz"):
        with tarfile.open(archive) as tar:
            tar.extractall(archive.name, filter="data")
        folder = min(
            Path(archive.name).rglob("sitemap*.xml"), key=lambda path: len(path.parts)
        ).parent
        reports[archive.name] = check(folder, pages=True)
    alarms = Counter(
        (name, finding.rule)
        for name, report in reports.items()
        for finding in report.findings
        if finding.rule in rules.split()
    )
    assert alarms == {("jekyll-antennapod-de.xml", "non-page-listed"): 1}  # it lists main.css


@pytest.mark.parametrize("title", ["Sorry!", "Oops!", "죄송합니다."])
def test_a_short_post_that_only_apologizes_is_no_soft_404(built, title):
    post = f"<title>{title} | Blog</title><main><h1>{title}</h1><p>We close on Monday.</p></main>"
    assert built(site_folder({"index.html": page(), "a.html": post})).urls == ["/", "/a.html"]


def test_a_section_that_is_named_like_a_language_can_be_an_orphan():
    korean = page().replace("<html>", "<html lang=ko>")
    files = dict.fromkeys(["index.html", "ko/index.html", "cs/index.html"], korean)
    site_folder(files | {"sitemap.xml": urlset("/", "/ko/", "/cs/")})
    assert found(check("dist", pages=True), "page-orphan") == ["/cs/"]
