# ruff: noqa
from sitemapsmith.inputs.source_set import SourceSet as SourceSet  # MOVED
