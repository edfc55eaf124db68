"""Scrapy: follow every link of a site on loopback, with 16 connections."""

import sys

import scrapy
from scrapy.crawler import CrawlerProcess

start, expected = sys.argv[1], int(sys.argv[2])
origin = start[: start.index("/", len("http://"))]
seen, found = {start}, set()


class Spider(scrapy.Spider):
    name = "site"
    start_urls = (start,)

    def parse(self, response):
        found.add(response.url)
        # lxml's own XPath gives plain strings, where Scrapy's wraps each in a selector.
        for href in response.selector.root.xpath("//a/@href", smart_strings=False):
            # Only links that start with /: the absolute ones name a host that is not served here.
            if href.startswith("/") and (url := origin + href) not in seen:
                seen.add(url)
                yield scrapy.Request(url, dont_filter=True)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "DOWNLOAD_DELAY": 0,
        "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
)
process.crawl(Spider)
process.start()
assert len(found) == expected, len(found)
