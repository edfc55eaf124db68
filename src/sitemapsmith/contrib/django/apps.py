from django.apps import AppConfig


class SitemapsmithConfig(AppConfig):
    name = "sitemapsmith.contrib.django"
    label = "sitemapsmith"
