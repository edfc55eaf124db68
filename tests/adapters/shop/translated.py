"""A URLconf whose slugs are translated. Each view answers 404 for what it does not have."""

import os

from django.conf.urls.i18n import i18n_patterns
from django.contrib.sitemaps import Sitemap, views
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template import engines
from django.urls import path, reverse
from django.utils.translation import get_language

from shop.models import Plan


class Plans(Sitemap):
    i18n = alternates = x_default = True

    def items(self):
        return Plan.objects.filter(is_public=True).order_by("pk")

    def get_languages_for_item(self, item):
        return [code for code in ("ko", "en") if getattr(item, f"slug_{code}")]


class Fixed(Sitemap):
    i18n = alternates = True

    def items(self):
        return ["about", "notice"]

    def get_languages_for_item(self, item):
        return ["ko"] if item == "notice" else ["ko", "en"]

    def location(self, item):
        return reverse(item)


def head(request, **context):
    tag = f"{{% load sitemapsmith %}}{{% hreflang_links {request.headers.get('Tag', '')} %}}"
    return HttpResponse(engines["django"].from_string(tag).render({"request": request, **context}))


def plan(request, **arguments):
    (slug,) = arguments.values()
    found = get_object_or_404(Plan, **{f"slug_{get_language()}": slug})
    urls = {"ko": f"/ko/p/{found.slug_ko}/", "en": found.slug_en and f"/en/p/{found.slug_en}/"}
    return head(request, plan=found, urls=urls, **{request.headers.get("Name", "other"): found})


def routes(argument):
    return i18n_patterns(
        path(f"p/<{argument}>/", plan, name="plan"),
        path("p/<slug>/reviews/", plan, name="reviews"),
        path("posts/<int:number>/", head, name="post"),
        *(path(f"{name}/", head, name=name) for name in ("about", "notice", "contact")),
    )


sitemaps = {"plans": Plans, "fixed": Fixed}
urlpatterns = [
    path("sitemap.xml", views.sitemap, {"sitemaps": sitemaps}),
    *routes(os.environ.get("ARGUMENT", "slug")),
]
if "NO_SITEMAP" in os.environ:
    del urlpatterns[0]
