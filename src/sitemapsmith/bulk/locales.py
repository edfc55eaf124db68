from sitemapsmith.bulk.columns import by_locale as by_locale  # MOVED
from sitemapsmith.bulk.columns import shared_parts as shared_parts  # MOVED
