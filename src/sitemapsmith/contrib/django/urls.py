"""The addresses of the sitemap's files. Include them at the site's root."""

from django.urls import re_path

from sitemapsmith.contrib.django.project import split_settings
from sitemapsmith.contrib.django.views import sitemap_file
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.stamp import names_pattern

_NAMES = names_pattern(split_settings()[1].get("name", ENTRY_POINT))

urlpatterns = [re_path(rf"^(?P<name>{_NAMES})\Z", sitemap_file, name="sitemapsmith")]
