import os

from django.conf.urls.i18n import i18n_patterns
from django.contrib.sitemaps import GenericSitemap, Sitemap, views
from django.http import HttpResponse
from django.template import engines
from django.urls import path

from shop.models import Product


class Products(Sitemap):
    i18n = alternates = x_default = True
    changefreq = "daily"

    def items(self):
        return Product.objects.order_by("pk")

    def get_languages_for_item(self, item):
        return ["ko"] if item.slug == "korean-only" else ["ko", "en"]

    def lastmod(self, item):
        return item.updated


class Specifications(GenericSitemap):
    def location(self, item):
        return f"/specifications/{item.pk}"


class MadeByHand(Sitemap):
    def get_urls(self, page=1, site=None, protocol=None):
        return [{"location": f"{protocol}://{site.domain}/terms", "priority": "0.3"}]


def head(request, slug=None):
    template = engines["django"].from_string("{% load sitemapsmith %}{% hreflang_links %}")
    return HttpResponse(template.render({"request": request}))


sitemaps = {
    "products": Products,
    "specifications": Specifications(
        {"queryset": Product.objects.filter(pk=1).order_by("pk"), "date_field": "updated"}
    ),
    "other": MadeByHand,
}
urlpatterns = [
    path("sitemap-<section>.xml", views.sitemap, {"sitemaps": sitemaps}),
    path("terms", head),
    *i18n_patterns(
        path("products/<slug>/", head, name="product"),
        prefix_default_language="PREFIX" in os.environ,
    ),
]
