"""Finding the few items of a sitemap that may be the page of one request, without reading all."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ValidationError
from django.db.models import Field, Model, Q, QuerySet
from django.urls import Resolver404, ResolverMatch, resolve

MOST_SCANNED = 1000
_MOST_NAMESAKES = 50


def route_of(url: str) -> ResolverMatch | None:
    """In the language that is active."""
    try:
        return resolve(unquote(urlsplit(url).path))
    except Resolver404:
        return None


def likely_items(
    sitemap: Any, subjects: Sequence[Any], route: ResolverMatch | None
) -> Iterator[list[Any]]:
    """Ever wider choices. `subjects` are objects that the page may be about."""
    items = sitemap.items()
    if not isinstance(items, QuerySet) or items.query.is_sliced:
        is_listed = isinstance(items, list | tuple | QuerySet)
        if is_listed and (listed := [subject for subject in subjects if subject in items]):
            yield listed
        yield list(islice(items, MOST_SCANNED))
        return
    if keys := [subject.pk for subject in subjects if isinstance(subject, items.model)]:
        yield list(items.filter(pk__in=keys))
    if route and (condition := _named_by(route, items.model)):
        yield list(items.filter(condition)[:_MOST_NAMESAKES])
    # Only a sitemap of this very view is worth a search.
    first = items.first()
    own = route_of(str(sitemap.location(first))) if first and callable(sitemap.location) else None
    if route and own and own.func == route.func:
        yield list(items[:MOST_SCANNED])


def has_model_of(sitemap: Any, subject: Any) -> bool:
    items = sitemap.items()
    if isinstance(items, QuerySet):
        return isinstance(subject, items.model)
    return any(type(item) is type(subject) for item in islice(items, MOST_SCANNED))


def _named_by(route: ResolverMatch, model: type[Model]) -> Q:
    """The route's `slug` may be in `slug` or `slug_ko`, and its `product_id` in `id`."""
    condition = Q()
    for field in model._meta.concrete_fields:
        for name, value in route.kwargs.items():
            if _may_hold(field, name):
                with suppress(ValidationError, TypeError, ValueError):
                    condition |= Q(**{field.attname: field.to_python(value)})
    return condition


def _may_hold(field: "Field[Any, Any]", argument: str) -> bool:
    last_word = argument.rpartition("_")[2]
    if last_word in ("pk", "id"):
        return field.primary_key or field.attname == argument
    return last_word in field.name.split("_")
