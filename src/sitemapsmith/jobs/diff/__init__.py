"""`diff` finds the pages that differ between two sitemaps, or between any two sources.

`sides` reads each source into a table, `compare` matches the two, `migration` follows the removed
URLs for `--verify`, and `formats` writes the result. `difference` has the result's own class.
"""
