# ruff: noqa
from sitemapsmith.inputs.idle import FOLDER as FOLDER  # MOVED
from sitemapsmith.inputs.idle import CRAWL as CRAWL  # MOVED
from sitemapsmith.inputs.idle import DATABASE as DATABASE  # MOVED
from sitemapsmith.inputs.idle import WORKBOOK as WORKBOOK  # MOVED
from sitemapsmith.inputs.idle import TEXT as TEXT  # MOVED
from sitemapsmith.inputs.idle import build_hints as build_hints  # MOVED
from sitemapsmith.inputs.idle import destination_hints as destination_hints  # MOVED
from sitemapsmith.inputs.idle import check_hints as check_hints  # MOVED
from sitemapsmith.inputs.idle import diff_hints as diff_hints  # MOVED
from sitemapsmith.inputs.idle import column_hints as column_hints  # MOVED
