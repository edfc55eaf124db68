"""Reading a sitemap's files and walking its index, and writing its markup."""
