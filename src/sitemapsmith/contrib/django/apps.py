"""This registers the app, so that Django finds its command and its template tag."""

from django.apps import AppConfig


class SitemapsmithConfig(AppConfig):
    name = "sitemapsmith.contrib.django"
    label = "sitemapsmith"
