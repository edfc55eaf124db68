"""The template tag names only pages that answer, and the same ones as the sitemap."""

import re
from urllib.parse import unquote

import pytest
from adapters.projects import fetch, manage, shell
from support import BASE, entries, write

from sitemapsmith import check

PLANS = """
from shop.models import Plan
Plan.objects.bulk_create([
    Plan(slug_ko="요금", slug_en="pricing"), Plan(slug_ko="행사"), Plan(slug_ko="초안", slug_en="draft", is_public=False),
    *(Plan(slug_ko=f"가{n}", slug_en=f"a{n}") for n in range(1200)),
])
"""
PRICING = {"en": "/en/p/pricing/", "ko": "/ko/p/요금/", "x-default": "/ko/p/요금/"}
WAGTAIL_PAGES = """
from wagtail.models import Locale, Page, PageViewRestriction, Site
home = Site.objects.get().root_page
english, dropped = (Locale.objects.create(language_code=code) for code in ("en", "fr"))
def translate(page, slug, live=True, locale=english):
    other = page.copy_for_translation(locale)
    other.slug, other.live = slug, live
    other.save()
    return other
translate(home, "home-en")
translate(home, "home-fr", locale=dropped)
pages = {slug: home.add_child(instance=Page(title=slug, slug=slug)) for slug in ("요금", "행사", "초안", "회원")}
translate(pages["요금"], "pricing")
translate(pages["초안"], "draft", live=False)
PageViewRestriction.objects.create(page=translate(pages["회원"], "members"), restriction_type="login")
Page.objects.get(slug="home-en").add_child(instance=Page(title="Jobs", slug="jobs", locale=english))
"""


def heads(*requests):
    """The links of each page, all of which have been fetched too."""
    answers = fetch(*requests)
    links = [dict(re.findall(rf'hreflang="(.*?)" href="{BASE}(.*?)"', text)) for _, text in answers]
    answers += fetch(*{url for own in links for url in own.values()})
    assert {status for status, _ in answers} == {200}
    return [readable(own) for own in links]


def readable(links):
    return {code: unquote(url) for code, url in links.items()}


@pytest.fixture
def plans(monkeypatch):
    write("translated.py", "from shop.settings import *\nROOT_URLCONF = 'shop.translated'")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "translated")
    manage("migrate", "--run-syncdb").check_returncode()
    shell(PLANS)


@pytest.mark.parametrize("headers", [{}, {"Tag": "plan"}, {"Tag": "urls"}, {"Name": "object"}])
def test_translated_slugs_are_as_in_the_sitemap(plans, headers):
    manage("build_sitemap").check_returncode()
    listed = {unquote(url): readable(entry.links) for url, entry in entries("public").items()}
    urls = ["/ko/p/요금/", "/en/p/pricing/", "/ko/p/행사/", "/en/p/a1199/"]
    assert heads(*((url, headers) for url in urls)) == [listed[url] for url in urls]
    assert (listed[urls[0]], listed[urls[2]]) == (PRICING, {})


def test_what_nothing_vouches_for_is_not_named(plans):
    unnamed = [
        "/ko/p/초안/",
        ("/ko/p/초안/", {"Tag": "plan"}),
        ("/ko/p/초안/", {"Tag": '"ko" "en"'}),
        ("/ko/p/요금/reviews/", {"Name": "object"}),
        ("/ko/p/요금/", {"Tag": '"ko"'}),
        "/ko/p/요금/?page=2",
        "/ko/notice/",
        "/ko/posts/7/",
    ]
    assert heads(*unnamed) == [{}] * len(unnamed)
    about, contact, post = heads(
        "/en/about/", "/en/contact/", ("/ko/posts/7/", {"Tag": '"ko" "en"'})
    )
    assert about == {"en": "/en/about/", "ko": "/ko/about/"}
    assert (contact["ko"], post["en"]) == ("/ko/contact/", "/en/posts/7/")


def test_an_argument_that_names_no_field(plans, monkeypatch):
    monkeypatch.setenv("ARGUMENT", "handle")
    early, late, given = heads("/ko/p/요금/", "/en/p/a1199/", ("/en/p/a1199/", {"Tag": "plan"}))
    assert (early, late, given["ko"]) == (PRICING, {}, "/ko/p/가1199/")


def test_a_project_with_no_sitemap_route(plans, monkeypatch):
    monkeypatch.setenv("NO_SITEMAP", "1")
    by_object = [(url, {"Tag": "plan"}) for url in ("/ko/p/요금/", "/ko/p/행사/")]
    assert heads("/ko/p/요금/", *by_object) == [{}, {"en": PRICING["en"], "ko": PRICING["ko"]}, {}]
    write(
        "named.py",
        "from translated import *\nSITEMAPSMITH['sitemaps'] = 'shop.translated.sitemaps'",
    )
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "named")
    manage("build_sitemap").check_returncode()
    assert heads("/ko/p/요금/") == [PRICING]


def test_wagtails_translations_are_clusters(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "shop.wagtail_settings")
    write("templates/wagtailcore/page.html", "{% load sitemapsmith %}{% hreflang_links %}")
    manage("migrate").check_returncode()
    shell(WAGTAIL_PAGES)
    done = manage("build_sitemap", "--strict")
    assert done.returncode == 0, done.stderr
    listed = {unquote(url): readable(entry.links) for url, entry in entries("public").items()}
    home, pricing = {"en": "/en/", "ko": "/ko/"}, {"en": "/en/pricing/", "ko": "/ko/요금/"}
    lone = {url: {} for url in ("/ko/행사/", "/ko/초안/", "/ko/회원/", "/en/jobs/")}
    assert listed == {url: own for own in (home, pricing) for url in own.values()} | lone
    assert heads(*listed) == list(listed.values())
    assert check("public", strict=True).ok
