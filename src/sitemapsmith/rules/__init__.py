"""Each rule once, and the checks that find where a sitemap or a page breaks one."""
