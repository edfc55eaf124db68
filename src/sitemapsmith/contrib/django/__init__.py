"""This Django app builds static sitemaps, serves them, and writes hreflang links into heads."""
