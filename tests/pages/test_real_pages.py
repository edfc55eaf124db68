"""Pages that look like junk in one way, and are listed with no option."""

from datetime import date, timedelta

import pytest
from servers import Reply
from sites import COMMENT_BOX, STORY, framed, links, others, scripted, site_of, word
from support import BASE, found, page, program, urlset

from sitemapsmith import check

SIGN_UP = "<form method=post><input name=name><input type=email name=mail></form>"
ONE_SIGN = {
    "/help/npm/": framed("npm install fails: 404 Not Found", "<p>Check the package's name.</p>"),
    "/shop/shirt/": framed("404 Not Found", "<p>A cotton T-shirt</p><p>₩19,000</p>"),
    "/shop/black-shirt/": framed("404 Not Found", '<img src="/shirt.jpg"><p>In black</p>'),
    "/qa/ask/": framed(
        "존재하지 않는 게시물입니다", "<p>손님</p><p>2025-03-09</p><p>왜 이러죠?</p>"
    ),
    "/releases/next/": framed("Release notes", "<p>Fixed: config file does not exist</p>"),
    "/events/register/": framed("Register", f"<p>{STORY}</p>{SIGN_UP}"),
    "/help/password/": framed("Change your password", f"<p>{STORY}</p>{COMMENT_BOX}"),
    "/why-i-write/": framed("Why I write", f"<p>To think.</p>{COMMENT_BOX}"),
    "/join/": framed("Join our team", f"<p>We need a potter.</p>{COMMENT_BOX}"),
    "/game/": page(
        "",
        f"<canvas></canvas><script>{'draw(); ' * 400} const quit = () => location.href = '/'</script>",
    ),
    "/docs/delete/": framed("Deleting a mug", "<p>Drop it.</p>"),
}


@pytest.mark.parametrize("path", ONE_SIGN)
def test_one_sign_holds_nothing_back(built, source_of, path):
    assert others(built(source_of(site_of({path: ONE_SIGN[path]})), strict=True)) == [path]


def test_links_to_a_page_named_like_an_error_are_not_broken(serve):
    pages = site_of(ONE_SIGN)
    server = serve(pages | {"/sitemap.xml": urlset(*pages)})
    report = check(server.url, BASE, pages=True, strict=True)
    assert (found(report, "link-broken"), report.exit_status) == ([], 0)


def test_pages_that_offer_maintenance(built, source_of):
    text = "<p>Call us for maintenance of your boiler</p>"
    pages = {f"/{word(number)}/": page("", text) for number in range(6)}
    assert others(built(source_of(site_of(pages)), strict=True)) == sorted(pages)


def test_posts_numbered_like_statuses(built, source_of):
    numbers = [200, *range(398, 406), 500]
    pages = {f"/{n}/": framed(word(n), f"<p>{word(n)} {STORY}</p>") for n in numbers}
    assert others(built(source_of(site_of(pages)), strict=True)) == sorted(pages)


@pytest.mark.parametrize(
    ("address", "days", "body"),
    [
        (lambda n: f"/day/{date(2025, 1, 1) + timedelta(n)}", 120, '<img src="/{n}.jpg">'),
        (lambda n: f"/rates?date={date(2025, 1, 1) + timedelta(n)}", 120, "<p>Won: {rate}</p>"),
        (lambda n: f"/comic/{n}/", 1100, '<img src="/strips/{n}.png">'),
    ],
    ids=["pictures", "figures", "comic"],
)
def test_a_finite_archive_is_followed_to_its_end(built, serve, address, days, body):
    def day(n):
        onward = f'<a href="{address(n + 1)}">Next</a>' if n + 1 < days else ""
        return framed("Today", body.format(n=n, rate=1300 + n * 37 % 211) + onward)

    pages = {address(n): day(n) for n in range(days)}
    done = built(serve(site_of({}, address(0)) | pages).url, strict=True)
    assert (others(done), done.rules) == (sorted(pages), set())


def test_a_post_that_its_years_archive_shows_whole(built, source_of):
    post = framed("2015 in Icheon", "<p>We fired the first kiln.</p>")
    archive = framed(
        "2015", f"<p>2015 in Icheon</p><p>We fired the first kiln.</p>{links('/about/')}"
    )
    pages = {"/2015/": archive, "/2015-in-icheon/": post}
    assert others(built(source_of(site_of(pages)), strict=True)) == sorted(pages)


def test_pages_that_three_parameters_choose(built, serve):
    def address(n):
        return f"/read?book={n // 120 + 1}&chapter={n // 10 % 12 + 1}&part={n % 10 + 1}"

    pages = {
        address(n): framed("Reading", f'<p>{word(n)}</p><a href="{address((n + 1) % 960)}">On</a>')
        for n in range(960)
    }
    assert others(built(serve(site_of({}, address(0)) | pages).url)) == sorted(pages)


@pytest.mark.parametrize(
    ("plain", "longer"),
    [("/shop?cat=mugs", "/shop?cat=mugs&sort=new"), ("/hotels", "/hotels?resort=zermatt")],
)
def test_a_list_with_other_items(built, serve, plain, longer):
    items = {f"/item/{n}": framed(word(n), f"<p>{word(n)}</p>") for n in range(8)}
    lists = {
        plain: framed("Offers", links(*list(items)[:4])),
        longer: framed("Offers", links(*list(items)[4:])),
    }
    done = built(serve(site_of(lists) | items).url, strict=True)
    assert others(done) == sorted(lists | items)


def test_a_sites_name_is_no_pages_name(built, serve):
    def titled(title, body):
        return f"<!doctype html><title>{title}</title><main>{body}</main>"

    posts = {f"/post/{n}": titled(f"Mugs - {word(n)}", word(n)) for n in range(100, 106)}
    pages = {
        "/board.php?id=2": titled("Mugs - Glazes", links(*list(posts)[:3])),
        "/new.php?page=2": titled("Mugs", f"<p>Glazes</p>{links(*posts)}"),
    }
    home = {"/": titled("Mugs", links(*pages))}
    assert others(built(serve(home | pages | posts).url)) == sorted(pages | posts)


def test_a_list_of_its_neighbours_is_no_form(built, source_of):
    pages = {f"/api/v/{word(n)}.html": framed(word(n), f"<p>{word(n)}</p>") for n in range(5)}
    pages["/api/v/classWriteAccess.html"] = framed("Members", links(*pages))
    assert others(built(source_of(site_of(pages)), strict=True)) == sorted(pages)


def test_a_versions_number_is_no_id(built, source_of):
    pages = {}
    for name in ("glazes", "kilns", "wheels"):
        pages[f"/1.x/guide/{name}/"] = framed(name, f"<p>All about {name}</p><p>{STORY}</p>")
        pages[f"/1.x/changes/{name}/"] = framed(name, f"<p>About {name}</p>")
    assert others(built(source_of(site_of(pages)), strict=True)) == sorted(pages)


def test_an_empty_post_among_posts_with_comment_boxes(built, source_of):
    texts = [f"<p>{word(n)} {STORY * 3}</p>" for n in range(4)] + [""]
    posts = {f"/blog/{word(n)}/": framed(word(n), t + COMMENT_BOX) for n, t in enumerate(texts)}
    pages = posts | {f"/{word(n)}/": framed(word(n), f"<p>{word(n)}</p>") for n in range(10, 14)}
    assert others(built(source_of(site_of(pages)), strict=True)) == sorted(pages)


def test_a_few_variants_among_many_that_make_no_difference(built, serve):
    real = ["7", "22", "38"]

    def product(path, given):
        number = path.removeprefix("/item/")
        if not (number.isdigit() and int(number) < 40):
            return None
        colour = "red" if given and number in real else "white"
        body = f'<p>{word(number)} mug</p><p>In {colour}</p><a href="?variant=2">Other</a>'
        return framed(word(number), body)

    products = [f"/item/{n}" for n in range(40)]
    done = built(serve(scripted(product, *products)).url, strict=True)
    assert others(done) == sorted([*products, *(f"/item/{n}?variant=2" for n in real)])


@pytest.mark.parametrize(
    "part",
    ['<a href="/files/{}.zip">Download</a>', '<iframe src="https://video.example/{}"></iframe>'],
)
def test_pages_that_differ_only_in_a_file_or_a_video(built, source_of, part):
    pages = {
        f"/get/{name}/": framed("Get it", f"<p>{STORY}</p>{part.format(name)}")
        for name in ("mac", "windows")
    }
    assert others(built(source_of(site_of(pages)))) == sorted(pages)


def test_another_brand_with_its_own_style_sheet(built, serve):
    def shop(path, given):
        brand, price = ("Kids", "9,000") if given else ("Adults", "19,000")
        body = f'<h2>{brand}</h2><p>{STORY}</p><p>{price}원</p><img src="/{brand}.jpg">'
        head = f'<link rel=stylesheet href="/{brand}.css">'
        return path in paths and framed(
            word(len(path)), f'{body}<a href="?brand=kids">Kids</a>', head
        )

    paths = ["/a", "/bb", "/ccc", "/dddd"]
    done = built(serve(scripted(shop, *paths)).url, strict=True)
    assert others(done) == sorted([*paths, *(f"{path}?brand=kids" for path in paths)])


LATE_APP = """
document.body.textContent = "Loading…";
setTimeout(() => {
  document.body.innerHTML = `<p>All about ${location.pathname}</p><a href="/p${
    location.pathname == "/" ? 1 : Math.min(Number(location.pathname.slice(2)) + 1, 3)}">On</a>`;
}, 1500);
"""


@pytest.mark.parametrize(("seconds", "count"), [(10, 4), (0.7, 1)])
def test_rendering_waits_for_a_late_application(built, serve, seconds, count):
    shell = page("", '<script src="/app.js"></script>')
    script = Reply(LATE_APP, headers={"Content-Type": "text/javascript; charset=utf-8"})
    server = serve(dict.fromkeys(["/", "/p1", "/p2", "/p3"], shell) | {"/app.js": script})
    done = built(server.url, render=True, render_wait=seconds, chromium=program("chromium"))
    assert len(done.urls) == count
