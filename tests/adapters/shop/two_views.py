from django.contrib.sitemaps import Sitemap, views
from django.urls import path


class Pages(Sitemap):
    def __init__(self, *paths):
        self.paths = paths

    def items(self):
        return self.paths

    def location(self, item):
        return item


class KoreanPages(Pages):
    def get_domain(self, site=None):
        return "example.kr"


first = {"pages": Pages("/a")}
urlpatterns = [
    path("sitemap.xml", views.index, {"sitemaps": first}),
    path("sitemap-<section>.xml", views.sitemap, {"sitemaps": first}),
    path("blog.xml", views.sitemap, {"sitemaps": {"pages": Pages("/b"), "ko": KoreanPages("/c")}}),
]
