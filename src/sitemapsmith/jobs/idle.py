"""An option works or is refused. One that came from the settings is only pointed out."""

from collections.abc import Collection, Mapping

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import Options, flag_of

FOLDER, CRAWL, DATABASE, WORKBOOK, TEXT = (
    "a folder",
    "a crawl",
    "a database",
    "a workbook",
    "a text file",
)
_RENDER, _CONTENT = "--render", "--lastmod content"
_FOLDER_PAGES, _LIVE_PAGES = "--pages in a folder", "--pages on a live site"

# Each option needs one of these. Limits and credentials are not here: they hold whatever is read.
_BUILD_NEEDS = {
    **dict.fromkeys(("lastmod", "images", "ignore_canonical", "ignore_robots"), (FOLDER, CRAWL)),
    "drop_html": (FOLDER,),
    "render": (CRAWL,),
    "chromium": (_RENDER,),
    "state": (CRAWL, _CONTENT),
    "query": (DATABASE,),
    "sheet": (WORKBOOK,),
    "encoding": (TEXT,),
}
_CHECK_NEEDS = {
    "ignore_canonical": (_FOLDER_PAGES, _LIVE_PAGES),
    "drop_html": (_FOLDER_PAGES,),
    "render": (_LIVE_PAGES,),
    "sample": (_LIVE_PAGES,),
    "chromium": (_RENDER,),
}


def build_hints(options: Options, sources: Collection[str]) -> list[str]:
    """`sources` are the kinds of source that the build has."""
    content = [_CONTENT] if options.lastmod == "content" else []
    return _hints(options, _BUILD_NEEDS, [*sources, *content])


def check_hints(options: Options, is_live: bool) -> list[str]:
    pages = [_LIVE_PAGES if is_live else _FOLDER_PAGES] if options.pages else []
    return _hints(options, _CHECK_NEEDS, pages)


def idle_hint(options: Options, name: str, cause: str) -> str:
    """Raises instead, if the option was given for this very run."""
    message = f"{flag_of(name)} has no effect here: {cause}."
    if name not in options.standing:
        raise UsageError(f"{message} Leave it out.")
    return message


def _hints(options: Options, needs: Mapping[str, tuple[str, ...]], present: list[str]) -> list[str]:
    present, defaults = present + [_RENDER] * options.render, Options()
    return [
        idle_hint(options, name, f"it is for {' or '.join(needed)}")
        for name, needed in needs.items()
        if getattr(options, name) != getattr(defaults, name) and not set(needed) & set(present)
    ]
