"""The `sitemapsmith` command."""
