from sitemapsmith.xml.remote import Served as Served  # MOVED
