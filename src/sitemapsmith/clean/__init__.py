"""These functions turn one value, as people write it, into what a sitemap may hold."""
