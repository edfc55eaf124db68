"""Files to a folder or a bucket, without ever harming the sitemap that is live."""
