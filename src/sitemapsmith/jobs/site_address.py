# ruff: noqa
from sitemapsmith.inputs.site_address import UNKNOWN_SITE as UNKNOWN_SITE  # MOVED
from sitemapsmith.inputs.site_address import require_site as require_site  # MOVED
from sitemapsmith.inputs.site_address import base_path as base_path  # MOVED
