# ruff: noqa
from sitemapsmith.inputs.deployed import served_events as served_events  # MOVED
from sitemapsmith.inputs.deployed import is_unread as is_unread  # MOVED
from sitemapsmith.inputs.deployed import served_dates as served_dates  # MOVED
