"""Exports of crawlers, analytics, shops and WordPress, as those tools save them."""

import gzip
import json
import zipfile
from pathlib import Path

import pytest
from servers import Reply
from support import BASE, document, entry, index, page, run, site_folder, urlset, write

from sitemapsmith import UsageError, build

HTML = "text/html; charset=UTF-8"
WHEN = "Sun, 09 Mar 2025 10:00:00 GMT"
CRAWLED = [
    ("/", HTML, "200", "Indexable", "", "/"),
    ("/소개", HTML, "200", "Indexable", "", "/%EC%86%8C%EA%B0%9C"),
    ("/logo.png", "image/png", "200", "Indexable", "", ""),
    ("/new.webp", "", "200", "Indexable", "", ""),
    ("/terms.pdf", "application/pdf", "200", "Indexable", "", ""),
    ("/old", HTML, "301", "Non-Indexable", "Redirected", ""),
    ("/gone", HTML, "404", "Non-Indexable", "Client Error", ""),
    ("/hidden", HTML, "200", "Non-Indexable", "noindex", ""),
    ("/copy", HTML, "200", "Non-Indexable", "Canonicalised", "/"),
    ("/admin", "", "0", "Non-Indexable", "Blocked by robots.txt", ""),
    ("/busy", HTML, "503", "Non-Indexable", "Server Error", ""),
]
HEADERS = {
    "Screaming Frog": "Address,Content Type,Status Code,Indexability,Indexability Status,Canonical Link Element 1,Last Modified",
    "in French": "Adresse,Type de contenu,Code HTTP,Indexabilité,Statut d'indexabilité,Élément de lien en version canonique 1,Last Modified",
    "Sitebulb": "URL,Content Type,HTTP Status Code,Indexable,Indexable Status,Canonical URL,Last Modified",
    "a person": "url,mime type,status,indexable,indexability status,canonical,last modified",
}


def crawl_export(header):
    rows = (
        f'{BASE}{url},"{",".join(rest[:1])}",{",".join(rest[1:4])},{rest[4] and BASE + rest[4]},"{WHEN}"'
        for url, *rest in CRAWLED
    )
    return write("crawl.csv", "\n".join([header, *rows, ""]))


def reasons(done):
    return {
        n["input"].removeprefix(BASE): n["rule"] for n in done.report if n["action"] != "changed"
    }


@pytest.mark.parametrize("name", HEADERS)
def test_a_crawlers_export_gives_its_indexable_pages(built, name):
    done = built(crawl_export(HEADERS[name]))
    assert done.dates == {"/": None, "/%EC%86%8C%EA%B0%9C": None}
    assert reasons(done) == {
        **dict.fromkeys(["/logo.png", "/new.webp", "/terms.pdf"], "not-a-page"),
        "/old": "page-redirects",
        "/gone": "page-broken",
        "/hidden": "page-noindex",
        "/copy": "page-not-canonical",
        "/admin": "page-blocked",
        "/busy": "page-unreachable",
    }


def test_documents_and_dates_of_a_crawlers_export_on_request(built):
    source = crawl_export(HEADERS["Screaming Frog"])
    done = built(source, documents=True, columns={"lastmod": "Last Modified"})
    assert done.dates["/terms.pdf"] == "2025-03-09T10:00:00+00:00"
    assert len(done.urls) == 3


def test_ahrefs_saves_utf16_with_tabs(built):
    rows = ["URL\tHTTP status code\tIs indexable page\tIs noindex", "/a\t200\ttrue\tfalse"]
    rows += ["/b\t200\tfalse\tfalse", "/c\t200\ttrue\ttrue", ""]
    assert built(write("p.csv", "\n".join(rows), "utf-16")).urls == ["/a"]


@pytest.mark.parametrize("values", [("active", "draft"), ("1", "0"), ("100", "110")])
def test_another_status_is_no_http_status(built, values):
    done = built(
        write("p.csv", "url,Status,Content Type\n/a,{},Article\n/b,{},Image\n".format(*values))
    )
    assert done.urls == ["/a", "/b"]


def test_a_redirect_of_another_spelling_says_nothing_against_the_page(built):
    rows = [
        "url,status code",
        "http://example.com/a,301",
        "/a,200",
        "/b?utm_source=x,404",
        "/b,200",
        "",
    ]
    assert built(write("p.csv", "\n".join(rows))).urls == ["/a", "/b"]


def test_an_export_overrules_a_list_and_a_folder_overrules_both(built):
    export = write("p.csv", "url,status\n/a.html,404\n/b.html,200\n/gone,404\n")
    listed = write("p.txt", "/gone\n/kept\n")
    folder = site_folder({"a.html": page(), "b.html": page("<meta name=robots content=noindex>")})
    assert built([export, listed, folder]).urls == ["/a.html", "/kept"]


def test_records_report_as_tables_do(built):
    assert built([{"url": "/a", "status": 200}, {"url": "/b", "status": 410}]).urls == ["/a"]


@pytest.mark.parametrize("name", ["인기 페이지", "Pages les plus populaires", "Häufigste Seiten"])
def test_search_console_in_any_language(built, name):
    done = built(write("p.csv", f"{name},클릭수,CTR\n{BASE}/a,12,1.5%\n{BASE}/b,3,2%\n"))
    assert done.urls == ["/a", "/b"]


def test_search_consoles_archive(built):
    with zipfile.ZipFile("report.zip", "w") as archive:
        archive.writestr("검색어.csv", "인기 검색어,클릭수\n머그,3\n컵,2\n")
        archive.writestr("페이지.csv", f"인기 페이지,클릭수\n{BASE}/a,3\n")
    assert built("report.zip").urls == ["/a"]
    with pytest.raises(UsageError, match="Cannot read"):
        built(write("cut.zip", Path("report.zip").read_bytes()[:50]))


def test_a_url_that_a_line_end_breaks_lists_neither_half(built):
    rows = [f"{BASE}/{n},1" for n in range(5)]
    done = built(
        write("p.csv", "\n".join(["Top pages,Clicks", *rows, f'"{BASE}/s?q=a', '&p=2",1', ""]))
    )
    assert len(done.urls) == 5


def test_the_url_column_is_the_one_that_holds_urls(built):
    table = "주소,Photo,홈페이지\n서울시 중구 1,/1.jpg,/seoul\n부산시 남구 2,/2.jpg,/busan\n"
    assert built(write("p.csv", table)).urls == ["/busan", "/seoul"]


@pytest.mark.parametrize("name", ["Page path and screen class", "방문 페이지"])
def test_analytics(built, name):
    comments = "# " + "-" * 40 + "\n# Pages\n# All Users\n"
    paths = f"{name},Views\n(not set),90\n/,80\n/a/,7\n(other),5\n"
    text = f"{comments}Nth day,Users\n0000,5\n0001,6\n\n# Start date: 20250309\n{paths}\n# More\nCountry,Users\nKorea,3\n"
    done = built(write("p.csv", text), strict=True)
    assert done.urls == ["/", "/a/"]
    assert [note["line"] for note in done.notes("invalid-url")] == [10, 13]


def post(link, status="publish", kind="post", modified="2025-03-09 01:00:00", more=""):
    values = {"status": status, "post_type": kind, "post_modified_gmt": modified}
    tags = "".join(f"<wp:{name}><![CDATA[{text}]]></wp:{name}>" for name, text in values.items())
    return f"<item><link>{BASE}{link}</link><pubDate>Wed, 01 Jan 2020 00:00:00 +0000</pubDate>{tags}{more}</item>"


def feed(*items):
    spaces = 'xmlns:wp="http://wordpress.org/export/1.2/" xmlns:g="http://base.google.com/ns/1.0"'
    return f"<rss {spaces}><channel><link>{BASE}</link>\n" + "\n".join(items) + "\n</channel></rss>"


def test_wordpress_gives_its_published_content(built):
    noindex = "<wp:postmeta><wp:meta_key>_yoast_wpseo_meta-robots-noindex</wp:meta_key><wp:meta_value>1</wp:meta_value></wp:postmeta>"
    items = [post("/a/"), post("/about/", kind="page"), post("/shop/mug/", kind="product")]
    items += [
        post(f"/{status}/", status, modified="0000-00-00 00:00:00")
        for status in ("draft", "private", "trash")
    ]
    items += [post("/a/photo/", "inherit", "attachment"), post("/7/", kind="nav_menu_item")]
    items += [post("/?post_type=form&amp;p=9", kind="form"), post("/quiet/", more=noindex)]
    items += [post("/locked/", more="<wp:post_password>x</wp:post_password>")]
    source = write("wp.xml", feed(*items))
    assert built(source, strict=True).dates == dict.fromkeys(
        ["/a/", "/about/", "/shop/mug/"], "2025-03-09T01:00:00+00:00"
    )
    assert built(source, where=["wp:post_type=page"]).urls == ["/about/"]


def test_a_feed_is_read_in_pieces(built, monkeypatch):
    monkeypatch.setattr("sitemapsmith.xml.document.MAX_RUN_CHARACTERS", 1 << 19)
    text = f"<description><![CDATA[{'<p>word</p>' * 300}</item></channel>]]></description>"
    done = built(
        write(
            "wp.xml",
            feed(
                *(
                    post(f"/{n}/", modified=f"2025-03-{n % 9 + 10} 01:00:00", more=text)
                    for n in range(600)
                )
            ),
        )
    )
    assert (len(done.urls), done.rules) == (600, set())


VARIANTS = [
    ("/mug?variant=1", "/mug", "/1.jpg", "/3.jpg"),
    ("/mug?variant=2", "/mug", "/2.jpg", ""),
    ("/cup", "", "/4.jpg", ""),
]
MERCHANT_TAGS = ("link", "canonical_link", "image_link", "additional_image_link")
MERCHANT = {
    "feed.tsv": "\n".join(
        "\t".join(row)
        for row in [MERCHANT_TAGS, *([c and BASE + c for c in row] for row in VARIANTS), [""]]
    ),
    "feed.xml": feed(
        *(
            "<item>"
            + "".join(
                f"<g:{t}>{BASE}{c}</g:{t}>" for t, c in zip(MERCHANT_TAGS, row, strict=True) if c
            )
            + "</item>"
            for row in VARIANTS
        )
    ),
}


def images(done):
    return {
        url: sorted(loc.text[len(BASE) :] for loc in e.element.findall("{*}image/{*}loc"))
        for url, e in done.entries.items()
    }


@pytest.mark.parametrize("name", MERCHANT)
def test_merchant_gives_canonical_links_and_images_on_request(built, name):
    source = write(name, MERCHANT[name])
    assert images(built(source, strict=True)) == {"/cup": [], "/mug": []}
    assert images(built(source, images=True)) == {
        "/cup": ["/4.jpg"],
        "/mug": ["/1.jpg", "/2.jpg", "/3.jpg"],
    }


NAVER = "id\ttitle\tlink\timage_link\tclass\tupdate_time\n" + "".join(
    f"1\t머그\t{BASE}/{name}\t{BASE}/1.jpg\t{kind}\t2025-03-0{day} 10:00:00\n"
    for day, (name, kind) in enumerate(
        [("a", "I"), ("b", "U"), ("b", "D"), ("c", "D"), ("c", "I")], 1
    )
)


def test_naver_leaves_out_deleted_products(built):
    assert built(write("ep.txt", NAVER)).dates == {"/a": "2025-03-01", "/c": "2025-03-05"}
    assert built(write("school.csv", "link,class\n/a,D\n")).urls == ["/a"]


@pytest.mark.parametrize(
    ("path", "body", "kind"),
    [
        ("/shop/feed.php", NAVER.encode("cp949"), "text/html; charset=euc-kr"),
        ("/ep/all.txt", NAVER.encode(), "text/plain"),
        ("/ep.tsv.gz", gzip.compress(NAVER.encode()), "application/gzip"),
        ("/shop/feed.php", feed(post("/a"), post("/c"), post("/b", "draft")).encode(), "text/html"),
        ("/api/pages", b'{"urls": ["/a", "/c"]}', "application/json"),
    ],
)
def test_a_feed_at_an_address_is_read_as_its_file(serve, built, path, body, kind):
    server = serve({path: Reply(body, headers={"Content-Type": kind})})
    assert built(server.url + path).urls == ["/a", "/c"]
    assert server.paths == [path]


def test_a_feeds_folder_is_not_the_sites_root(serve):
    server = serve()
    items = "".join(f"<item><link>{server.url}/shop/{name}</link></item>" for name in "ab")
    server.routes["/shop/feed.php"] = f"<rss><channel>{items}</channel></rss>"
    result = build(f"{server.url}/shop/feed.php", dry_run=True)
    assert result.submit == [f"{server.url}/sitemap.xml"]


def test_a_feed_with_no_products_does_not_list_its_own_address(serve, built):
    server = serve({"/shop/feed.php": NAVER.splitlines()[0]})
    with pytest.raises(UsageError, match="The source is empty"):
        built(server.url + "/shop/feed.php")


def test_a_script_that_gives_a_page_is_crawled(serve, built):
    server = serve({"/index.php": page("", "", "/a"), "/a": page()})
    assert built(server.url + "/index.php").urls == ["/a", "/index.php"]


SHOPIFY = 'Handle,Body (HTML),Status,Image Src\nmug,"<p>A\n<a href=""/x"">B</a></p>",active,/1.jpg\nmug,,,/2.jpg\ncup,,draft,\ncup,,,\n50%? off,,Active,\n'


@pytest.mark.parametrize("where", [["Status=active"], ["status != draft"], {"Status": "active"}])
def test_shopify_by_a_template_and_a_condition(built, where):
    done = built(
        write("p.csv", SHOPIFY), columns={"loc": "/products/{Handle}"}, where=where, images=True
    )
    assert images(done) == {"/products/mug": ["/1.jpg", "/2.jpg"], "/products/50%25%3F%20off": []}
    assert [note["line"] for note in done.notes("filtered-out")] == [5, 6]


def test_shopify_without_a_template_is_told_how(built):
    with pytest.raises(UsageError, match=r"loc=/products/\{HEADER\}.*Handle"):
        built(write("p.csv", SHOPIFY))


def test_a_products_rows_may_lie_in_two_batches(built, monkeypatch):
    monkeypatch.setattr("sitemapsmith.sources.header.BATCH_ROWS", 1)
    table = "Handle,Status\na,active\nb,draft\nb,\nb,\nb,\n"
    assert built(
        write("p.csv", table), columns={"loc": "/{Handle}"}, where=["Status!=draft"]
    ).urls == ["/a"]


def test_conditions_on_one_column_are_alternatives(built):
    rows = [{"id": n, "kind": kind, "on": n < 3} for n, kind in enumerate("abca")]
    done = built(
        rows,
        columns={"loc": "/v?no={id}&k={kind}"},
        where=["kind=a", "kind=b", "on=true", "kind!=z"],
    )
    assert done.urls == ["/v?no=0&k=a", "/v?no=1&k=b"]
    assert "--where kind!=z: no row has that value." in done.result.hints


def test_a_mistyped_condition_that_leaves_nothing_is_named(built):
    with pytest.raises(UsageError, match="--where Status=actve: no row has that value"):
        built(write("p.csv", "URL,Status\n/a,active\n"), where=["Status=actve"])


def test_a_template_for_each_language(built):
    done = built(
        write("p.csv", "Handle,Name\nmug,머그\n"),
        columns={"ko": "/p/{Handle}", "en": "/en/p/{Handle}"},
    )
    assert done.links["/p/mug"] == {"en": "/en/p/mug", "ko": "/p/mug"}


@pytest.mark.parametrize(
    ("option", "message"),
    [("Status", "needs a column and a value"), ("Stat=on", "Did you mean Status")],
)
def test_a_faulty_condition(option, message):
    done = run(
        "build", write("p.csv", "url,Status\n/a,on\n"), "--base-url", BASE, "--where", option
    )
    assert (done.returncode, message in done.stderr) == (2, True)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        ["/a", "/b"],
        {"urls": ["/a", "/b"], "errors": ["/c"]},
        {"pages": [{"url": "/a"}, {"url": "/b"}], "images": ["/1.png"]},
        {"url": "/", "data": {"items": [{"target": "/a", "n": 1}, {"target": "/b", "n": 2}]}},
    ],
)
def test_json_documents(built, value, indent):
    assert built(write("p.json", json.dumps(value, indent=indent))).urls == ["/a", "/b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"old": ["/a"], "new": ["/b"]}', r"several lists of URLs: \.old, \.new"),
        ('{"count": 3}', "no list of URLs"),
        ('[\n"/a",\n"/b', "p.json:3: this is not JSON"),
        ("[" * 5000, "nested too deeply"),
    ],
)
def test_a_json_document_that_is_unclear(built, text, message):
    with pytest.raises(UsageError, match=message):
        built(write("p.json", text))


def test_a_glob_can_match_the_query(built):
    urls = [
        "/a",
        "/a?device=pc",
        "/b/c?x=1&device=m",
        "/list?page=2",
        "/list?id=1&page=2",
        "/shop/x?sort=1",
        "/x?sort=1",
        "/find?q=a",
    ]
    done = built(
        urls, exclude=["*device=*", "/list?page=*", "/shop/*sort=*", "/find?*", "/nothing/**"]
    )
    assert done.urls == ["/a", "/x?sort=1"]
    assert done.result.hints == ["--exclude /nothing/** matches no URL."]


def test_repair_keeps_a_site_in_its_folder():
    write("old/sitemap.xml", index("/repo/en/sitemap.xml"))
    write("old/en/sitemap.xml", urlset("/repo/en/", "/repo/en/a"))
    write("lone.xml", urlset("/repo/", "/repo/a"))
    for source in ("old/sitemap.xml", "lone.xml"):
        result = build(source, dry_run=True)
        assert result.submit == [f"{BASE}/repo/sitemap.xml"]
        assert f"The base URL is {BASE}/repo/" in result.hints[0]
    section = write("products.xml", urlset("/products/a", "/products/b"))
    assert build(section, dry_run=True).submit == [f"{BASE}/sitemap.xml"]


@pytest.mark.parametrize("folder", ["", "/repo"])
def test_repair_moves_a_development_machines_urls(built, folder):
    local = "http://localhost:4000"
    pair = {"en": f"{local}/a", "ko": f"{local}/ko/a"}
    done = built(
        write("s.xml", urlset(*(entry(url, **pair) for url in pair.values()))), BASE + folder
    )
    assert done.links[f"{folder}/a"] == {"en": f"{folder}/a", "ko": f"{folder}/ko/a"}
    assert {note["action"] for note in done.notes("localhost")} == {"changed"}
    assert built(write("p.txt", f"{local}/a\n"), BASE + folder).urls == [f"{folder}/a"]
    assert built(write("s.xml", urlset(f"{local}/a", f"{folder}/b")), BASE + folder).urls == [
        f"{folder}/b"
    ]


def test_a_set_that_is_not_used_adds_no_entries(built):
    wrong = entry("/es/faq", en="/faq", es="/es/es/faq")
    assert built(write("s.xml", urlset(wrong))).urls == ["/es/faq"]
    done = built(write("s.xml", urlset(entry("/faq", en="/faq", es="/es/faq"), wrong)))
    assert done.links == {url: {"en": "/faq", "es": "/es/faq"} for url in ("/faq", "/es/faq")}


def test_an_index_entry_in_a_urlset(built):
    stray = f"<sitemap><loc>{BASE}/more.xml</loc></sitemap>"
    done = built(write("s.xml", document("urlset", [entry("/a"), stray, entry("/b")])))
    assert (done.urls, done.rules) == (["/a", "/b"], {"unknown-tag"})
