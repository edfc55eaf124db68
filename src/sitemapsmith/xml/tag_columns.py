from sitemapsmith.xml.plain_columns import TagColumn as TagColumn  # MOVED
