# ruff: noqa
from sitemapsmith.inputs.lists import PYTHON as PYTHON  # MOVED
from sitemapsmith.inputs.lists import Opened as Opened  # MOVED
from sitemapsmith.inputs.lists import split_source as split_source  # MOVED
from sitemapsmith.inputs.lists import open_records as open_records  # MOVED
from sitemapsmith.inputs.lists import open_rows as open_rows  # MOVED
from sitemapsmith.inputs.lists import open_download as open_download  # MOVED
from sitemapsmith.inputs.lists import is_remote as is_remote  # MOVED
from sitemapsmith.inputs.lists import is_stored as is_stored  # MOVED
from sitemapsmith.inputs.lists import open_database as open_database  # MOVED
from sitemapsmith.inputs.lists import open_sitemap as open_sitemap  # MOVED
