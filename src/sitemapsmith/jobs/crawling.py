# ruff: noqa
from sitemapsmith.inputs.crawling import open_crawler as open_crawler  # MOVED
