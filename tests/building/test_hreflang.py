import pytest
from support import BASE, entries, run, write

from sitemapsmith import Page, Site, UsageError


def cluster(**links):
    links = {code.replace("_", "-"): url for code, url in links.items()}
    return dict.fromkeys(links.values(), links)


def test_root_language_beside_a_folder(built):
    done = built(["/faq", "/ko/faq"], locales={"en": "/", "ko": "/ko/"})
    assert done.links == cluster(en="/faq", ko="/ko/faq")


def test_a_folder_is_not_a_prefix_and_home_needs_no_slash(built):
    done = built(["/design", "/de/design", "/", "/de"], locales={"en": "/", "de": "/de/"})
    assert done.links == cluster(en="/design", de="/de/design") | cluster(en="/", de="/de")


def test_no_url_is_guessed(built):
    done = built(["/en/a", "/ko/a", "/en/b", "/ko/c"], locales={"en": "/en/", "ko": "/ko/"})
    assert done.links == cluster(en="/en/a", ko="/ko/a") | {"/en/b": {}, "/ko/c": {}}


def test_groups(built):
    done = built(
        write("p.csv", "loc,lang,group\n/prices,en,7\n/de/preise,de,7\n/x,en,NULL\n/y,de,NULL")
    )
    assert done.links == cluster(en="/prices", de="/de/preise") | {"/x": {}, "/y": {}}


@pytest.mark.parametrize("header", ["ko,en,ja", "한국어,English,JA URL"])
def test_a_column_per_language(built, header):
    done = built(write("p.csv", f"No,{header}\n1,/a,/en/a,/ja/a\n2,/b,,/ja/b\n3,-,/en/c,\n"))
    expected = cluster(ko="/a", en="/en/a", ja="/ja/a") | cluster(ko="/b", ja="/ja/b")
    assert done.links == expected | {"/en/c": {}}


def test_declared_alternates_chain(built):
    done = built(
        [Page("/a", lang="en", alternates={"de": "/b"}), Page("/b", alternates={"fr": "/c"})]
    )
    assert done.links == cluster(en="/a", de="/b", fr="/c")


def test_x_default_follows_its_language(built):
    locales = {code: f"/{code}/" for code in ("en", "ko", "ja")}
    done = built(["/en/a", "/ko/a", "/ko/c", "/ja/c"], locales=locales, x_default="en")
    first = cluster(en="/en/a", ko="/ko/a", x_default="/en/a")
    assert done.links == first | cluster(ko="/ko/c", ja="/ja/c")


@pytest.mark.parametrize("declared", [{}, {"en": "/en/x", "x-default": "/en/x", "ko": "/ko/x"}])
def test_an_excluded_page_appears_nowhere(built, declared):
    locales = {code: f"/{code}/" for code in ("en", "ko", "ja")}
    pages = [Page(f"/{code}/x", alternates=declared) for code in locales]
    done = built(pages, locales=locales, x_default="en", exclude=["/en/x"])
    assert done.links == cluster(ko="/ko/x", ja="/ja/x")


def test_codes_are_respelled(built):
    done = built(
        [
            Page("/a", lang="ko_KR", group=1),
            Page("/b", lang="DE-ch", group=1),
            Page("/c", lang="zh-hant-tw", group=1),
        ]
    )
    assert done.links == cluster(ko_KR="/a", de_CH="/b", zh_Hant_TW="/c")


@pytest.mark.parametrize(
    ("code", "meant"), [("en-UK", "en-GB"), ("jp", "ja"), ("eng", "en"), ("kor", "ko")]
)
def test_bad_codes(built, code, meant):
    done = built(
        [
            Page("/a", lang=code, group=1),
            Page("/b", lang="de", group=1),
            Page("/c", lang="fr", group=1),
        ]
    )
    assert done.links == {"/a": {}} | cluster(de="/b", fr="/c")
    assert done.notes("hreflang-bad-code")[0]["message"].endswith(f"use {meant}")
    with pytest.raises(UsageError, match=f"use {meant}"):
        Site(BASE, locales={code: "/x/"})


@pytest.mark.parametrize("code", ["es-419", "kr", "fil"])
def test_doubtful_codes_are_written_with_a_warning(built, code):
    done = built([Page("/a", lang=code, group=1), Page("/b", lang="de", group=1)])
    assert done.links["/b"] == {code: "/a", "de": "/b"}
    assert done.notes("hreflang-unsupported-code")[0]["action"] == "warning"


def test_a_doubtful_code_in_an_option_is_a_warning_too(built):
    done = built(["/kr/a", "/a"], locales={"kr": "/kr/", "en": "/"})
    assert "Korean is ko" in done.notes("hreflang-unsupported-code")[0]["message"]


@pytest.mark.parametrize("group", [1, None])
def test_one_url_under_two_codes(built, group):
    done = built([Page("/a", lang="en", group=group), Page("/a", lang="en-GB", group=group)])
    assert done.links == {"/a": {"en": "/a", "en-GB": "/a"}}
    assert "duplicate-url" not in done.rules


def test_two_codes_share_a_pattern(built):
    done = built(["/en/a", "/a"], locales={"en": "/en/", "en-GB": "/en/", "ko": "/"})
    assert done.links == cluster(en="/en/a", en_GB="/en/a", ko="/a")


def test_two_urls_claim_one_code(built):
    codes = {"/a": "en", "/k": "ko", "/b": "de", "/c": "de"}
    done = built([Page(url, lang=code, group=1) for url, code in codes.items()])
    assert done.links == cluster(en="/a", ko="/k") | {"/b": {}, "/c": {}}
    assert len(done.notes("hreflang-conflict")) == 2


def test_a_sitemap_for_each_host(built):
    done = built(
        ["/a", "http://www.example.kr/a"], locales={"en": "/", "ko": "https://example.kr/"}
    )
    links = {"en": "/a", "ko": "https://example.kr/a"}
    assert {u: e.links for u, e in entries(done.out / "www.example.com").items()} == {"/a": links}
    assert [e.links for e in entries(done.out / "example.kr").values()] == [links]
    assert done.result.submit == ["https://example.kr/sitemap.xml", f"{BASE}/sitemap.xml"]


def test_suffix_and_query_patterns(built):
    locales = {"en": "/", "ja": "/{path}.ja.html", "fr": "/{path}?lang=fr"}
    pages = "/a.html /a.ja.html /a.html?lang=fr / /index.ja.html /?lang=fr /p?id=1 /p?lang=fr&id=1 /q?lang=french"
    assert built(pages.split(), locales=locales).links == (
        cluster(en="/a.html", ja="/a.ja.html", fr="/a.html?lang=fr")
        | cluster(en="/", ja="/index.ja.html", fr="/?lang=fr")
        | cluster(en="/p?id=1", fr="/p?lang=fr&id=1")
        | {"/q?lang=french": {}}
    )


def test_a_language_selector_as_x_default(built):
    links = {"en": "/en/", "ko": "/ko/", "x-default": "/"}
    assert built([Page("/en/", alternates=links)]).links == dict.fromkeys(links.values(), links)


def test_a_shared_x_default_merges_nothing(built):
    sets = [{"en": f"/en/{name}", "ko": f"/ko/{name}", "x-default": "/"} for name in "ab"]
    done = built([Page(links["en"], alternates=links) for links in sets])
    expected = {links[code]: links for links in sets for code in ("en", "ko")}
    assert done.links == expected | {"/": {}}
    assert "hreflang-no-return" in done.rules


def test_an_alternate_on_another_site_is_linked_but_not_listed(built):
    links = {"en": "/a", "de": "https://example.de/a"}
    done = built([Page("/a", alternates=links)])
    assert done.links == {"/a": links}
    assert done.notes("hreflang-not-verified")[0]["action"] == "kept"


def test_alternates_are_cleaned_like_pages(built):
    done = built(
        [Page("/가", alternates={"ko": "/%ea%b0%80", "en": "http://example.com/a?gclid=1#x"})]
    )
    assert done.links == cluster(ko="/%EA%B0%80", en="/a")


def test_locale_wins_over_alternates_that_clash(built):
    pages = [Page("/en/a", alternates={"ko-KR": "/ko/b"}), "/ko/a", "/en/b", "/ko/b"]
    done = built(pages, locales={"en": "/en/", "ko": "/ko/"})
    assert done.links == cluster(en="/en/a", ko="/ko/a") | cluster(en="/en/b", ko="/ko/b")
    assert "hreflang-locale-mismatch" in done.rules


def test_a_bad_locale_option_is_a_usage_error():
    done = run("build", write("a.txt", "/a"), "--base-url", BASE, "--locale", "en-UK=/uk/")
    assert done.returncode == 2
    assert "en-GB" in done.stderr


@pytest.mark.parametrize("name", "abcdef")
def test_a_clashing_alternate_with_no_locale_is_the_one_dropped(built, name):
    pages = [Page(f"/ko/{name}", alternates={"en": "/"}), f"/en/{name}"]
    done = built(pages, locales={"en": "/en/", "ko": "/ko/"})
    assert done.links == cluster(en=f"/en/{name}", ko=f"/ko/{name}") | {"/": {}}


def test_locale_overrules_a_lang_that_has_no_group(built):
    done = built(
        [Page("/a", lang="ko"), Page("/en/a", lang="ko")], locales={"ko": "/", "en": "/en/"}
    )
    assert done.links == cluster(ko="/a", en="/en/a")
    assert [note["line"] for note in done.notes("hreflang-locale-mismatch")] == [2]


def test_an_x_default_that_no_page_has_is_pointed_out(built):
    hints = built([Page("/a", lang="ko")], x_default="fr").result.hints
    assert [hint.split()[0] for hint in hints] == ["--x-default"]


@pytest.mark.parametrize("header", ["X Default", "x_default", "XDefault"])
def test_the_column_for_x_default_however_it_is_typed(built, header):
    done = built(write("sheet.csv", f"ko,en,{header}\n/a,/en/a,/en/a\n"))
    assert done.links["/a"]["x-default"] == "/en/a"
