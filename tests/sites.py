"""Small sites whose pages share a template, for the tests of which pages are listed."""

from urllib.parse import parse_qsl

from servers import Reply

MENU = '<nav><a href="/">Home</a> <a href="/about/">About us</a></nav>'
FOOTER = "<footer>Icheon Mugs, 12 Kiln Road</footer>"
STORY = "Our mugs are thrown by hand in Icheon, glazed twice and fired for eleven hours. " * 2
COMMENT_BOX = "<form method=post><textarea name=text></textarea><button>Send</button></form>"
PASSWORD_BOX = "<form method=post><input name=id><input name=pw type=password></form>"
_SYLLABLES = "ka ne di po mu sa ri to be lu".split()


def word(number):
    """A word of its own for each number, which holds no digit."""
    return "".join(_SYLLABLES[int(digit)] for digit in str(number))


def links(*hrefs):
    rows = (
        f'<li><a href="{href}">{word(at)} {word(len(href))}</a>' for at, href in enumerate(hrefs)
    )
    return f"<ul>{''.join(rows)}</ul>"


def framed(title, body="", head=""):
    return (
        f"<!doctype html><html><head><meta charset=utf-8><title>{title} | Icheon Mugs</title>{head}"
        f"</head><body>{MENU}<main><h1>{title}</h1>{body}</main>{FOOTER}</body></html>"
    )


def site_of(pages, *more_links):
    """The pages by their paths, with a home page that links to them all."""
    home = framed("Welcome", f"<p>Mugs for every day</p>{links(*pages, *more_links)}")
    return {"/": home, "/about/": framed("About us", f"<p>{STORY}</p>"), **pages}


def as_files(pages):
    return {path[1:] + "index.html" * path.endswith("/"): html for path, html in pages.items()}


def scripted(answer, *starts):
    """Routes for a site whose script gets a path and its parameters, and gives a page or None."""

    def reply(request):
        path, _, query = request.path.partition("?")
        return answer(path, dict(parse_qsl(query))) or Reply(status=404)

    return site_of({}, *starts) | {"*": reply}


def others(done):
    """What is listed besides the two pages that every such site has."""
    return [url for url in done.urls if url not in ("/", "/about/")]


def held_back(done):
    return {doubt.pattern: doubt.count for doubt in done.result.doubtful if not doubt.listed}
