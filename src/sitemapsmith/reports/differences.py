from sitemapsmith.jobs.diff.formats import MEANINGS as MEANINGS  # MOVED
from sitemapsmith.jobs.diff.formats import as_text as as_text  # MOVED
from sitemapsmith.jobs.diff.formats import difference_totals as difference_totals  # MOVED
