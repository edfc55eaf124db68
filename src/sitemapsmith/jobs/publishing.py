# ruff: noqa
from sitemapsmith.jobs.build.publishing import Publishing as Publishing  # MOVED
