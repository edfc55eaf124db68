<?xml version="1.0" encoding="UTF-8"?>
<!-- sitemapsmith 1 file=sitemap-c.xml urls=2 -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>https://www.example.com/cpp/1</loc></url>
<url><loc>https://www.example.com/cpp/2</loc></url>
</urlset>
