from sitemapsmith.sources.sitemap import with_item_columns as with_item_columns  # MOVED
