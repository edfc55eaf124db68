from sitemapsmith.sources.frames import is_table as is_table  # MOVED
from sitemapsmith.sources.frames import repeatable as repeatable  # MOVED
from sitemapsmith.sources.frames import table_batches as table_batches  # MOVED
