"""Scrapy: follow every link of a site on loopback, with 16 connections."""

import sys

import scrapy
from scrapy.crawler import CrawlerProcess

start, expected = sys.argv[1], int(sys.argv[2])
found = set()


class Spider(scrapy.Spider):
    name = "site"
    start_urls = (start,)

    def parse(self, response):
        found.add(response.url)
        # Only links that start with /: the absolute ones name a host that is not served here.
        yield from response.follow_all(
            response.xpath("//a[starts-with(@href, '/')]/@href").getall()
        )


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
