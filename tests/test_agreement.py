"""Every way into the product gives one answer: whether a URL is listed, and what its links are."""

import re
import shutil
from dataclasses import fields, replace
from pathlib import Path

import polars as pl
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import redirect
from support import (
    BASE,
    absolute,
    canonical,
    entry,
    found,
    hreflang,
    page,
    short,
    site_folder,
    snapshot,
    urlset,
    write,
)

from sitemapsmith import Page, RefusedError, Site, UsageError, check, head_tags, read, tags
from sitemapsmith.clean.fields import FIELDS
from sitemapsmith.pipeline import link, merge
from sitemapsmith.rules.catalog import all_rules

LOCALES = {"ko": "/", "en": "/en/", "ja": "/ja/"}
BY_NAMES = {"ko": "/{slug}", "en": ["/en/{slug}", "/en/b"], "ja": "/ja/*"}
NOINDEX = '<meta name="robots" content="noindex">'
site_options = st.fixed_dictionaries(
    {},
    optional={
        "locales": st.sampled_from(
            [LOCALES, LOCALES | {"en-GB": "/en/"}, {"en": "/en/"}, BY_NAMES]
        ),
        "x_default": st.just("en"),
    },
)
paths = st.builds("{}{}".format, st.sampled_from(list(LOCALES.values())), st.sampled_from("abc"))
codes = st.sampled_from([*LOCALES, "en-US", "x-default", "jp", "ko_KR"])
targets = paths | st.sampled_from(["https://example.de/", "/%25EC%2586%258C", "/a#top", "/choose"])
VALUES = [
    *(f"<lastmod>{date}</lastmod>" for date in ("2025-03-09", "2025/3/9", "2025-03", "2999-01-01")),
    "<changefreq>Daily</changefreq>",
    "<priority>0.5</priority>",
    "<priority>N/A</priority>",
]


@st.composite
def declaring_sites(draw):
    """Sound clusters, in which a few things then go wrong. Gives each URL and its links."""
    rows = []
    for slug in draw(st.sets(st.sampled_from("abc"), min_size=1).map(sorted)):
        languages = draw(st.sets(st.sampled_from(list(LOCALES)), min_size=1).map(sorted))
        links = [(code, LOCALES[code] + slug) for code in languages]
        default = draw(st.sampled_from([[], [], [("x-default", links[0][1])]]))
        rows += [(url, links + default) for _, url in links]
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(rows) - 1))
        url, links = rows[at]
        kept = [link for link in links if draw(st.booleans())]
        more = (draw(codes), draw(targets))
        changes = [
            [(url, kept)],
            [(url, [*kept, more])],
            [(url, [*links, more])],
            [(url, links), (draw(targets), kept)],
            [],
        ]
        change = draw(st.sampled_from(changes))
        if change or len(rows) > 1:
            rows[at : at + 1] = change
        if draw(st.booleans()):  # a template's fault is on every page
            rows = [(url, [*links, more]) for url, links in rows]
    return rows


def as_entry(url, links, value=""):
    tag = '<xhtml:link rel="alternate" hreflang="{}" href="{}"/>'
    return entry(url, value + "".join(tag.format(code, absolute(href)) for code, href in links))


def faults(done):
    return {rule for rule in done.rules if all_rules()[rule].severity != "advice"}


@settings(max_examples=120)
@given(declaring_sites(), site_options, st.just("") | st.sampled_from(VALUES))
def test_a_strict_check_passes_exactly_where_a_rebuild_has_no_fault_to_report(
    built, rows, options, value
):
    sitemap = write("old.xml", urlset(as_entry(*rows[0], value), *(as_entry(*r) for r in rows[1:])))
    report, done = check(sitemap, Site(BASE, **options), strict=True), built(sitemap, **options)
    assert report.ok == (not faults(done))
    if "host-mismatch" not in done.rules:  # a build does not go on with a row that it leaves out
        # Nor does it look for the return of a link that it does not use.
        is_refused = any("another version" in n["message"] for n in done.notes("hreflang-conflict"))
        unused = {"hreflang-no-return"} if is_refused or "hreflang-no-self" in done.rules else set()
        assert faults(done) <= found(report) <= faults(done) | unused


@st.composite
def mixed_pages(draw):
    """The same sites, with some of their pages related by groups or by nothing."""
    pages = []
    for url, links in draw(declaring_sites()):
        own = next((code for code, href in links if href == url), None)
        ways = [{"alternates": dict(links)}, {"lang": own, "group": url[-1]}, {"lang": own}, {}]
        pages.append(Page(url, **draw(st.sampled_from(ways))))
    return pages


any_pages = mixed_pages() | strategies.pages


def build_any(built, pages, **options):
    return built([*pages, "/always"], **options)


@settings(max_examples=120)
@given(any_pages, site_options)
def test_what_a_strict_build_publishes_passes_a_strict_check(built, pages, options):
    done = build_any(built, pages, **options)
    report = check(done.out, Site(BASE, **options), strict=True)
    assert report.ok or any(group.example.action.is_fault for group in done.result.notes)


@settings(max_examples=120)
@given(any_pages, strategies.options, site_options)
def test_building_from_our_own_output_gives_the_same_bytes(built, pages, layout, options):
    options = layout | options
    done = build_any(built, pages, **options)
    if any("its group" in note["message"] for note in done.notes("hreflang-locale-mismatch")):
        del options["locales"]  # a sitemap cannot say that a group overruled them, as was noted
    assert snapshot(built(done.out / "sitemap.xml", **options).out) == snapshot(done.out)
    if not options.get("split_by_language"):
        assert snapshot(built(read(done.out), **options).out) == snapshot(done.out)


def moved(pages, number, renamed):
    """Another site of the same shape, with its own URLs, groups and languages."""

    def url(text):
        return re.sub(r"([^#?]*)", rf"\1-{number}", text, count=1)

    return [
        replace(
            page,
            loc=url(page.loc),
            lang=renamed.get(page.lang, page.lang),
            group=page.group and f"{page.group}-{number}",
            alternates={renamed.get(c, c): url(href) for c, href in page.alternates.items()},
        )
        for page in pages
    ]


@given(any_pages, site_options, st.lists(st.permutations(["de", "en", "ja", "ko"]), max_size=4))
def test_labels_and_shapes_give_what_the_resolver_gives_for_all_claims_at_once(
    built, pages, options, orders
):
    copies = (moved(pages, n, dict(zip(LOCALES, o, strict=False))) for n, o in enumerate(orders))
    pages = [*pages, *(page for copy in copies for page in copy)]
    quick, shapes_of = build_any(built, pages, **options), link.shapes_of
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(link, "shapes_of", lambda rows, site: shapes_of(as_one(rows), site))
        plain = build_any(built, pages, **options)
    assert quick.links == plain.links
    assert sorted(map(str, quick.report)) == sorted(map(str, plain.report))


def as_one(rows):
    return rows.with_columns(label=pl.lit(0, pl.UInt64))


@pytest.mark.parametrize("way", ["alternates", "group"])
def test_an_x_default_of_very_many_clusters_is_resolved_with_none_of_them(built, monkeypatch, way):
    pages = [Page("/", alternates={"ko": "/", "en": "/en/", "x-default": "/"})]
    for number in range(5):
        links = {"ko": f"/{number}", "en": f"/en/{number}", "x-default": "/"}
        by_group = [Page(url, lang=code, group=number) for code, url in links.items()]
        pages += by_group if way == "group" else [Page(f"/{number}", alternates=links)]
    together = built(pages)
    monkeypatch.setattr(merge, "MOST_BORROWERS", 2)
    apart = built(pages)
    assert (snapshot(apart.out), apart.rules) == (snapshot(together.out), together.rules)
    assert apart.links["/3"]["x-default"] == apart.links["/"]["x-default"] == "/"


def links_in(html):
    return {code: short(href) for code, href in re.findall(r'lang="(.*?)" href="(.*?)"', html)}


@given(
    st.dictionaries(codes.filter("jp".__ne__), paths.map("{}.html".format), min_size=1),
    site_options,
)
def test_head_tags_and_tags_and_the_sitemap_give_one_set(built, alternates, options):
    shutil.rmtree("dist", ignore_errors=True)
    head = "".join(hreflang(**{code: absolute(url)}) for code, url in alternates.items())
    folder = site_folder(dict.fromkeys(alternates.values(), page(head)))
    site, listed = Site(BASE, **options), built(folder, **options).links
    assert built([Page(url, alternates=alternates) for url in listed], **options).links == listed
    in_files = {
        "/" + Path(file).relative_to(folder).as_posix(): {c: short(u) for c, u in links.items()}
        for file, links in tags(folder, site).links.items()
    }
    assert in_files == {url: links for url, links in listed.items() if links}
    # Where --locale parts the pages, head_tags cannot know which of them it is asked about.
    sets = {tuple(links.items()) for links in in_files.values()}
    assert links_in(head_tags(alternates, site)) == (dict(*sets) if len(sets) == 1 else {})


@given(declaring_sites(), site_options, st.data())
def test_a_folder_and_its_crawl_agree(built, serve, rows, options, data):
    shutil.rmtree("dist", ignore_errors=True)

    def spelled(url):
        is_page = re.fullmatch(r"/[a-z/]+", url)
        return absolute(url + data.draw(st.sampled_from(["/", "/index.html"])) if is_page else url)

    files = {}
    for url, links in (row for row in rows if re.fullmatch(r"/[a-z/]+", row[0])):
        to_other = f'<meta http-equiv="refresh" content="0; url={spelled(rows[0][0])}">'
        own = ["", "", "", NOINDEX, canonical(spelled(url)), canonical(f"{BASE}/"), to_other]
        head = "".join(hreflang(**{code: spelled(href)}) for code, href in links)
        files[f"{url}/index.html"] = page(data.draw(st.sampled_from(own)) + head, f"About {url}")
    files["/index.html"] = page("", "The home page", *(spelled(name[:-11]) for name in files))
    routes = files | {name.removesuffix("index.html"): html for name, html in files.items()}
    routes |= {name[:-11]: redirect(name[:-10]) for name in files if name != "/index.html"}
    from_folder = built(site_folder(files), **options)
    assert snapshot(built(serve(routes).url, **options).out) == snapshot(from_folder.out)


def test_a_crawl_keeps_two_wordless_pages_of_one_name_apart(built, serve):
    pictures = {"/a/": page("", '<img src="/1.png">'), "/a.html": page("", '<img src="/2.png">')}
    server = serve({"/": page("", "The home page", *pictures), **pictures})
    assert built(server.url).urls == ["/", "/a.html", "/a/"]


def test_swapped_codes_fail_a_strict_check_as_they_fail_a_strict_build(built):
    swapped = write("old.xml", urlset(*(entry(u, en="/a", ko="/en/a") for u in ("/a", "/en/a"))))
    report = check(swapped, Site(BASE, locales=LOCALES), strict=True)
    assert (report.ok, len(found(report, "hreflang-locale-mismatch"))) == (False, 4)
    with pytest.raises(RefusedError, match="4 faults"):
        built(swapped, locales=LOCALES, strict=True)


def test_the_locale_names_the_language_in_the_head_as_in_the_sitemap(built):
    alternates, expected = {"ko": "/a", "en-US": "/en/a"}, {"en": "/en/a", "ko": "/a"}
    assert links_in(head_tags(alternates, Site(BASE, locales=LOCALES))) == expected
    assert built([Page("/a", alternates=alternates)], locales=LOCALES).links["/a"] == expected


def test_a_url_encoded_twice_fails_a_strict_build(built):
    with pytest.raises(RefusedError) as refusal:
        built([f"{BASE}/%25EC%2586%258C"], strict=True)
    assert [group.example.rule for group in refusal.value.notes] == ["double-encoded"]


def test_one_date_on_every_page_fails_a_strict_build_as_it_fails_a_strict_check(built):
    pages = [Page(f"/{number}", "2025-03-09") for number in range(10)]
    assert (
        found(check(built(pages).out))
        == faults(built(pages)) - {"relative-url"}
        == {"identical-lastmod"}
    )
    undated = [f"/more/{number}" for number in range(10)]
    assert check(built([*pages, *undated], strict=True).out, strict=True).ok


def test_a_code_given_twice_survives_reading(built):
    links = [("ko", "/a"), ("en", "/en/a"), ("en", "/en/b")]
    sitemap = write("old.xml", urlset(as_entry("/a", links)))
    assert list(next(read(sitemap)).alternates) == ["ko", "en", "en#2"]
    direct, through_read = built(sitemap), built(read(sitemap))
    assert "hreflang-conflict" in direct.rules & through_read.rules
    assert through_read.links == direct.links


def test_a_link_with_a_bad_code_gives_no_page_an_entry(built):
    assert built([Page("/a", alternates={"ko": "/a", "jp": "/jp/a"})]).urls == ["/a"]


def test_a_check_goes_on_where_a_build_has_to_ask_for_the_order_of_dates(built):
    sitemap = write("old.xml", urlset(entry("/a", "<lastmod>03/04/2025</lastmod>")))
    assert found(check(sitemap)) == {"bad-lastmod"}
    with pytest.raises(UsageError, match=r"old\.xml:3: '03/04/2025'"):
        built(sitemap)


def test_the_fields_are_declared_in_the_order_of_a_page():
    assert [*(field.name for field in FIELDS), "file", "line"] == [f.name for f in fields(Page)]
