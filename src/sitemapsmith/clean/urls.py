"""These are the rules about a URL, and the flags by which the cleaner reports them."""

from sitemapsmith.model import examples as ex
from sitemapsmith.model.issues import Issue
from sitemapsmith.model.rules import Action, Rule, Severity, Subject
from sitemapsmith.text.messages import Message

RELATIVE_URL = Rule(
    "relative-url", Subject.URL, Severity.ERROR, Action.CHANGED,
    title="Addresses are incomplete",
    reason="A sitemap's URLs have to be absolute. Search engines do not resolve them.",
    remedy="Start the address with https:// and the site's name. In a site generator, set the base "
    "URL.",
    bad="<url><loc>/a</loc></url>",
)  # fmt: skip
INVALID_URL = Rule(
    "invalid-url", Subject.URL, Severity.ERROR, Action.LEFT_OUT,
    title="Entries are not web addresses",
    reason="This is not the address of a web page.",
    remedy="Correct it, or remove the entry.",
    bad=ex.entry("mailto:help@example.com"),
)  # fmt: skip
HAS_CREDENTIALS = Rule(
    "credentials", Subject.URL, Severity.ERROR, Action.LEFT_OUT,
    title="Addresses give away a password or a token",
    reason="The URL holds a password or a token. A sitemap is public, and search engines do not "
    "log in.",
    remedy="Take the address out of the sitemap, and change the password or the token.",
    tip="--keep-param keeps a parameter that is no secret.",
    bad=ex.entry("https://staff:letmein@www.example.com/a"),
)  # fmt: skip
UNESCAPED_URL = Rule(
    "unescaped-url", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses have letters that are not encoded",
    reason="The protocol asks for percent-encoded URLs. Search engines may guess another encoding.",
    remedy="Percent-encode the URL once, then escape it for XML.",
    bad=ex.entry("/소개"),
    good=ex.entry("/%EC%86%8C%EA%B0%9C"),
)  # fmt: skip
DOUBLE_ENCODED = Rule(
    "double-encoded", Subject.URL, Severity.WARNING, Action.WARNING,
    title="Addresses were percent-encoded twice",
    reason="An encoded URL seems to have been encoded again, which makes it another URL.",
    remedy="Encode the address only once, in the program that makes the sitemap.",
    tip="build leaves escapes alone, so it cannot mend this.",
    bad=ex.entry("/%25EC%2586%258C"),
    good=ex.entry("/%EC%86%8C"),
)  # fmt: skip
DOUBLE_ESCAPED = Rule(
    "double-escaped", Subject.URL, Severity.ERROR, Action.CHANGED,
    title="Addresses have &amp; in place of &",
    reason="The & between two parameters was escaped twice, so the server does not get the second "
    "parameter, and may show another page.",
    remedy="Escape the address for XML only once, in the program that makes the sitemap.",
    bad=ex.entry("/a?b=1&amp;amp;c=2"),
    good=ex.entry("/a?b=1&amp;c=2"),
)  # fmt: skip
REPEATED_ADDRESS = Rule(
    "repeated-address", Subject.URL, Severity.ERROR, Action.CHANGED,
    title="Addresses contain the site's address twice",
    reason="The site's address was put before an address that was already complete, so the result "
    "leads nowhere.",
    remedy="Have the program that makes the sitemap add the site's address to paths only.",
    bad=ex.entry(f"/{ex.SITE}/a"),
)  # fmt: skip
URL_SPELLING = Rule(
    "url-spelling", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses are spelled in an unusual way",
    reason="White space, capitals in the host, a default port or dot segments make a second "
    "spelling of one page.",
    remedy="Write the URL as a browser's address bar shows it.",
    bad=ex.entry("https://WWW.example.com:443/x/../a"),
)  # fmt: skip
URL_TOO_LONG = Rule(
    "url-too-long", Subject.URL, Severity.ERROR, Action.LEFT_OUT,
    title="Addresses are too long",
    reason="A URL has to be under 2,048 characters once encoded. A Korean syllable takes nine.",
    remedy="Give the page a shorter address.",
    bad=ex.entry("/{2048 times} a"),
)  # fmt: skip
HAS_FRAGMENT = Rule(
    "fragment", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses point to a part of a page",
    reason="Search engines drop what follows #, so this is not a page of its own.",
    remedy="Remove the # and all that follows it.",
    bad=ex.entry("/a#reviews"),
)  # fmt: skip
SESSION_ID = Rule(
    "session-id", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses contain a visitor's session ID",
    reason="Each session makes a new URL for the same page, and publishes a visitor's token.",
    remedy="Remove it, and keep sessions in cookies.",
    bad=ex.entry("/a;jsessionid=1A530637289A03B07199A44E8D531427"),
    good=ex.entry("/a?sid=101"),
)  # fmt: skip
TRACKING_PARAMETER = Rule(
    "tracking-parameter", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses contain campaign tracking",
    reason="The URL is a duplicate of the plain one, and credits search visits to a campaign.",
    remedy="Remove the tracking parameter from the address.",
    tip="--keep-param keeps one that selects content.",
    bad=ex.entry("/a?utm_source=mail"),
    good=ex.entry("/a?page=2"),
)  # fmt: skip
DROPPED_PARAMETER = Rule(
    "dropped-parameter", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses have an unwanted parameter",
    reason="The URL has a parameter that --drop-param names.",
    remedy="Remove the parameter at the source.",
    bad=ex.lines("[options]", "--drop-param sort", "[pages.csv]", "/a?sort=price"),
    good=ex.lines("[options]", "--drop-param sort", "[pages.csv]", "/a?page=2"),
)  # fmt: skip
TRAILING_SLASH = Rule(
    "trailing-slash", Subject.URL, Severity.WARNING, Action.CHANGED,
    title="Addresses break the site's rule for a final slash",
    reason="The URL breaks the policy that --trailing-slash sets.",
    remedy="Add or remove the final slash, so that the address is the one that the server uses.",
    bad=ex.lines("[options]", "--trailing-slash add", "[pages.csv]", "/a"),
    good=ex.lines("[options]", "--trailing-slash add", "[pages.csv]", "/a/"),
)  # fmt: skip
HOST_MISMATCH = Rule(
    "host-mismatch", Subject.URL, Severity.ERROR, Action.LEFT_OUT,
    title="Addresses differ from the site's in host, www or https",
    reason="A sitemap covers one scheme, host and port. With and without www are two hosts.",
    remedy="Start every address exactly as the site's own does. Give another host its own sitemap.",
    tip="In build, --locale gives each host a sitemap.",
    bad=ex.entry("http://example.com/a"),
)  # fmt: skip
ON_LOCALHOST = Rule(
    "localhost", Subject.URL, Severity.ERROR, Action.LEFT_OUT,
    title="Addresses point to a developer's machine",
    reason="The URL names a development machine.",
    remedy="Set the production address as the generator's base URL.",
    bad=ex.entry("http://localhost:3000/a"),
)  # fmt: skip
OUTSIDE_FOLDER = Rule(
    "out-of-scope", Subject.URL, Severity.WARNING, Action.LEFT_OUT,
    title="Pages lie outside their sitemap's folder",
    reason="A sitemap covers only its own folder, unless it is submitted in Search Console.",
    remedy="Move the sitemap to the root, or remove the URL.",
    bad=ex.lines(ex.index("/ko/a.xml"), "[ko/a.xml]", ex.entry("/a")),
    good=ex.SOUND_INDEX,
)  # fmt: skip

# What happened to a URL is a set of bits, which costs little a million times over.
ISSUES: dict[int, Issue] = {}


def _flag(rule: Rule, message: Message) -> int:
    flag = 1 << len(ISSUES)
    ISSUES[flag] = Issue(rule, message)
    return flag


RELATIVE = _flag(RELATIVE_URL, Message("not an absolute URL"))
ALIAS = _flag(HOST_MISMATCH.mended, Message("www or the scheme differs from the site's"))
MOVED = _flag(ON_LOCALHOST.mended, Message("on a development machine, as are all the others"))
SPELLING = _flag(URL_SPELLING, Message("not the normal spelling of this URL"))
# RFC 3986 section 6.2.3 makes an empty path and / the same, so `check` has no fault to find.
NO_PATH = _flag(URL_SPELLING.with_severity(None), Message("has no / after the host"))
UNESCAPED = _flag(UNESCAPED_URL, Message("has characters that need percent-encoding"))
FRAGMENT = _flag(HAS_FRAGMENT, Message("has a #fragment"))
SESSION = _flag(SESSION_ID, Message("has a session ID"))
TRACKING = _flag(TRACKING_PARAMETER, Message("has a tracking parameter"))
DROPPED = _flag(DROPPED_PARAMETER, Message("has a parameter named in --drop-param"))
SLASH = _flag(TRAILING_SLASH, Message("breaks the --trailing-slash policy"))
ENCODED_TWICE = _flag(DOUBLE_ENCODED, Message("percent-encoded twice"))
ESCAPED_TWICE = _flag(DOUBLE_ESCAPED, Message("has &amp; in place of &"))
REPEATED = _flag(REPEATED_ADDRESS, Message("starts with the site's address twice"))
PREFIXED = _flag(
    REPEATED_ADDRESS.mild.with_action(Action.WARNING),
    Message("has a whole address after the site's"),
)
DECOMPOSED = _flag(
    UNESCAPED_URL.with_action(Action.WARNING),
    Message(
        "has decomposed (NFD) letters, as macOS writes them; servers tell these from typed ones"
    ),
)
HOST_OR_PATH = _flag(
    RELATIVE_URL.with_action(Action.WARNING),
    Message("taken for a path, though it could be a host; start it with / or with https://"),
)
# Analytics adds up under such a label the visits that have no page.
LABEL = _flag(
    INVALID_URL.with_severity(None).with_action(Action.SKIPPED),
    Message("a report's label, not a page"),
)
INVALID = _flag(INVALID_URL, Message("not the address of a web page"))
CREDENTIALS = _flag(HAS_CREDENTIALS, Message("has a user name or password"))
TOO_LONG = _flag(URL_TOO_LONG, Message("2,048 characters or more once encoded"))
LOCALHOST = _flag(ON_LOCALHOST, Message("on a host that search engines cannot reach"))
OTHER_HOST = _flag(HOST_MISMATCH, Message("on a host that is not this site's"))
OUT_OF_SCOPE = _flag(OUTSIDE_FOLDER, Message("outside the sitemap's folder"))
SECRET = _flag(
    HAS_CREDENTIALS,
    Message("has a password or token in its query; if that is no secret, name it in --keep-param"),
)
NO_HOST = _flag(INVALID_URL, Message("has no host between // and its path"))

UNUSABLE = NO_HOST | LABEL | INVALID | CREDENTIALS | SECRET | TOO_LONG | LOCALHOST
ELSEWHERE = OTHER_HOST | OUT_OF_SCOPE
