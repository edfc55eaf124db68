"""An option works or is refused. One that came from the settings is only pointed out."""

from collections.abc import Collection, Mapping

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import BuildOptions, CheckOptions, PublishOptions, flag_of
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import CELL, IMAGE_LINK

FOLDER, CRAWL, DATABASE = "a folder", "a crawl", "a database"
WORKBOOK, TEXT = "a workbook", "a text file"
_RENDER, _CONTENT, _VERIFY = "--render", "--lastmod content", "--verify"
_FOLDER_PAGES, _LIVE_PAGES = "--pages in a folder", "--pages on a live site"
_LIST = "a list or a sitemap"

# Each option needs one of these. Limits and credentials are not here: they hold whatever is read.
_BUILD_NEEDS = {
    **dict.fromkeys(("lastmod", "ignore_canonical", "ignore_robots"), (FOLDER, CRAWL, _VERIFY)),
    "drop_html": (FOLDER,),
    "render": (CRAWL, _VERIFY),
    "max_depth": (CRAWL,),
    "verify": (_LIST,),
    **dict.fromkeys(("chromium", "render_wait"), (_RENDER,)),
    "content": (_CONTENT,),
    "state": (CRAWL, _VERIFY, _CONTENT),
    "query": (DATABASE,),
    "sheet": (WORKBOOK,),
    "encoding": (TEXT,),
}
_CHECK_NEEDS = {
    "ignore_canonical": (_FOLDER_PAGES, _LIVE_PAGES),
    "drop_html": (_FOLDER_PAGES,),
    "render": (_LIVE_PAGES,),
    "sample": (_LIVE_PAGES,),
    **dict.fromkeys(("chromium", "render_wait"), (_RENDER,)),
    "state": (_VERIFY,),
}
_TABLE = "a list or a table"
_DIFF_NEEDS = {
    **dict.fromkeys(("encoding", "columns", "where", "sheet", "query", "date_order"), (_TABLE,)),
    "ignore_robots": (_VERIFY,),
}


def build_hints(options: BuildOptions, sources: Collection[str]) -> list[str]:
    """`sources` are the kinds of source that the build has."""
    content = [_CONTENT] if options.pages.lastmod == "content" else []
    lists = [_LIST] if set(sources) - {FOLDER, CRAWL} else []
    return _hints(options, _BUILD_NEEDS, [*sources, *lists, *content], _given(options.tables))


def destination_hints(
    options: PublishOptions, is_bucket: bool, standing: Collection[str]
) -> list[str]:
    idle = [] if is_bucket else sorted(_given(options) & {"acl", "cache_control"})
    return [_idle_hint(name, "it is for a bucket as --out", standing) for name in idle]


def check_hints(options: CheckOptions, is_live: bool) -> list[str]:
    pages = (
        [_LIVE_PAGES if is_live or options.crawl.verify else _FOLDER_PAGES]
        if options.checks_pages
        else []
    )
    return _hints(options, _CHECK_NEEDS, pages, set())


def diff_hints(options: BuildOptions, has_table: bool) -> list[str]:
    return _hints(options, _DIFF_NEEDS, [_TABLE] if has_table else [], _given(options.tables))


def column_hints(options: BuildOptions, met: Collection[str], has_pages: bool) -> list[str]:
    """Look at the options that need a column. `met` has the columns that the tables had."""
    causes = {
        "columns" if option.startswith("--column") else "where": f"no source has {name}"
        for name, option in Choice(options.tables).cells.items()
        if f"{CELL}:{name}" not in met
    }
    if not (has_pages or options.crawl.verify):
        if options.tables.images and IMAGE_LINK not in met:
            causes["images"] = f"it is for {FOLDER} or {CRAWL}, or a feed with image links"
        if options.tables.documents and "content_type" not in met:
            causes["documents"] = f"it is for {FOLDER} or {CRAWL}, or a table with content types"
    return [_idle_hint(name, cause, options.standing) for name, cause in causes.items()]


def _idle_hint(name: str, cause: str, standing: Collection[str]) -> str:
    """Return a hint for an option from the settings, and refuse one that was given for this run."""
    message = f"{flag_of(name)} has no effect here: {cause}."
    if name not in standing:
        raise UsageError(f"{message} Leave it out.")
    return message


def _hints(
    options: BuildOptions | CheckOptions,
    needs: Mapping[str, tuple[str, ...]],
    present: list[str],
    given: set[str],
) -> list[str]:
    given = given | _given(options.pages) | _given(options.crawl)
    if options.crawl.render:
        present = [*present, _RENDER]
    if options.crawl.verify:
        present = [*present, _VERIFY]
    return [
        _idle_hint(name, f"it is for {' or '.join(needed)}", options.standing)
        for name, needed in needs.items()
        if name in given and not set(needed) & set(present)
    ]


def _given(group: object) -> set[str]:
    defaults = vars(type(group)())
    return {name for name, value in vars(group).items() if value != defaults[name]}
