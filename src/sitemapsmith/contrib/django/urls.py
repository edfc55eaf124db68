"""These are the addresses of the sitemap's files. Include them at the site's root."""

from django.urls import ResolverMatch, URLPattern
from django.urls.resolvers import RegexPattern

from sitemapsmith.contrib.django.project import split_settings
from sitemapsmith.contrib.django.views import has_been_built, sitemap_file
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.model.stamp import names_pattern

_NAMES = names_pattern(split_settings()[1].get("name", ENTRY_POINT))


class _OnceBuilt(URLPattern):
    """Until the first build, the project's own sitemap view further down goes on answering."""

    def resolve(self, path: str) -> ResolverMatch | None:
        match = super().resolve(path)
        return match if match and has_been_built() else None


_PATTERN = RegexPattern(rf"^(?P<name>{_NAMES})\Z", name="sitemapsmith", is_endpoint=True)
urlpatterns = [_OnceBuilt(_PATTERN, sitemap_file, name="sitemapsmith")]
