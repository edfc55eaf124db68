"""Pages to sitemap files: clean, dedupe, cluster, shard, render. `run` joins the stages."""
