"""--only-section replaces one section, and leaves what a build of everything would."""

import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BASE, LINKED, entries, locs_of, page, run, site_folder, snapshot, urlset, write

from sitemapsmith import News, Page, RefusedError, Site, UsageError, build, check, read

BILINGUAL = Site(BASE, locales={"ko": "/", "en": "/en/"}, x_default="en")


def paths(folder, count):
    return [f"/{folder}/{number}" for number in range(count)]


def everything(sections, site=BASE, **options):
    shutil.rmtree("whole", ignore_errors=True)
    pages = [
        replace(
            item if isinstance(item, Page) else Page(item),
            section=None if name == "pages" else name,
        )
        for name, items in sections.items()
        for item in items
    ]
    build(pages, site, out="whole", **options)
    return snapshot("whole")


def in_turn(sections, site=BASE, **options):
    for name, items in sections.items():
        result = build(items, site, out="site", only_section=name, **options)
    return result


LAYOUTS = [
    {},
    {"max_urls": 7, "stylesheet": True, "robots": True},
    {"split_by_language": True, "gzip": False, "name": "sitemap-index.xml"},
    {"files_url": "https://cdn.example.net/", "name": "sitemap.xml.gz"},
]


@pytest.mark.parametrize("options", LAYOUTS)
@pytest.mark.parametrize("site", [BASE, BILINGUAL])
def test_teams_publish_at_different_times(site, options):
    article = Page("/news/1", news=News("Daily", "ko", datetime.now(UTC), "A title"))
    sections = {
        "pages": ["/", "/en/"],
        "docs": [*paths("docs", 25), *paths("en/docs", 9), article],
        "docs-it": paths("it", 3),
        "상품": paths("shop", 30),
    }
    result = in_turn(sections, site, **options)
    assert snapshot("site") == everything(sections, site, **options)
    assert (result.urls_before, result.urls, result.rows) == (40, 70, 30)
    assert sum(file.bytes for file in result.files) == sum(f.bytes for f in check("site").files)

    sections["docs"] = paths("docs", 18)
    untouched = {path: path.stat().st_mtime_ns for path in Path("site").glob("sitemap-sangpum*")}
    in_turn({"docs": sections["docs"]}, site, allow_shrink=True, **options)
    assert snapshot("site") == everything(sections, site, **options)
    assert untouched == {path: path.stat().st_mtime_ns for path in untouched} != {}


_PATHS = st.sampled_from([f"{start}/{n}" for start in ("", "/en", "/ja") for n in "abcd한"])
_STEPS = st.lists(
    st.tuples(st.sampled_from(["blog", "docs", "pages"]), st.sets(_PATHS, min_size=1)),
    max_size=5,
    min_size=2,
)


@given(_STEPS, st.booleans(), st.sampled_from([None, 4]))
def test_translations_in_other_sections_gain_and_lose_their_links(steps, is_split, max_urls):
    site = Site(BASE, locales={"ko": "/", "en": "/en/", "ja": "/ja/"}, x_default="en")
    options, sections = {"split_by_language": is_split, "max_urls": max_urls}, {}
    shutil.rmtree("site", ignore_errors=True)
    for name, wanted in steps:
        taken = {path for other in sections.keys() - {name} for path in sections[other]}
        if own := sorted(wanted - taken):
            sections[name] = own
            in_turn({name: own}, site, **options)
            assert snapshot("site") == everything(sections, site, **options)


@pytest.mark.parametrize("order", [("blog", "docs"), ("docs", "blog"), ("docs", "pages")])
def test_a_page_of_two_sections_is_listed_once(order):
    sections = {name: ["/", f"/{name}"] for name in order}
    assert "lists 1 page of this one too" in in_turn(sections).hints[0]
    assert snapshot("site") == everything(sections)


def test_one_export_serves_every_team_and_its_groups_pair_their_pages():
    rows = "loc,lang,group,section\n/가,ko,1,KO\n/a,en,1,en\n/b,en,2,en\n/,,,\n"
    write("all.csv", rows)
    for name in ("ko", "en", "pages"):
        done = run("build", "all.csv", "--base-url", BASE, "--out", "site", "--only-section", name)
        assert (done.returncode, "--only-section rules it out" in done.stderr) == (0, True)
    build("all.csv", BASE, out="whole")
    assert snapshot("site") == snapshot("whole")
    assert entries("site")["/a"].links.keys() == {"en", "ko"}
    with pytest.raises(UsageError, match="No row is of the section dosc, but of: en, ko, pages"):
        build("all.csv", BASE, out="site", only_section="dosc")


def test_a_page_that_only_an_alternate_names_is_the_sections():
    sections = {"blog": ["/b"], "docs": [Page("/d", alternates={"ko": "/d", "en": "/en/d"})]}
    in_turn(sections)
    assert snapshot("site") == everything(sections)
    assert entries("site")["/en/d"].file == "sitemap-docs.xml.gz"
    assert in_turn({"en": ["/en/d"]}).hints == []  # until a section has a row for it
    assert snapshot("site") == everything(sections | {"en": ["/en/d"]})


def test_a_page_that_gets_no_links_takes_no_other_pages_section(built):
    rivals = [Page(f"/{n}", alternates={"ko": f"/{n}", "en": "/en/a"}) for n in range(2)]
    done = built([*rivals, Page("/blog/", lang="ko", section="blog")])
    assert entries(done.out)["/en/a"].file == "sitemap-pages.xml.gz"


def test_a_teams_own_options_leave_the_others_pages_alone():
    in_turn({"en": ["/en/a", "/en/b?sort=1"]}, BILINGUAL)
    narrow = Site(BASE, locales={"ko": "/", "en": "/en/"}, include=["/a"])
    in_turn({"ko": ["/a"]}, narrow)
    assert sorted(entries("site")) == ["/a", "/en/a", "/en/b?sort=1"]
    before = snapshot("site")
    for site, cause in [
        (
            Site(BASE, locales={"ko": "/", "en": "/en/"}, drop_params=["sort"]),
            "would change its URL",
        ),
        ("https://staging.example.com", "give the same --base-url"),
    ]:
        with pytest.raises(UsageError, match=cause):
            in_turn({"ko": ["/a"]}, site)
    assert snapshot("site") == before


def test_the_guard_watches_the_section_however_large_the_rest():
    in_turn({"shop": paths("shop", 500), "docs": paths("docs", 30)})
    before = snapshot("site")
    with pytest.raises(RefusedError, match="The section docs has 30 URLs") as error:
        in_turn({"docs": paths("docs", 5)})
    assert error.value.result.urls_before == 530
    with pytest.raises(UsageError, match="No URL to list"):
        in_turn({"docs": []})
    assert snapshot("site") == before


def test_another_tools_sitemap_is_not_replaced_by_one_section():
    write("site/sitemap.xml", urlset("/docs/0", "/about"))
    with pytest.raises(RefusedError, match="would drop 1 URL"):
        in_turn({"docs": paths("docs", 30)})


def test_links_and_the_stylesheet_outlast_another_teams_build():
    write(f"site{LINKED}", urlset("/blog/a"))
    in_turn({"shop": ["/a"]}, link_sitemaps=[LINKED], stylesheet=True)
    in_turn({"docs": ["/b"]})
    assert locs_of("site/sitemap.xml")[-1] == BASE + LINKED
    assert "sitemap.css" in snapshot("site")


def test_a_team_with_pages_on_one_of_two_hosts():
    site = Site(BASE, locales={"en": "/", "ko": "https://example.kr/"})
    sections = {"shop": ["/a", "https://example.kr/a"], "docs": ["https://example.kr/d"]}
    in_turn(sections, site, robots=True)
    assert snapshot("site") == everything(sections, site, robots=True)
    sections["docs"] = ["/d"]
    in_turn({"docs": ["/d"]}, site, robots=True)
    assert snapshot("site") == everything(sections, site, robots=True)


def test_files_whose_stamps_do_not_name_their_section():
    options = {"split_by_language": True, "gzip": False}
    sections = {"docs": ["/d", "/en/d"], "docs-api": ["/api"]}
    in_turn(sections, BILINGUAL, **options)
    for path in Path("site").iterdir():  # as release 0.1.0 wrote them
        path.write_text(re.sub(r" of=\S+", "", path.read_text()))
    sections["docs"] += ["/e"]
    in_turn({"docs": sections["docs"]}, BILINGUAL, **options)
    assert {url: entry.file for url, entry in entries("site").items()} == {
        "/api": "sitemap-docs-api-ko.xml",
        "/en/d": "sitemap-docs-en.xml",
        **dict.fromkeys(["/d", "/e"], "sitemap-docs-ko.xml"),
    }


def test_a_folder_and_a_crawl_as_sections(serve):
    site = serve({"/": page("", "", "/shop"), "/shop": page("", "Shop")})
    build(site_folder({"docs/a.html": page()}), site.url, out="site", only_section="docs")
    build(site.url, out="site", only_section="shop")
    assert {url.removeprefix(site.url): e.file for url, e in entries("site").items()} == {
        "/docs/a.html": "sitemap-docs.xml.gz",
        **dict.fromkeys(["/", "/shop"], "sitemap-shop.xml.gz"),
    }
    assert "/docs/a.html" not in site.paths


def test_pairs_that_an_export_changes_do_not_linger_in_the_other_section():
    rows = "loc,lang,group,section\n/가,ko,{},ko\n/나,ko,{},ko\n/a,en,1,en\n/b,en,2,en\n"
    build(write("all.csv", rows.format(1, 2)), BASE, out="site")
    for groups in ((2, 1), (2, "")):
        write("all.csv", rows.format(*groups))
        build("all.csv", BASE, out="site", only_section="ko", strict=True)
        build("all.csv", BASE, out="whole")
        assert snapshot("site") == snapshot("whole")


def test_a_section_has_the_last_word_on_its_own_pages_translations():
    def paired(korean, english):
        return Page(korean, alternates={"ko": korean, "en": english})

    sections = {"en": ["/a", "/b"], "ko": [paired("/1", "/a"), "/2"]}
    in_turn(sections)
    for korean in ([paired("/1", "/b"), "/2"], ["/1", paired("/2", "/b")]):
        in_turn({"ko": korean}, strict=True)
        assert snapshot("site") == everything(sections | {"ko": korean})
    in_turn({"en": ["/a", "/b", "/c"]}, strict=True)
    assert entries("site")["/b"].links == {"en": "/b", "ko": "/2"}


def test_sections_that_are_named_for_languages():
    sections = {"ko": ["/a"], "docs-en": ["/en/d"], "en": ["/en/a"]}
    in_turn(sections, BILINGUAL, split_by_language=True)
    assert snapshot("site") == everything(sections, BILINGUAL, split_by_language=True)


def test_articles_stay_their_teams_through_a_build_from_what_was_read():
    article = News("Daily", "ko", datetime.now(UTC), "A title")
    sections = {name: [Page(f"/{name}", news=article)] for name in ("news", "docs")}
    in_turn(sections)
    build(list(read("site")), BASE, out="site")
    sections["docs"] = ["/other"]
    in_turn({"docs": ["/other"]})
    assert snapshot("site") == everything(sections)


def by_file(folder="site"):
    return {url: entry.file for url, entry in entries(folder).items()}


@pytest.mark.parametrize(
    "names",
    [("C++", "C#"), ("是", "事"), ("C#", "c"), ("c", "C#"), ("a b", "a-b"), ("pages!", "pages")],
)
def test_names_that_differ_are_different_sections(names):
    first, second = names
    for more in ([], ["/more"]):
        in_turn({first: ["/first", *more], second: ["/second"]})
        assert sorted(by_file()) == ["/first", *more, "/second"]
    in_turn({second: ["/other"]})
    assert sorted(by_file()) == ["/first", "/more", "/other"]
    everything({first: ["/first"], second: ["/second"]})
    assert len(set(by_file("whole").values())) == 2
    build(["/new"], BASE, out="whole", only_section=second)
    assert sorted(by_file("whole")) == ["/first", "/new"]


def test_letter_case_makes_no_other_section():
    in_turn({"Docs": ["/a"], " docs": ["/b"]})
    assert by_file() == {"/b": "sitemap-docs.xml.gz"}


@pytest.mark.parametrize("options", [{}, {"split_by_language": True}])
def test_sections_of_one_spelling_stay_apart_when_linked_or_read_back(options):
    in_turn({"C#": ["/a"], "C++": ["/en/a", "/b"]}, BILINGUAL, **options)
    in_turn({"C#": ["/a", "/c"]}, BILINGUAL, **options)
    assert entries("site")["/a"].links["en"] == "/en/a"
    build("site/sitemap.xml", BILINGUAL, out="again", **options)
    for out in ("site", "again"):
        build(["/d"], BILINGUAL, out=out, only_section="C++", **options)
        assert sorted(by_file(out)) == ["/a", "/c", "/d"]


def test_a_crawl_of_one_section_asks_for_no_other_sections_pages(serve):
    site = serve({"/": page("", "Home"), "/api": page("", "API")})
    build(["/api"], site.url, out="site", only_section="docs-api")
    build(site.url, out="site", only_section="docs")
    assert "/api" not in site.paths


def test_a_section_that_is_named_like_a_language_of_another_stays():
    in_turn({"docs-de": ["/handbuch"]}, BILINGUAL)
    in_turn({"docs": ["/d", "/en/d"]}, BILINGUAL, split_by_language=True)
    assert by_file()["/handbuch"] == "sitemap-docs-de.xml.gz"


@pytest.mark.parametrize("gzip", [True, False])
@pytest.mark.parametrize("kept_bytes", [None, 10, -12])
def test_another_sections_file_is_missing_or_cut(gzip, kept_bytes):
    in_turn({"shop": paths("shop", 30), "docs": ["/d"]}, gzip=gzip)
    file = Path("site", by_file()["/shop/0"])
    file.unlink() if kept_bytes is None else file.write_bytes(file.read_bytes()[:kept_bytes])
    before = snapshot("site")
    with pytest.raises(RefusedError, match=re.escape(file.name)):
        in_turn({"docs": ["/e"]}, gzip=gzip)
    assert snapshot("site") == before
    if kept_bytes != 10:  # with its stamp gone, the file may be someone else's
        in_turn({"shop": paths("shop", 30), "docs": ["/e"]}, gzip=gzip)
        assert len(by_file()) == 31


def test_a_whole_build_by_mistake_names_each_section_that_would_go():
    in_turn({"shop": paths("shop", 50), "docs": paths("docs", 5), "jobs": ["/job"]})
    with pytest.raises(RefusedError, match=r"2 live sections: docs \(5 URLs\), jobs \(1 URL\)"):
        build(paths("shop", 50), BASE, out="site")


def article(loc):
    return Page(loc, news=News("Daily", "en", datetime.now(UTC), "A title"))


@pytest.mark.parametrize("way", ["in turn", "in reverse", "together", "read back"])
@pytest.mark.parametrize(
    ("sections", "options"),
    [
        ({"docs": ["/en/d", "/k"], "docs-en": ["/en/x"]}, {"split_by_language": True}),
        ({"pages": ["/en/d", "/k"], "en": ["/en/x"]}, {"split_by_language": True}),
        ({"docs": [article("/d"), "/k"], "docs-news": ["/x"]}, {}),
        ({"pages": [article("/d"), "/k"], "news": ["/x", "/en/d"]}, {}),
    ],
)
def test_sections_that_want_one_file_name_stay_apart(sections, options, way):
    if way.startswith("in"):
        order = reversed(sections.items()) if way == "in reverse" else sections.items()
        in_turn(dict(order), BILINGUAL, **options)
    else:
        everything(sections, BILINGUAL, **options)
        if way == "together":
            shutil.copytree("whole", "site")
        else:
            build("whole/sitemap.xml", BILINGUAL, out="site", **options)
    shutil.copytree("site", "published")
    for name in sections:
        shutil.rmtree("site")
        shutil.copytree("published", "site")
        in_turn({name: ["/en/new"]}, BILINGUAL, **options)
        (other,) = (pages for key, pages in sections.items() if key != name)
        assert set(by_file()) == {"/en/new", *(getattr(page, "loc", page) for page in other)}
        assert check("site", BILINGUAL).ok


def test_one_new_address_is_the_rename_of_only_one_page():
    in_turn({name: [f"/{name}/{n}" for n in range(10)] for name in ("shop", "docs", "jobs")})
    before = snapshot("site")
    with pytest.raises(RefusedError, match="30 URLs, and this build would leave 0"):
        build([f"/item/{n}" for n in range(40)], BASE, out="site")
    assert snapshot("site") == before


@pytest.mark.parametrize(
    ("products", "loss"), [(400, "lists 430 URLs"), (1000, "^The section notice has 30 URLs")]
)
def test_a_renamed_section_does_not_hide_the_loss_of_one_with_the_same_numbers(products, loss):
    sizes = {"shop": products, "notice": 30}
    in_turn({name: [f"/{name}/{n}" for n in range(size)] for name, size in sizes.items()})
    before = snapshot("site")
    with pytest.raises(RefusedError, match=f"{loss}, and this build would leave 0"):
        build([Page(f"/goods/{n}", section="shop") for n in range(products)], BASE, out="site")
    assert snapshot("site") == before


def test_an_address_that_the_index_has_to_escape():
    sections = {"shop": paths("shop", 3), "blog": paths("blog", 3), "docs": paths("docs", 3)}
    in_turn(sections, files_url=f"{BASE}/r&d/")
    assert snapshot("site") == everything(sections, files_url=f"{BASE}/r&d/")
