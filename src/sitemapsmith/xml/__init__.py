"""This package reads a sitemap's files and walks its index, and writes its markup."""
