from sitemapsmith.bulk.keys import hash_set as hash_set  # MOVED
from sitemapsmith.bulk.keys import positions as positions  # MOVED
