<?xml version="1.0" encoding="UTF-8"?>
<!-- sitemapsmith 1 file=sitemap.xml urls=5 -->
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<sitemap><loc>https://www.example.com/sitemap-c.xml</loc></sitemap>
<sitemap><loc>https://www.example.com/sitemap-docs-de.xml</loc></sitemap>
<sitemap><loc>https://www.example.com/sitemap-sangpum.xml</loc></sitemap>
</sitemapindex>
