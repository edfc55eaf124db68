# ruff: noqa
from sitemapsmith.jobs.build.destination import Destination as Destination  # MOVED
