from sitemapsmith.jobs.diff.compare import run_diff as run_diff  # MOVED
