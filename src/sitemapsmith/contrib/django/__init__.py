"""A Django app: the `build_sitemap` command and the `hreflang_links` template tag."""
