# ruff: noqa
from sitemapsmith.jobs.read import KEPT_FAULTS as KEPT_FAULTS  # MOVED
from sitemapsmith.jobs.read import Reading as Reading  # MOVED
