"""A live check finds no orphan among the pages that a crawl has just reached by links."""

import pytest
from sites import STORY, framed, links, others, scripted, word
from support import BASE, canonical, found, urlset

from sitemapsmith import check

PRODUCTS = range(100, 400)


def product(number, head="", more=""):
    return framed(word(number), f"<p>{word(number)} {STORY}</p>{more}", head)


def shop_with_canonicals(path, given):
    """Each link to a product names its category, and its canonical does not."""
    if path == "/shop":
        return framed("Shop", links(*(f"/product?id={n}&path=20" for n in PRODUCTS)))
    number = int(given.get("id", 0))
    return number in PRODUCTS and product(number, canonical(f"/product?id={number}"))


def shop_without_canonicals(path, given):
    if path == "/shop":
        return framed("Shop", links(*(f"/product?id={n}&path=20" for n in PRODUCTS)))
    number = int(given.get("id", 0))
    return number in PRODUCTS and product(number)


def shop_with_other_skins(path, given):
    """The linked address is no exact copy of the plain one."""
    if path == "/shop":
        return framed("Shop", links(*(f"/product?id={n}&skin=sale" for n in PRODUCTS)))
    number = int(given.get("id", 0))
    style = f'<link rel=stylesheet href="/{given.get("skin")}.css">'
    return number in PRODUCTS and product(number, style)


def shop_with_pretty_addresses(path, given):
    if path == "/shop":
        return framed("Shop", links(*(f"/product?id={n}" for n in PRODUCTS)))
    number = int(path[6:]) if path[6:].isdigit() else int(given.get("id", 0))
    return number in PRODUCTS and product(number, canonical(f"/mugs/{number}"))


def shop_with_unlisted_pages(path, given):
    """Only the later pages of its list lead to most products, and those name the first."""
    if path == "/shop":
        at = int(given.get("page", 0))
        own = [f"/mugs/{n}" for n in PRODUCTS[at * 8 : at * 8 + 8]]
        pages = (f"/shop?page={n}" for n in range(1, len(PRODUCTS) // 8 + 1))
        return framed("Shop", links(*own, *pages), canonical("/shop"))
    number = int(path[6:]) if path[6:].isdigit() else 0
    return number in PRODUCTS and product(number)


@pytest.mark.parametrize(
    "shop",
    [
        shop_with_canonicals,
        shop_without_canonicals,
        shop_with_other_skins,
        shop_with_pretty_addresses,
        shop_with_unlisted_pages,
    ],
)
def test_only_a_page_that_nothing_leads_to_is_an_orphan(built, serve, shop):
    server = serve(scripted(shop, "/shop") | {"/alone": product(7)})
    done = built(server.url)
    assert len(others(done)) == len(PRODUCTS) + 1
    server.routes["/sitemap.xml"] = urlset(*(u.replace("&", "&amp;") for u in done.urls), "/alone")
    report = check(f"{server.url}/sitemap.xml", BASE, pages=True)
    assert found(report, "page-orphan") == ["/alone"]
    assert not any("page-orphan" in remark for remark in report.remarks)


def test_a_limit_on_pages_leaves_room_for_the_listed_ones(serve):
    server = serve(scripted(shop_with_pretty_addresses, "/shop"))
    listed = [f"/mugs/{number}" for number in PRODUCTS[-20:]]
    server.routes["/sitemap.xml"] = urlset(*listed)
    check(f"{server.url}/sitemap.xml", BASE, pages=True, max_pages=40)
    assert set(listed) <= set(server.paths)
