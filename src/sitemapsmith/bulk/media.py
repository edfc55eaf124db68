from sitemapsmith.bulk.cells import NEWS as NEWS  # MOVED
from sitemapsmith.bulk.cells import VIDEO as VIDEO  # MOVED
