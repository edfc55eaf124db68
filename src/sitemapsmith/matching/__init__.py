"""This package finds the pages of a site that are each other's translations, for `match`."""
