"""A site's own pages as a source, in a folder or on the web. Both are read by the same code."""
