"""What is no page to list is left out with no option, and the build says why."""

import pytest
from servers import Reply, redirect
from sites import (
    COMMENT_BOX,
    PASSWORD_BOX,
    STORY,
    as_files,
    framed,
    held_back,
    links,
    others,
    scripted,
    site_of,
    word,
)
from support import BASE, canonical, page, site_folder, urlset, write

from sitemapsmith import diff

SHELL = '<!doctype html><title></title><div id="root"></div><script src="/app.js"></script>'
PROVEN = {
    "/feed/": '<?xml version="1.0"?>\n<rss version="2.0"><channel><title>News</title></channel></rss>',
    "/wp-json/": '{"name": "Icheon Mugs", "description": "<p>Mugs</p>"}',
    "/footer.html": "<footer><svg><title>Logo</title></svg><p>Kiln Road</p></footer>",
    "/go.html": page('<script>location.replace("/about/")</script>'),
    "/403.html": framed("Sorry", "<p>Not for you.</p>"),
}


@pytest.mark.parametrize("path", PROVEN)
def test_what_proves_to_be_no_page(built, source_of, path):
    done = built(source_of(site_of({path: PROVEN[path]})), strict=True)
    assert (others(done), done.result.doubtful) == ([], [])
    assert [note["input"] for note in done.notes("not-a-page")] == [BASE + path]


def with_unlinked(pages):
    return site_folder(as_files(site_of({}) | pages))


@pytest.mark.parametrize(
    "pages",
    [{"/room.template.html": framed("{{meta_title}}", "<p>{{text}}</p>")}, {"/spare.html": SHELL}],
)
def test_a_file_that_was_never_filled(built, pages):
    assert others(built(with_unlinked(pages), strict=True)) == []


def test_a_fragment_on_a_site_with_no_home_page(built):
    files = {
        "en/vans.html": framed("Vans", f"<p>{STORY}</p>"),
        "en/nav.html": PROVEN["/footer.html"],
    }
    assert built(site_folder(files)).urls == ["/en/vans.html"]


def test_a_home_page_that_redirects_by_script(built, serve):
    home = page("<script>location.replace('/ko/')</script>")
    done = built(serve({"/": home, "/ko/": page("", "머그", "/ko/a"), "/ko/a": page("", "잔")}).url)
    assert done.urls == ["/ko/", "/ko/a"]


def test_a_home_page_that_chooses_a_language_by_script(built, source_of):
    home = page("<script>location.href = navigator.language == 'ko' ? '/ko/' : '/en/'</script>")
    pages = {"/": home, "/ko/": page("", "머그"), "/en/": page("", "Mugs")}
    assert built(source_of(pages)).urls == sorted(pages)


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["/staging/", "/staging/news/", "/staging/about/"], "/staging/**"),
        (["/_legacy/", "/_legacy/news/"], "/_legacy/**"),
        (["/index_backup.html"], "/index_backup.html"),
        (["/detail_post.html"], "/detail_post.html"),
    ],
)
def test_leftovers_that_nothing_links_to(built, paths, pattern):
    pages = {path: framed(word(len(path)), "<p>As it was last year</p>") for path in paths}
    done = built(with_unlinked(pages))
    assert (others(done), held_back(done)) == ([], {pattern: len(paths)})


def test_an_unlinked_mirror_needs_no_telling_name(built):
    pages = {
        "/alt/about/": framed("About us", "<p>As it was</p>"),
        "/offer/": framed("Offer", STORY),
    }
    assert others(built(with_unlinked(pages))) == ["/offer/"]


@pytest.mark.parametrize(("is_the_templates", "is_listed"), [(False, False), (True, True)])
def test_an_unlinked_page_with_a_dead_menu(built, is_the_templates, is_listed):
    menu = ["/elements.html", "/pricing.html", "/team.html"]
    demo = framed("Landing", f"<p>{STORY * 60}</p>{links(*menu)}")
    pages = site_of({}, *(menu if is_the_templates else ())) | {"/landing.html": demo}
    assert ("/landing.html" in built(site_folder(as_files(pages))).urls) == is_listed


def test_a_backups_own_menu_leads_to_nothing(built):
    pages = {"/old/menu.html": links("shop.html"), "/old/shop.html": framed("Shop", STORY * 2)}
    assert others(built(with_unlinked(pages))) == []


def test_an_unlinked_page_with_a_linked_ones_text(built):
    earlier = framed("About us", f"<p>{STORY}</p>").replace("Kiln Road", "Mill Lane")
    assert held_back(built(with_unlinked({"/company.html": earlier}))) == {"/company.html": 1}


def test_a_saved_answer_to_a_link(built, source_of):
    saved = "/mugs/index_add-to-cart=59.html"
    pages = {"/mugs/": framed("Mugs", STORY), saved: framed("Mugs", f"<p>In the cart</p>{STORY}")}
    assert others(built(source_of(site_of(pages)))) == ["/mugs/"]


def test_a_doubled_slash(built, serve):
    pages = dict.fromkeys(["/ko/blog/a", "/ko//blog/a"], framed("A post", "<p>Short</p>"))
    assert others(built(serve(site_of(pages)).url, strict=True)) == ["/ko/blog/a"]


def test_a_relative_link_that_repeats_one_page_at_every_depth(built, serve):
    def answer(path, _):
        title, text = (
            ("Contact", "Call us") if path.endswith("/contact") else (path, word(len(path)))
        )
        is_known = path in posts or path.endswith("/contact")
        return is_known and framed(title, f'<p>{text}</p><a href="contact">Contact</a>')

    posts = [f"/{word(n + 20)}/{word(n + 10)}/" for n in range(8)]
    done = built(serve(scripted(answer, "/contact", *posts)).url, strict=True)
    assert others(done) == sorted(["/contact", *posts])


def test_what_the_generators_sitemap_leaves_out_and_what_it_adds(built):
    drafts = ["/partner-offer.html", "/plans/merger.html"]
    folder = with_unlinked({path: framed(word(len(path)), STORY + path) for path in drafts})
    write("dist/brochure.pdf", "%PDF")
    write("dist/sitemap.xml", urlset("/", "/about/", "/brochure.pdf"))
    for _ in range(2):  # the second time, our own sitemap has replaced the generator's
        done = built(folder, out=folder)
        assert (others(done), held_back(done)) == (["/brochure.pdf"], dict.fromkeys(drafts, 1))


@pytest.mark.parametrize(("count", "is_listed"), [(2, False), (3, True)])
def test_a_sitemap_that_leaves_out_several_canonical_pages_is_neglected(built, count, is_listed):
    paths = [f"/news/{word(n)}.html" for n in range(count)]
    folder = with_unlinked({path: framed(path, STORY + path, canonical(path)) for path in paths})
    write("dist/sitemap.xml", urlset("/", "/about/"))
    done = built(folder)
    assert others(done) == (sorted(paths) if is_listed else [])
    assert [(doubt.count, doubt.listed) for doubt in done.result.doubtful] == [(count, is_listed)]


def test_one_numbered_page_makes_no_post_of_an_error_page(built):
    pages = {path: framed(word(len(path)), f"<p>{path}</p>") for path in ("/100.html", "/401.html")}
    assert others(built(site_folder(as_files(site_of(pages))))) == ["/100.html"]


def test_an_old_sitemap_says_nothing_by_its_gaps(built):
    folder = with_unlinked({"/offer.html": framed("Offer", "<p>Two for one</p>")})
    write("dist/sitemap.xml", urlset("/"))
    assert others(built(folder, strict=True)) == ["/offer.html"]


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("未找到页面", "<p>请返回首页</p>"),
        ("Seite nicht gefunden", "<p>Bitte prüfen Sie die Adresse.</p>"),
        ("Connexion au Compte", PASSWORD_BOX),
        ("Kirjaudu", PASSWORD_BOX),
    ],
)
def test_errors_and_forms_in_other_words(built, source_of, title, body):
    done = built(source_of(site_of({"/x/": framed(title, body)})))
    assert (others(done), held_back(done)) == ([], {"/x/": 1})


def test_a_sites_own_answer_for_a_missing_page_needs_no_known_word(built, serve):
    missing = framed("Sivua ei löydy", "<p>Tarkista osoite.</p>")
    pages = site_of({"/gone/": missing})
    from_crawl = built(serve(pages | {"*": missing, "/robots.txt": ""}).url, strict=True)
    from_folder = built(site_folder(as_files(pages | {"/404.html": missing})), strict=True)
    for done in (from_crawl, from_folder):
        assert (others(done), len(done.notes("soft-404"))) == ([], 1)


def test_a_server_that_ignores_a_made_up_ending_loses_no_page(built, serve):
    def answer(path, _):
        if path == "/team/kim":
            return framed("Kim", "<p>Our potter</p>")
        return path.startswith("/team/") and framed("Team", "<p>We are two.</p>")

    done = built(serve(scripted(answer, "/team/", "/team/kim")).url)
    assert others(done) == ["/team/", "/team/kim"]


def shop(path, given):
    """Each of 76 products has a review form, and the list has facets with no results."""
    number = path.split("/")[2] if path.startswith("/item/") else ""
    if number.isdigit() and int(number) < 76:
        if path.endswith("/reviews/add/"):
            return framed(f"Review {word(number)}", COMMENT_BOX)
        return framed(word(number), f'<p>{number},000원</p><a href="reviews/add/">Review</a>')
    if path == "/mugs":
        facets = links(*(f"?colour={word(n + 100)}" for n in range(25)))
        items = "<p>No results</p>" if given else links(*(f"/item/{n}/" for n in range(76)))
        return framed("Mugs", items + facets)
    tools = {"/basket": "It is empty.", "/compare": "Nothing is chosen.", "/search": "Type a word."}
    if path == "/password-reset":
        return framed("Forgot it?", "<form method=post><input type=email name=mail></form>")
    return path in tools and framed(word(len(path)), f"<p>{tools[path]}</p>")


def test_a_shops_machinery(built, serve):
    server = serve(scripted(shop, "/mugs", "/basket", "/compare", "/search", "/password-reset"))
    done = built(server.url)
    assert others(done) == sorted(["/mugs", *(f"/item/{n}/" for n in range(76))])
    assert {"/item/*/reviews/add/", "/mugs?colour=*"} <= held_back(done).keys()
    assert len(server.requests) < 140
    assert "like /item/*/reviews/add/," in " ".join(done.result.hints)
    assert len(built(server.url, keep=["/item/*/reviews/add/"]).urls) == len(done.urls) + 76


def test_a_home_page_that_is_also_under_its_language(built, serve):
    home = framed("Welcome", f"<p>{STORY}</p>{links('/en-gb')}").replace(
        "<html>", '<html lang="en">'
    )
    assert built(serve({"/": home, "/en-gb": home}).url).urls == ["/"]


def test_copies_of_a_boards_list(built, serve):
    posts = {f"/board/{n}": framed(word(n), f"<p>{word(n)}</p>") for n in range(10, 15)}
    copies = ["/board/page/1", *(f"/board?cpage={n}" for n in range(1, 6))]
    listing = framed("Board", links(*posts))
    server = serve(site_of(dict.fromkeys(["/board", *copies], listing)) | posts)
    assert others(built(server.url, strict=True)) == sorted(["/board", *posts])


def test_a_forms_labels_are_no_content(built, source_of):
    form = f"<form method=post><p>{STORY}</p><input type=email name=mail></form>"
    done = built(source_of(site_of({"/lost-password/": framed("Help is near", form)})))
    assert (others(done), held_back(done)) == ([], {"/lost-password/": 1})


def test_search_results_under_a_made_up_key(built, serve):
    results = {f"/search?key={'a1' * 16}": framed("Results", f"<p>{STORY * 9}</p>")}
    assert others(built(serve(site_of(results)).url)) == []


@pytest.mark.parametrize(("other_lists", "is_listed"), [(3, False), (0, True)])
def test_a_parameter_that_only_sorts_other_lists(built, serve, other_lists, is_listed):
    posts = {f"/post/{n}": framed(word(n), f"<p>{word(n)}</p>") for n in range(10, 18)}
    urls = list(posts)
    lists = {"/top": urls[:4], "/top?order=old": urls[4:]}
    for path in (f"/{word(n)}" for n in range(other_lists)):
        lists |= {path: urls, f"{path}?order=name": urls[::-1]}
    pages = {
        url: framed(url.partition("?")[0], "".join(f"<a href={u}>{word(u[-2:])}</a>" for u in own))
        for url, own in lists.items()
    }
    done = built(serve(site_of(pages) | posts).url)
    assert ("/top?order=old" in done.urls) == is_listed


def test_a_version_for_print(built, serve):
    def forum(path, given):
        number = int(given.get("id", 99))
        text = f"<p>{word(number)} {word(number + 20)} {word(number + 40)}</p>"
        if number < 12 and path == "/print.php":
            return f"<title>{word(number)} - for print</title><p>Printed from our forum</p>{text}"
        onward = f'<p>Posted by a guest</p><a href="/print.php?id={number}">Print</a>'
        return number < 12 and path == "/thread.php" and framed(word(number), text + onward)

    threads = [f"/thread.php?id={n}" for n in range(12)]
    assert others(built(serve(scripted(forum, *threads)).url)) == sorted(threads)


def test_a_redirect_to_any_name_of_the_home_page_is_to_home(serve):
    names = {"/a": "/index.php", "/b": "/default.aspx"}
    routes = {old: redirect(new) for old, new in names.items()}
    server = serve(routes | dict.fromkeys(["/", *names.values()], page("", "Home")))
    old, new = (
        write(name, urlset(*(server.url + path for path in paths)))
        for name, paths in {"old.xml": names, "new.xml": ["/", *names.values()]}.items()
    )
    assert [move.outcome for move in diff(old, new, verify=True).moves] == ["to-home"] * 2


def test_a_table_at_any_address_can_be_compared(serve):
    table = Reply(f"url,lastmod\n{BASE}/a,\n{BASE}/b,\n", headers={"Content-Type": "text/csv"})
    found = diff(write("old.xml", urlset("/a")), serve({"/export": table}).url + "/export")
    assert found.added == [f"{BASE}/b"]
