"""Crawls of sites with no canonical links: each page once, and no two pages as one."""

import itertools
import random
import re
from urllib.parse import parse_qsl, urlencode

import pytest
from servers import Reply, redirect
from support import entries, hreflang, page, urlset, write

from sitemapsmith import IncompleteError, check

ESSAY = "Our mugs are thrown by hand in Icheon, glazed twice and fired for eleven hours. " * 2
LOGIN_BOX = '<form method=post><label>ID</label><input name=id><input type="password"></form>'


def titled(title, body="", *links, head=""):
    return page(head, body, *links).replace("<title>T", f"<title>{title}")


class Board:
    """It hands its parameters on to every link, counts hits, and has a skin for phones."""

    def __init__(self, posts, names=("page", "sst", "sod", "device")):
        self.posts, self.hits = posts, itertools.count(1)
        self.page, self.field, self.direction, self.device = names

    def __call__(self, request):
        path, _, query = request.path.partition("?")
        given = dict(parse_qsl(query))
        is_mobile = given.pop(self.device, "") == "mobile"
        order = list(range(1, self.posts + 1))
        if self.field in given:
            random.Random(given[self.field]).shuffle(order)
        if path == "/write":
            title, body = "글쓰기", "<form method=post><textarea></textarea></form>"
        elif path != "/board":
            return self.framed("Home", '<a href="/board?b=free">Board</a>', request, is_mobile)
        elif "b" not in given or int(given.get("no", 1)) > self.posts:
            return titled("오류안내 페이지", '<script>alert("없음"); history.back()</script>')
        else:
            title, body = (self.post if "no" in given else self.list)(given, order)
        return self.framed(title, body, request, is_mobile)

    def post(self, given, order):
        number = int(given["no"])
        after = order[(order.index(number) + 1) % len(order)]
        body = f"<p>조회 {next(self.hits)}회</p><p>글 {number}의 본문</p>"
        body += (
            f'<ul><li>다음 <a href="?{urlencode(given | {"no": after})}">글 {after}</a></li></ul>'
        )
        return (
            f"글 {number}",
            f'{body}<a href="/write?b=free&no={number}">답변</a><a href="?b=free&no=999">지난 글</a>',
        )

    def list(self, given, order):
        start = (int(given.get(self.page, 1)) - 1) * 10
        rows = (
            f'<tr><td>{n * 7}<td><a href="?{urlencode({"b": "free", "no": n} | given)}">글 {n}</a>'
            for n in order[start : start + 10]
        )
        views = [given | {self.page: n + 1} for n in range((self.posts + 9) // 10)]
        views += [
            {"b": "free", self.field: f, self.direction: d, self.page: 1}
            for f in ("hit", "date")
            for d in ("asc", "desc")
        ]
        links = "".join(f'<a href="?{urlencode(view)}">보기</a>' for view in views)
        return "자유게시판", f"<h1>자유 게시판</h1><table>{''.join(rows)}</table>{links}"

    def framed(self, title, body, request, is_mobile):
        switch = f"{request.path}{'&' if '?' in request.path else '?'}{self.device}=mobile"
        menu = "<div>머그 가게 에 오신 것을 환영 합니다</div><a href=/>홈</a><a href=/board?b=free>게시판</a><a href=/write?b=free>쓰기</a>"
        menu += "<div>메뉴</div>" if is_mobile else f'<a href="{switch}">모바일</a>{LOGIN_BOX}'
        sheet = f'<link rel=stylesheet href="/{"m" if is_mobile else "pc"}.css"><script></script>'
        return titled(title, menu + body, head=sheet)


def board_site(serve, posts, **details):
    return serve(
        {"*": Board(posts, **details), "/robots.txt": "", "/sitemap.xml": Reply(status=404)}
    )


def board_urls(posts, page_name="page"):
    pages = [f"/board?b=free&{page_name}={n}" for n in range(2, (posts + 9) // 10 + 1)]
    return sorted(
        ["/", "/board?b=free", *pages, *(f"/board?b=free&no={n + 1}" for n in range(posts))]
    )


@pytest.mark.parametrize("names", [("page", "sst", "sod", "device"), ("pg", "by", "way", "skin")])
def test_a_board_gives_each_page_once_at_its_plainest_address(serve, built, names):
    server = board_site(serve, 36, names=names)
    done = built(server.url)
    assert done.urls == board_urls(36, names[0])
    assert len(server.requests) < 220
    assert all(name in done.result.hints[0] for name in names)
    assert "page-is-form" in done.rules
    assert built(server.url, concurrency=1).urls == done.urls


def test_a_large_board_takes_little_more_than_a_request_a_page(serve, built):
    server = board_site(serve, 300)
    assert built(server.url).urls == board_urls(300)
    assert len(server.requests) < 600


def test_a_stopped_crawl_of_a_board_goes_on(serve, built):
    server = board_site(serve, 36)
    with pytest.raises(IncompleteError, match="--max-pages"):
        built(server.url, max_pages=30)
    assert built(server.url).urls == board_urls(36)


def test_only_proven_copies_leave_a_live_sitemap(serve, built):
    server = board_site(serve, 12)
    copies = [f"/board?b=free&no={n}&page=1" for n in range(1, 9)]
    forms = [f"/write?b=free&no={n}" for n in range(1, 7)]
    built(board_urls(12) + copies + forms, out="site")
    done = built(server.url, out="site")
    assert done.urls == sorted(board_urls(12) + forms)
    assert sum(doubt.count for doubt in done.result.doubtful if doubt.listed) == 6


def test_one_post_under_every_combination(serve, built):
    hits = itertools.count()
    values = itertools.product((1, 2, 3), ("a", "b", "c"), ("pc", "m", "tv"))
    links = ["/view?id=7&page={}&sst={}&device={}".format(*three) for three in values]

    def view(request):
        return (
            page("", f"<p>The post</p><p>{next(hits)} views</p>")
            if "id=7" in request.path
            else Reply(status=404)
        )

    server = serve({"/": page("", "", *links), "*": view})
    assert built(server.url, concurrency=1).urls == ["/", "/view?id=7"]
    assert sum("device" in path for path in set(server.paths)) < 20


def test_a_skin_for_phones_that_shortens_titles(serve, built):
    def shop(request):
        path, _, query = request.path.partition("?")
        title = f"{path} | 가게" if query else f"{path} 상품리스트 | 가게"
        sheet = f'<link rel=stylesheet href="/{"m" if query else "pc"}.css">'
        links = "".join(f'<a href="{href}">더보기</a>' for href in ("/", "/a", "/b", "?device=m"))
        return f"<title>{title}</title>{sheet}<p>{path} 의 상품 목록</p>{links}"

    assert built(serve({"*": shop, "/robots.txt": ""}).url).urls == ["/", "/a", "/b"]


def test_a_parameter_that_matters_on_one_post_only(serve, built):
    def post(request):
        given = dict(parse_qsl(request.path.partition("?")[2]))
        if "id" not in given:
            return Reply(status=404)
        if given["id"] == "30":
            return page("", f"Part {given.get('page', 1)} of a long post", "?id=30&page=2")
        return page("", f"The post {given['id']}")

    server = serve({"/": page("", "", *(f"/p?id={n}&page=2" for n in range(31))), "*": post})
    assert built(server.url).urls == sorted(
        ["/", "/p?id=30&page=2", *(f"/p?id={n}" for n in range(31))]
    )


def test_one_script_that_serves_several_things(serve, built):
    def script(request):
        given = dict(parse_qsl(request.path.partition("?")[2]))
        if not given:
            return Reply(status=404)
        return page("", f"The post {given.get('id')}" if given.get("act") == "view" else "About us")

    links = [f"/i?act={act}&id={n}" for act in ("about", "view") for n in range(12)]
    urls = built(serve({"/": page("", "", *links), "*": script}).url).urls
    assert set(links[12:]) < set(urls)
    assert len(urls) == 14


def test_names_of_one_page(serve, built):
    hits = itertools.count()
    names = [
        "/index.php",
        "/home",
        "/guide",
        "/guide/",
        "/about",
        "/company",
        "/v?a=1&b=2",
        "/v?b=2&a=1",
    ]

    def home(request):
        return page("", f"Welcome, visitor {next(hits)}", *names)

    routes = dict.fromkeys(["/", *names[:2]], home) | dict.fromkeys(
        names[2:4], page("", "The guide")
    )
    routes |= dict.fromkeys(names[4:6], page("", ESSAY)) | dict.fromkeys(
        names[6:], page("", "A view")
    )
    done = built(serve(routes).url)
    assert done.urls == ["/", "/about", "/guide/", "/v?a=1&b=2"]
    assert len(done.notes("duplicate-page")) == 5


@pytest.mark.parametrize("form", ["/item?size={}", "/item/{}", "/item?id=1&size={}", "/item-{}x"])
def test_products_that_differ_by_a_size(serve, built, form):
    hits, urls = itertools.count(), [form.format(n) for n in range(1, 41)]

    def product(request):
        if ("id=1" in form) != ("id=1" in request.path):
            return Reply(status=404)
        size = re.findall(r"\d+", "20" + "/" + request.path.replace("id=1", ""))[-1]
        return page("", f"<p>{ESSAY}</p><p>Size {size}, seen {next(hits) % 50} times</p>")

    done = built(serve({"/": page("", "", *urls), "*": product, "/robots.txt": ""}).url)
    assert done.urls == sorted(["/", *urls])  # though the plain address shows size 20


def test_pages_that_differ_by_a_picture_or_by_their_links(serve, built):
    routes = {f"/g?n={n}": page("", f'A photo <img src="/{n}.jpg">') for n in (2, 3)} | {
        "/g": page("", "A photo")
    }
    routes |= {
        "/list": page("", "All posts", "/g", "?page=2"),
        "/list?page=2": page("", "All posts", "/g?n=2", "/g?n=3"),
    }
    assert built(serve(routes | {"/": page("", "", "/list")}).url).urls == sorted(["/", *routes])


@pytest.mark.parametrize(
    "urls", [("/ko/a", "/en/a"), ("/a", "/a?lang=en"), ("/us/a", "/uk/a"), ("/a", "/en/a")]
)
def test_one_text_in_two_languages_is_two_pages(serve, built, urls):
    server = serve({"/": page("", "", *urls)} | dict.fromkeys(urls, page("", ESSAY)))
    assert built(server.url).urls == sorted(["/", *urls])


def test_versions_that_hreflang_names_are_two_pages(serve, built):
    server = serve(
        {"/": page("", "", "/a")}
        | dict.fromkeys(["/a", "/a?v=2"], page(hreflang(en="/a", ko="/a?v=2"), ESSAY))
    )
    assert built(server.url).urls == ["/", "/a", "/a?v=2"]


def test_a_frame_that_scripts_fill_is_many_pages(serve, built):
    frame = page("<script src=/app.js></script>", f"<p>{ESSAY * 2}</p>", "/", "/a", "/b")
    urls = ["/a", "/b", *(f"/view?board=3&no={n}" for n in range(2, 9))]
    assert built(serve({"/": page("", "", *urls), "*": frame, "/robots.txt": ""}).url).urls == [
        "/",
        *urls,
    ]


def test_a_wall_merges_no_listed_pages(serve, built):
    server = board_site(serve, 20)
    before = built(server.url, out="site").urls
    ray = itertools.count()
    server.routes["*"] = lambda request: page("", f"Einen Moment bitte {next(ray)}")
    with pytest.raises(IncompleteError, match="outage"):
        built(server.url, out="site")
    assert sorted(entries("site")) == before


NO_PAGES = {
    "/login": titled("로그인 | 가게", f"<h1>로그인</h1>{LOGIN_BOX}", "/", "/join"),
    "/connexion": titled("Boutique", f"<h1>Bienvenue</h1>{LOGIN_BOX}"),
    "/member/findPassword.do": titled(
        "비밀번호 찾기", "가입한 주소를 넣으세요<form method=post><input name=mail></form>"
    ),
    "/bbs/write.php?bo_table=free": titled(
        "가게", "<form method=post><input name=subject><textarea></textarea></form>"
    ),
    "/deleted": titled("오류안내 페이지 | 가게", "<p>글이 존재하지 않습니다.</p>"),
    "/missing": titled("404 Not Found", "<h1>Not Found</h1>"),
    "/themed": titled(
        "Shop",
        "<nav>All our things</nav><main><p>Sorry, the page you requested was not found.</p></main>",
    ),
    "/alert": titled("가게", '<script>alert("권한이 없습니다"); history.back();</script>'),
}
PAGES = {
    "/about": titled("회사 소개", f"<p>회사 소개입니다.</p>{LOGIN_BOX}"),
    "/contact": titled(
        "Contact", "<p>Write to us.</p><form method=post><textarea></textarea></form>"
    ),
    "/docs/login": titled("Login", f"<p>{ESSAY * 9}</p>{LOGIN_BOX}"),
    "/status/404": titled("404 Not Found", f"<p>{ESSAY * 9}</p>"),
    "/room": titled("404 | Hotel", "<p>A room with a view</p>"),
    "/qa": titled(
        "로그인이 안 돼요",
        f"<p>손님</p><p>3월 9일</p><p>조회 3</p><p>페이지를 찾을 수 없다고 나와요</p>{LOGIN_BOX}",
    ),
    "/thread": titled("가게", "<p>좋은 글</p><p>삭제된 댓글입니다</p>"),
}


def test_forms_and_soft_404s_are_no_pages(serve, built):
    server = serve({"/": page("", LOGIN_BOX, *NO_PAGES, *PAGES), **NO_PAGES, **PAGES})
    done = built(server.url)
    assert done.urls == sorted(["/", *PAGES])
    assert (len(done.notes("page-is-form")), len(done.notes("soft-404"))) == (4, 4)
    server.routes["/sitemap.xml"] = urlset(
        *(server.url + path for path in ("/", "/login", "/missing"))
    )
    assert {"page-is-form", "soft-404"} <= {f.rule for f in check(server.url, pages=True).findings}


def test_many_soft_404s_among_listed_pages_are_an_outage(serve, built):
    urls = [f"/p{n}" for n in range(30)]
    server = serve({"/": page("", "", *urls), **dict.fromkeys(urls, page())})
    built(server.url, out="site")
    server.routes |= dict.fromkeys(urls[:10], NO_PAGES["/deleted"])
    with pytest.raises(IncompleteError, match="10 with an error page"):
        built(server.url, out="site")


def test_every_crawl_starts_from_the_sites_sitemaps_too(serve, built):
    server = serve({"/": page(), "/orphan": page("", "", "/behind"), "/behind": page()})
    assert built(server.url, out="site").urls == ["/"]
    server.routes["/robots.txt"] = "Sitemap: https://www.example.com/wp-sitemap.xml"
    server.routes["/wp-sitemap.xml"] = urlset("/orphan", "/gone")
    assert built(server.url, out="site").urls == ["/", "/behind", "/orphan"]


def test_a_posts_time_is_its_date_and_a_lists_are_not(serve, built):
    times = [
        f'<time class="entry-date updated" datetime="2025-03-0{day}">x</time>' for day in (8, 9)
    ]
    server = serve({"/": page("", "".join(times), "/a"), "/a": page("", times[1])})
    assert built(server.url).dates == {"/": None, "/a": "2025-03-09"}


def test_a_wiki(serve, built):
    orphans = (f"/wiki/Orphan_{n}" for n in itertools.count())
    routes = {
        "/": page(
            "",
            "",
            "/wiki/Mug",
            "/index.php?title=Mug",
            "/wiki/Special:Random",
            "/index.php?title=Cup&redirect=no",
        )
    }
    routes |= dict.fromkeys(["/wiki/Mug", "/index.php?title=Mug"], page("", "A mug"))
    routes["/wiki/Special:Random"] = lambda request: redirect(next(orphans), 302)
    server = serve(routes | {"*": page("", "Another page"), "/robots.txt": ""})
    assert built(server.url).urls == ["/", "/wiki/Mug"]


def test_a_glob_on_the_query_stops_a_crawl_and_is_known_to_match(serve, built):
    server = board_site(serve, 3)
    done = built(server.url, exclude=["*device=*", "*skin=*"])
    assert not any("device" in path for path in server.paths)
    assert [hint for hint in done.result.hints if "matches no" in hint] == [
        "--exclude *skin=* matches no URL."
    ]


def test_a_dropped_parameter_is_followed_but_not_listed(serve, built):
    tokens = itertools.count()

    def listing(request):
        number = int(dict(parse_qsl(request.path.partition("?")[2])).get("page", 1))
        return page(
            "",
            "",
            f"/post/{number}",
            f"?t={next(tokens)}",
            *[f"?page={number + 1}"] * (number < 30),
        )

    posts = {f"/post/{n}": page() for n in range(1, 31)}
    server = serve({"*": listing, "/robots.txt": "", **posts})
    assert built(server.url, drop_params=["page", "t"]).urls == sorted(["/", *posts])
    assert len(server.requests) < 80


@pytest.mark.parametrize(("depth", "count"), [(0, 1), (1, 4), (2, 6)])
def test_max_depth(serve, built, depth, count):
    routes = {f"/{n}": page("", "", f"/{n + 1}") for n in range(1, 9)}
    routes |= {"/": page("", "", "/1", "/moved"), "/moved": redirect("/5"), "/ko/1": page()}
    routes["/1"] = page(hreflang(en="/1", ko="/ko/1"), "", "/2", "/5")
    server = serve(routes)
    for _ in range(2):
        done = built(server.url, max_depth=depth, out="site")
        assert len(done.urls) == count
    assert "--max-depth" in done.result.hints[0]


def test_documents_on_request(serve, built):
    def file(kind, **headers):
        return Reply(
            "x",
            headers={"Content-Type": kind, **{k.replace("_", "-"): v for k, v in headers.items()}},
        )

    routes = {
        "/a.pdf": file("application/pdf"),
        "/b.hwp": file("application/octet-stream"),
        "/c.zip": file("application/zip"),
    }
    routes["/down?no=1"] = file(
        "application/octet-stream", Content_Disposition='attachment; filename="c.hwpx"'
    )
    routes["/hidden.pdf"] = file("application/pdf", X_Robots_Tag="noindex")
    server = serve({"/": page("", "", *routes, "/gone.pdf"), **routes})
    assert built(server.url).urls == ["/"]
    assert built(server.url, documents=True).urls == ["/", "/a.pdf", "/b.hwp", "/down?no=1"]


def test_a_message_in_the_sites_template(serve, built):
    def framed(text):
        return page("", f"<p>{ESSAY}</p><p>Guest</p><p>Board</p><p>{text}</p>")

    private = [f"/reply?to={n}" for n in range(2, 6)]
    routes = dict.fromkeys(private, framed("You do not have permission to view this page."))
    routes["/question"] = framed("Why does it say that I do not have permission?")
    rating = "/rate?stars=5&my_post_key=8c20a539fea026addcf0c3deaa8484b"
    server = serve({"/": page("", "", *routes, rating), **routes})
    assert built(server.url).urls == ["/", "/question"]
    assert rating not in server.paths


@pytest.mark.parametrize("verify", [False, True])
def test_a_frame_that_only_a_sitemap_lists_is_many_pages(serve, built, verify):
    frame = f"<title>Shop</title><script src=/app.js></script><p>{'Welcome to our shop. ' * 20}</p>"
    server = serve({"/": page("", "", "/item"), "*": frame, "/robots.txt": ""})
    paths = ["/", "/item", *(f"/item?id={number}" for number in range(2, 6))]
    server.routes["/sitemap.xml"] = urlset(*(server.url + path for path in paths))
    source = write("list.txt", "\n".join(paths)) if verify else server.url
    done = built(source, server.url, verify=verify, allow_shrink=True)
    assert done.urls == [server.url + path for path in paths]


@pytest.mark.parametrize(("posts", "dropped", "kept"), [(8, True, False), (36, False, True)])
def test_a_hint_calls_a_parameter_dropped_only_if_no_listed_address_has_it(
    serve, built, posts, dropped, kept
):
    done = built(board_site(serve, posts).url)
    assert done.urls == board_urls(posts)
    everywhere, _, in_places = done.result.hints[0].partition("others keep them:")
    names = everywhere.partition("without them: ")[2].partition(".")[0].split(", ")
    assert ("page" in names, "page" in in_places, "sst" in names) == (dropped, kept, True)
