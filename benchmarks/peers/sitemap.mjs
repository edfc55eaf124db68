// sitemap.js: CSV rows of loc,lastmod,lang,group to gzip files, with one gzip call a file.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";

const [modules, source, hostname, out] = process.argv.slice(2);
const { SitemapStream, SitemapIndexStream, streamToPromise } = createRequire(`${modules}/`)("sitemap");

const rows = readFileSync(source, "utf8").trimEnd().split("\n").slice(1).map((line) => line.split(","));
const groups = new Map();
for (const [url, , lang, group] of rows) {
  if (!groups.has(group)) groups.set(group, []);
  groups.get(group).push({ lang, url });
}

mkdirSync(out);
const index = new SitemapIndexStream();
const indexText = streamToPromise(index);
for (let start = 0; start < rows.length; start += 50000) {
  const stream = new SitemapStream({ hostname, lastmodDateOnly: true });
  const text = streamToPromise(stream);
  for (const [url, lastmod, , group] of rows.slice(start, start + 50000)) {
    stream.write({ url, lastmod, links: groups.get(group) });
  }
  stream.end();
  writeFileSync(`${out}/sitemap-${start}.xml.gz`, gzipSync(await text));
  index.write({ url: `${hostname}/sitemap-${start}.xml.gz` });
}
index.end();
writeFileSync(`${out}/sitemap.xml`, await indexText);
