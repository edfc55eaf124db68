"""This view serves the files that `build_sitemap` wrote."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import http_date, quote_etag
from django.views.decorators.http import require_safe

from sitemapsmith.clean.addresses import roots_of
from sitemapsmith.clean.origins import host_of, origin_of
from sitemapsmith.contrib.django.project import project_site, project_store, split_settings
from sitemapsmith.model.limits import ENTRY_POINT
from sitemapsmith.publish.store import content_type


@require_safe
def sitemap_file(request: HttpRequest, name: str) -> HttpResponseBase:
    keywords, options = split_settings()
    store, name = project_store(options), _folder_for(request, keywords) + name
    # The version comes first: one that is older than the bytes only costs a download.
    version = store.version(name)
    if version is None:
        raise Http404("No such sitemap file. manage.py build_sitemap writes them.")
    tag, modified = quote_etag(version.tag), int(version.modified) if version.modified else None
    response = get_conditional_response(request, tag, modified)
    if response is None:
        if (data := store.read(name)) is None:
            raise Http404("The file has just been removed.")
        response = HttpResponse(data, content_type(name), headers={"Content-Length": len(data)})
    response["ETag"] = tag
    if modified:
        response["Last-Modified"] = http_date(modified)
    # A cache that kept an old index would name files that have gone.
    response["Cache-Control"] = options.get("cache_control", "no-cache")
    return response


# Django's LoginRequiredMiddleware goes by this.
sitemap_file.login_required = False  # type: ignore[attr-defined]


def has_been_built() -> bool:
    keywords, options = split_settings()
    folders = (
        [root.folder for root in roots_of(project_site())] if keywords.get("locales") else [""]
    )
    store, name = project_store(options), options.get("name", ENTRY_POINT)
    return any(store.read(folder + name, 1) is not None for folder in folders)


def _folder_for(request: HttpRequest, keywords: dict[str, Any]) -> str:
    """A site on several hosts has a folder for each."""
    if not keywords.get("locales"):
        return ""
    roots = roots_of(project_site())
    own = (root for root in roots if host_of(origin_of(root.url)) == request.get_host().lower())
    return next(own, roots[0]).folder
