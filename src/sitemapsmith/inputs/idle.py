"""An option works or is refused. One that came from the settings is only pointed out."""

from collections.abc import Collection, Mapping
from enum import Enum

from sitemapsmith.model.errors import UsageError
from sitemapsmith.model.options import BuildOptions, CheckOptions, PublishOptions, flag_of
from sitemapsmith.sources.choice import Choice
from sitemapsmith.sources.columns import CELL, IMAGE_LINK
from sitemapsmith.text.messages import Message, any_of, verbatim


class Need(Enum):
    """An option may need a kind of source, or another option. Each value says which, for people."""

    FOLDER = Message("a folder")
    CRAWL = Message("a crawl")
    DATABASE = Message("a database")
    WORKBOOK = Message("a workbook")
    TEXT = Message("a text file")
    PARQUET = Message("a Parquet file")
    SITEMAP = Message("a sitemap")
    RECORDS = Message("a program's records")
    LIST = Message("a list or a sitemap")
    TABLE = Message("a list or a table")
    FOLDER_PAGES = Message("--pages in a folder")
    LIVE_PAGES = Message("--pages on a live site")
    RENDER = verbatim("--render")
    CONTENT = verbatim("--lastmod content")
    VERIFY = verbatim("--verify")


# Each option needs one of these. Limits and credentials are not here: they hold whatever is read.
_BUILD_NEEDS = {
    **dict.fromkeys(
        ("lastmod", "ignore_canonical", "ignore_robots"), (Need.FOLDER, Need.CRAWL, Need.VERIFY)
    ),
    "drop_html": (Need.FOLDER,),
    "render": (Need.CRAWL, Need.VERIFY),
    "max_depth": (Need.CRAWL,),
    "verify": (Need.LIST,),
    **dict.fromkeys(("chromium", "render_wait"), (Need.RENDER,)),
    "content": (Need.CONTENT,),
    "state": (Need.CRAWL, Need.VERIFY, Need.CONTENT),
    "query": (Need.DATABASE,),
    "sheet": (Need.WORKBOOK,),
    "encoding": (Need.TEXT,),
}
_CHECK_NEEDS = {
    "ignore_canonical": (Need.FOLDER_PAGES, Need.LIVE_PAGES),
    "drop_html": (Need.FOLDER_PAGES,),
    "render": (Need.LIVE_PAGES,),
    "sample": (Need.LIVE_PAGES,),
    **dict.fromkeys(("chromium", "render_wait"), (Need.RENDER,)),
    "state": (Need.VERIFY,),
}

_DIFF_NEEDS = {
    **dict.fromkeys(
        ("encoding", "columns", "where", "sheet", "query", "date_order"), (Need.TABLE,)
    ),
    "ignore_robots": (Need.VERIFY,),
}


def build_hints(options: BuildOptions, sources: Collection[Need]) -> list[Message]:
    """`sources` are the kinds of source that the build has."""
    content = [Need.CONTENT] if options.pages.lastmod == "content" else []
    lists = [Need.LIST] if set(sources) - {Need.FOLDER, Need.CRAWL} else []
    return _hints(options, _BUILD_NEEDS, [*sources, *lists, *content], _given(options.tables))


def destination_hints(
    options: PublishOptions, is_bucket: bool, standing: Collection[str]
) -> list[Message]:
    idle = [] if is_bucket else sorted(_given(options) & {"acl", "cache_control"})
    return [_idle_hint(name, Message("it is for a bucket as --out"), standing) for name in idle]


def check_hints(options: CheckOptions, is_live: bool) -> list[Message]:
    pages = (
        [Need.LIVE_PAGES if is_live or options.crawl.verify else Need.FOLDER_PAGES]
        if options.checks_pages
        else []
    )
    return _hints(options, _CHECK_NEEDS, pages, set())


def diff_hints(options: BuildOptions, has_table: bool) -> list[Message]:
    return _hints(options, _DIFF_NEEDS, [Need.TABLE] if has_table else [], _given(options.tables))


def column_hints(options: BuildOptions, met: Collection[str], has_pages: bool) -> list[Message]:
    """Look at the options that need a column. `met` has the columns that the tables had."""
    causes = {
        "columns" if option.startswith("--column") else "where": Message(
            "no source has {name}", name=name
        )
        for name, option in Choice(options.tables).cells.items()
        if f"{CELL}:{name}" not in met
    }
    if not (has_pages or options.crawl.verify):
        if options.tables.images and IMAGE_LINK not in met:
            causes["images"] = Message("it is for a folder or a crawl, or a feed with image links")
        if options.tables.documents and "content_type" not in met:
            causes["documents"] = Message(
                "it is for a folder or a crawl, or a table with content types"
            )
    return [_idle_hint(name, cause, options.standing) for name, cause in causes.items()]


def _idle_hint(name: str, cause: Message, standing: Collection[str]) -> Message:
    """Return a hint for an option from the settings, and refuse one that was given for this run."""
    message = Message("{flag} has no effect here: {cause}.", flag=flag_of(name), cause=cause)
    if name not in standing:
        raise UsageError(Message("{message} Leave it out.", message=message))
    return message


def _hints(
    options: BuildOptions | CheckOptions,
    needs: Mapping[str, tuple[Need, ...]],
    present: list[Need],
    given: set[str],
) -> list[Message]:
    given = given | _given(options.pages) | _given(options.crawl)
    if options.crawl.render:
        present = [*present, Need.RENDER]
    if options.crawl.verify:
        present = [*present, Need.VERIFY]
    return [
        _idle_hint(
            name,
            Message("it is for {use}", use=any_of(need.value for need in needed)),
            options.standing,
        )
        for name, needed in needs.items()
        if name in given and not set(needed) & set(present)
    ]


def _given(group: object) -> set[str]:
    defaults = vars(type(group)())
    return {name for name, value in vars(group).items() if value != defaults[name]}
