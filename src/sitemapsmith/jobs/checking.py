from sitemapsmith.jobs.check.run import run_check as run_check  # MOVED
from sitemapsmith.rules.findings import Report as Report  # MOVED
