"""Crawling a live site for its pages."""
