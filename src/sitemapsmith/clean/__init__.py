"""One value at a time, from what people write to what a sitemap may hold."""
