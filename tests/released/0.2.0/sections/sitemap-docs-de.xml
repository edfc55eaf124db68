<?xml version="1.0" encoding="UTF-8"?>
<!-- sitemapsmith 1 file=sitemap-docs-de.xml urls=1 -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>https://www.example.com/de/d</loc></url>
</urlset>
