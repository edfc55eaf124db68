<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1" xmlns:video="http://www.google.com/schemas/sitemap-video/1.1" xmlns:news="http://www.google.com/schemas/sitemap-news/0.9">
<url><loc>https://www.example.com/</loc></url>
<url><loc>https://www.example.com/a.html</loc><xhtml:link rel="alternate" hreflang="en" href="https://www.example.com/a.html"/><xhtml:link rel="alternate" hreflang="ko" href="https://www.example.com/ko/a.html"/><xhtml:link rel="alternate" hreflang="ja" href="https://www.example.com/hidden.html"/></url>
<url><loc>https://www.example.com/ko/a.html</loc><xhtml:link rel="alternate" hreflang="ko" href="https://www.example.com/ko/a.html"/></url>
<url><loc>https://www.example.com/b.html</loc><lastmod>soon</lastmod><lastmodified>1</lastmodified><xhtml:link rel="alternate" hreflang="jp" href="https://www.example.com/b.html"/></url>
<url><loc>https://www.example.com/c.html?utm_source=x</loc><priority>2</priority><xhtml:link rel="alternate" hreflang="de" href="https://www.example.com/d.html"/></url>
<url><loc>https://www.example.com/c.html</loc></url>
<url><loc>http://example.com/d.html</loc></url>
<url><loc>https://www.example.com/hidden.html</loc></url>
<url><loc>https://www.example.com/copy.html</loc></url>
<url><loc>https://www.example.com/gone/소개</loc></url>
<url><loc>https://www.example.com/alone.html</loc></url>
<url><loc>https://www.example.com/old.html</loc></url>
<url><loc>https://www.example.com/a.html;jsessionid=1A530637289A03B07199A44E8D531427</loc></url>
<url><lastmod>2025-03-09</lastmod></url>
<url><loc>https://kim:hunter2@www.example.com/</loc></url>
<url><loc>b.html#top</loc></url>
</urlset>
