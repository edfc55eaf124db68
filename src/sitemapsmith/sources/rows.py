"""These rules are about a source's rows, before anything in them is a page."""

from sitemapsmith.model import examples as ex
from sitemapsmith.model.rules import Action, Rule, Severity, Subject

BAD_ROW = Rule(
    "bad-row", Subject.BUILD, Severity.WARNING, Action.LEFT_OUT,
    title="Rows are damaged",
    reason="The row is cut off, or a quote or a separator in it is out of place.",
    remedy="Put quotes round a value that holds the separator, and close every quote.",
    bad=ex.lines("[pages.csv]", "loc,lastmod", "/a,2025-03-09", "/r,s,2025-03-09"),
    good=ex.lines("[pages.csv]", "loc,lastmod", '"/r,s",2025-03-09'),
)  # fmt: skip
EMPTY_SOURCE = Rule(
    "empty-source", Subject.BUILD, Severity.WARNING, Action.WARNING,
    title="A source has no rows",
    reason="A source has no rows, which is more often a failed export than an empty section.",
    remedy="Check the export. If live URLs would go, the build also needs --allow-shrink.",
    bad=ex.lines("[pages.csv]", "loc", "[site/index.html]", "<title>Home</title>"),
    good=ex.lines("[pages.csv]", "loc", "/a", "[site/index.html]", "<title>Home</title>"),
)  # fmt: skip
TITLE = BAD_ROW.with_action(Action.SKIPPED)
DOUBTFUL_ROW = BAD_ROW.with_action(Action.WARNING)
