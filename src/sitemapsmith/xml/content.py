from sitemapsmith.xml.remote import Content as Content  # MOVED
