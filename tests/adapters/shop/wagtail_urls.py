from django.conf.urls.i18n import i18n_patterns
from django.urls import include, path
from wagtail import urls
from wagtail.contrib.sitemaps.views import sitemap

urlpatterns = [path("sitemap.xml", sitemap), *i18n_patterns(path("", include(urls)))]
