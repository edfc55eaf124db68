import re

import pytest
from adapters.projects import fetch, manage
from support import BASE, entries, found, write

from sitemapsmith import check, diff, read

FILL = """
from shop.models import Product
Product.objects.bulk_create(Product(slug=s, updated="2025-03-09") for s in ["머그컵", "korean-only", *map(str, range(2500))])
"""


@pytest.mark.parametrize("prefix", ["", "/ko"])
def test_the_command_and_the_tag_agree_with_djangos_own_view(monkeypatch, prefix):
    if prefix:
        monkeypatch.setenv("PREFIX", "1")
    manage("migrate", "--run-syncdb").check_returncode()
    manage("shell", "-c", FILL).check_returncode()
    done = manage("build_sitemap")
    assert done.stderr.endswith(f"Submit {BASE}/sitemap.xml\n")

    path = "/products/%EB%A8%B8%EA%B7%B8%EC%BB%B5/"
    listed, expected = (
        entries("public"),
        {"en": f"/en{path}", "ko": prefix + path, "x-default": prefix + path},
    )
    assert listed[prefix + path].links == expected
    assert listed[f"{prefix}/products/korean-only/"].links == {}
    assert (listed["/specifications/1"].lastmod, listed["/terms"].file) == (
        "2025-03-09",
        "sitemap-other.xml.gz",
    )
    assert found(check("public")) == {"identical-lastmod"}

    answers = fetch("/sitemap-products.xml", prefix + path, f"/en{path}?utm_source=a", "/terms")
    view, korean, english, terms = (text for _, text in answers)
    difference = diff(write("view.xml", view), "public/sitemap-products.xml.gz")
    assert (difference.added, difference.removed) == ([], [])
    # Django's x-default drops the prefix, which makes it a redirect.
    assert len(difference.changed) == (5003 if prefix else 1)
    assert dict(re.findall(rf'hreflang="(.*?)" href="{BASE}(.*?)"', korean)) == expected
    assert (english, terms) == (korean, "")


def test_a_mistake_is_a_command_error():
    done = manage("build_sitemap", "--base-url", "example.com")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_every_class_is_listed_at_its_own_domain():
    write(
        "settings.py",
        "from shop.settings import *\nROOT_URLCONF = 'shop.two_views'\n"
        "SITEMAPSMITH['locales'] = {'en': '/', 'ko': 'https://example.kr/'}",
    )
    done = manage("build_sitemap", "--settings", "settings")
    assert "3 URLs from 3 rows" in done.stderr
    listed = {page.loc for page in read("public")}
    assert listed == {f"{BASE}/a", f"{BASE}/b", "https://example.kr/c"}


def test_the_projects_own_view_answers_until_the_first_build(monkeypatch):
    write(
        "served.py",
        "from django.urls import include, path\nfrom shop.urls import sitemaps, urlpatterns, views\n"
        "ours = path('', include('sitemapsmith.contrib.django.urls'))\n"
        "urlpatterns = [ours, path('sitemap.xml', views.sitemap, {'sitemaps': sitemaps}), *urlpatterns]",
    )
    write("settings.py", "from shop.settings import *\nROOT_URLCONF = 'served'")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "settings")
    manage("migrate", "--run-syncdb").check_returncode()
    manage("shell", "-c", FILL.replace("2500", "2")).check_returncode()
    ((status, text),) = fetch("/sitemap.xml")
    assert (status, "<urlset" in text, "sitemapsmith" in text) == (200, True, False)
    assert "relative-url" not in manage("build_sitemap").stderr
    assert "<!-- sitemapsmith" in fetch("/sitemap.xml")[0][1]
