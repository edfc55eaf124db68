"""The rules' examples are made of these pieces. The tests run every example.

An example is some `<url>` entries, a whole sitemap, or several files, each under a `[name]` line.
`[name: 301 /new]` gives a status, and `[options]` the command's options.
"""

from sitemapsmith.model.limits import SITEMAP_NS

SITE = "https://www.example.com"
NOINDEX = '<meta name="robots" content="noindex">'


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def times(count: int, text: str) -> str:
    """Repeats the text up to the next `<` or, if it is a tag, the line. In it, `{n}` counts."""
    return f"{{{count} times}} {text}"


def entry(url: str, *tags: str, **links: str) -> str:
    inner = [f"<loc>{_absolute(url)}</loc>", *tags, *_links("<xhtml:link {}/>", links)]
    if len("".join(inner)) > 120:
        return "\n  ".join(["<url>", *inner]) + "\n</url>"
    return f"<url>{''.join(inner)}</url>"


def urlset(prolog: str = '<?xml version="1.0" encoding="UTF-8"?>') -> str:
    return lines(prolog, f'<urlset xmlns="{SITEMAP_NS}">', entry("/a"), "</urlset>")


def index(*children: str, name: str = "sitemap.xml") -> str:
    return lines(f"[{name}]", *(f"<sitemap><loc>{_absolute(u)}</loc></sitemap>" for u in children))


def image(url: str, more: str = "") -> str:
    return f"<image:image><image:loc>{SITE}{url}</image:loc>{more}</image:image>"


def video(description: str = "How to wash linen", content: str = f"{SITE}/v.mp4") -> list[str]:
    values = {"thumbnail_loc": f"{SITE}/t.jpg", "title": "Care", "description": description}
    values |= {"content_loc": content} if content else {}
    tags = (f"  <video:{name}>{text}</video:{name}>" for name, text in values.items())
    return ["<video:video>", *tags, "</video:video>"]


def news(language: str = "ko", day: str = "{today}") -> str:
    return (
        "<news:news><news:publication><news:name>Daily</news:name>"
        f"<news:language>{language}</news:language></news:publication>"
        f"<news:publication_date>{day}</news:publication_date>"
        "<news:title>Rain</news:title></news:news>"
    )


def robots(*directives: str) -> str:
    return lines("[robots.txt]", "User-agent: *", *directives)


def head(**links: str) -> str:
    return lines(*_links("<link {}>", links))


def canonical(url: str) -> str:
    return f'<link rel="canonical" href="{_absolute(url)}">'


def home(html: str = "<title>Home</title>", **links: str) -> str:
    """Make a site that lists only its home page."""
    return lines("[sitemap.xml]", entry("/", **links), "[index.html]", html)


def listed_page(
    html: str = "<title>A</title>", status: str = "", home_html: str = '<a href="/a.html">A</a>'
) -> str:
    """Make a site that lists its home page and one more."""
    page = f"[a.html: {status}]" if status else lines("[a.html]", html)
    return lines("[sitemap.xml]", entry("/"), entry("/a.html"), "[index.html]", home_html, page)


def _absolute(url: str) -> str:
    return SITE + url if url.startswith("/") else url


def _links(tag: str, links: dict[str, str]) -> list[str]:
    form = tag.format('rel="alternate" hreflang="{}" href="{}"')
    return [form.format(code.replace("_", "-"), _absolute(url)) for code, url in links.items()]


SOUND_INDEX = lines(index("/a.xml"), "[a.xml]", entry("/a"))
SOUND_PAIR = lines(*(entry(url, ko="/a", en="/en/a") for url in ("/a", "/en/a")))
