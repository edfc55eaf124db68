"""Telling a page from a soft 404 and from a form. Both answer 200, and neither is worth listing.

Words alone prove little, as a post may be about logging in or about error pages. So each verdict
also needs the page to have next to nothing else.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitemapsmith.model.facts import PageFacts
from sitemapsmith.pages.content import main_part

# In letters outside links. A template with no <main> brings some hundreds of its own.
_LITTLE_TEXT, _TEMPLATE_TEXT = 160, 800
_LONG_MAIN = 4000  # with its links and white space
_SMALL_FILE_BYTES, _LINKS_OF_A_MENU = 8000, 3
_BETWEEN_TITLE_PARTS = re.compile(r"\s[-–—>·/]\s|\s*(?:\||::|:\s)\s*")
_SUBJECT = "페이지|게시물|게시글|(?<![댓답])글|상품|문서|자료|게시판"
_GONE = (
    r"(?:(?:page|post|article|product|item|topic|thread|document|content|file)"
    r"(?: you \w+(?: \w+){0,3})? (?:(?:was |is )?not found|no longer exists"
    r"|(?:could not|cannot|can.t|couldn.t) be found|(?:does not|doesn.t) exist"
    r"|(?:has been|was) (?:deleted|removed))"
    rf"|(?:{_SUBJECT})[을를이가은는]? ?(?:찾을 수(?:가)? 없|존재하지 않|삭제되었)\w*"
    rf"|(?:존재하지 않는|삭제된|없는) (?:{_SUBJECT})\w*"
    r"|ページが見つかりません\w*|页面(?:不存在|未找到)|seite nicht gefunden"
    r"|page (?:introuvable|non trouvée)|p.gina n(?:o|ão) encontrada)"
)
_SAYS_GONE = re.compile(_GONE, re.IGNORECASE)
_DENIAL = re.compile(
    rf"(?i){_GONE}|(?:do not|don.t) have (?:the )?(?:permission|access)|permission denied"
    r"|not (?:authori[sz]ed|allowed) to|권한이 없\w*|(?:잘못된|비정상적인) (?:접근|요청)"
    r"|権限がありません"
)
_ERROR_TITLE = re.compile(
    r"(?i)\W*(?:(?:oops|sorry|죄송합니다)\W+(?=\w))?"
    r"(?:(?:http |error |오류 |에러 )?404\W*(?:error\W*)?)?"
    rf"(?:(?:the |that |this |요청하신 |해당 )?{_GONE}"
    r"|not found|(?:오류|에러) ?(?:안내|페이지|안내 페이지))?\W*"
)
_SIGNS = (
    "found|Found|t exist|r exist|deleted|removed|ermission|t authori|t allowed|have access"
    "|찾을 수|존재하지|삭제된|삭제되|없는 |권한이|접근입|요청입|権限|見つかり"
).split("|")
_ALERT = re.compile(r"(?s)\balert\(.{0,1000}?(?:history\.(?:back|go)|location\b|close\()")

_ACTIONS = (
    r"log ?[io]n|sign ?(?:in|up)|regist(?:er|ration)|create (?:an )?account|password"
    r"|new (?:post|topic)|write(?: a post)?|post a reply|anmelden|connexion|ログイン|登录"
    r"|로그인|회원 ?가입(?: ?약관)?|(?:비밀번호|아이디|회원정보) ?(?:입력|찾기|확인|재설정|변경)"
    r"|글 ?(?:쓰기|작성|답변|수정)"
)
_FORM_TITLE = re.compile(rf"(?i)(?:^|\s)(?:{_ACTIONS})\W*$")
_ADDRESS_WORDS = (
    "log[_-]?[io]n|sign[_-]?(?:in|up)|regist(?:er)?|join|write(?:form)?|posting|reply|modify|edit"
    "|(?:(?:lost|find|reset|resend|send|forgot)-?)?(?:password|passwd|pwd?)"
)
# A word of its own, as in member_login.do or memberLogin.do, and not one of a slug's many.
_FORM_ADDRESS = re.compile(
    rf"(?:(?<![A-Za-z-])|(?<=/wp-)|(?<=[a-z])(?=[A-Z]))(?i:{_ADDRESS_WORDS})(?![a-z-])"
)
_SECRET_FIELD = "input[type=password i]"


def names_a_form(url: str) -> bool:
    return _FORM_ADDRESS.search(url, url.index("/", 8)) is not None


def announces_an_error(title: str, heading: str) -> bool:
    return any(map(_is_error_title, [*_BETWEEN_TITLE_PARTS.split(title), heading]))


def read_purpose(facts: PageFacts, tree: LexborHTMLParser, has_alert: bool) -> None:
    """Sets `soft_404`, `denial` and `is_form`, from a tree whose scripts are gone."""
    titles = [part for part in _BETWEEN_TITLE_PARTS.split(facts.title) if part.strip()]
    has_error_title = any(map(_is_error_title, titles))
    has_form_title = any(map(_FORM_TITLE.search, titles))
    is_home = facts.url.count("/") == 3 and facts.url.endswith("/")
    is_suspect = has_error_title or has_form_title or has_alert or names_a_form(facts.url)
    if is_home or not (is_suspect or _has_signs(tree)):
        return
    page = _Remainder(main_part(tree, as_copy=True))
    if len(page.text) < _TEMPLATE_TEXT * 2 and (words := _DENIAL.search(page.text)):
        facts.denial = words[0]
    if len(page.text) >= _TEMPLATE_TEXT:
        return
    if said := facts.title.strip()[:80] if has_error_title else _error_in(page):
        facts.soft_404 = f"it answers 200, but says '{said}'"
    elif has_alert and not (page.text or page.has_media):
        facts.soft_404 = "it answers 200, but only shows an alert and leaves"
    elif page.has_form:
        is_titled = has_form_title or _FORM_TITLE.search(page.heading) is not None
        is_mostly_form = page.has_fields and len(page.text) < _LITTLE_TEXT and not page.has_media
        is_only_a_login = page.has_password and is_mostly_form and not page.text and page.links < 4
        facts.is_form = is_only_a_login or is_titled + names_a_form(facts.url) + is_mostly_form > 1


def may_say_it_is_gone(data: bytes) -> bool:
    """A file that is no small one has too much to search for words."""
    if len(data) <= _SMALL_FILE_BYTES and any(sign.encode() in data for sign in _SIGNS):
        return True
    return _starts_an_alert(data)


def leaves_after_an_alert(tree: LexborHTMLParser, data: bytes, links: int) -> bool:
    """Korean boards say so that a post is gone, or is not for guests.

    A page with a menu may keep such code for a button, so there it has to run at once.
    """
    if links >= _LINKS_OF_A_MENU and not _starts_an_alert(data):
        return False
    test = _ALERT.search if links < _LINKS_OF_A_MENU else _ALERT.match
    return any(test(script.text().lstrip()) for script in tree.css("script:not([src])"))


def _starts_an_alert(data: bytes) -> bool:
    return b"alert(" in data and re.search(rb">\s*alert\(", data) is not None


def _has_signs(tree: LexborHTMLParser) -> bool:
    """Looking for these takes far less time than taking a page apart."""
    main = tree.css_first("main") or tree.body
    text = main.text() if main else ""
    if main is None or (main.tag == "main" and len(text) > _LONG_MAIN):
        return False
    return main.css_first(_SECRET_FIELD) is not None or any(sign in text for sign in _SIGNS)


def _error_in(page: "_Remainder") -> str | None:
    if _is_error_title(page.heading):
        return page.heading[:80]
    is_short = len(page.text) < _LITTLE_TEXT and page.is_one_message
    return words[0] if is_short and (words := _SAYS_GONE.search(page.text)) else None


def _is_error_title(text: str) -> bool:
    """A bare number may be that of a room, a product or a post."""
    return re.search(r"[^\W\d]", text) is not None and _ERROR_TITLE.fullmatch(text) is not None


class _Remainder:
    """A page's main part, taken apart into its forms, its links, its headings and the rest."""

    def __init__(self, main: LexborNode) -> None:
        self.has_password = main.css_first(_SECRET_FIELD) is not None
        self.has_fields = self.has_password or main.css_first("form textarea") is not None
        self.has_form = self.has_fields or main.css_first("form[method=post i] input") is not None
        heading = main.css_first("h1")
        self.heading = heading.text(strip=True) if heading else ""
        # ASP.NET puts a whole page into one form, and a shop puts a product into one.
        for form in reversed(main.css("form")):
            is_short = len(_letters(form)) < _TEMPLATE_TEXT / 2
            has_fields = form.css_first(f"{_SECRET_FIELD}, textarea")
            if is_short and has_fields and not form.css_first("[name=__VIEWSTATE]"):
                form.decompose(recursive=False)
        self.links = len(main.css("a[href]"))
        main.strip_tags(["a", "h1", "h2", "h3", "label", "button", "select", "textarea"], True)
        self.has_media = main.css_first("img, video, iframe, embed, object") is not None
        self.text = _letters(main)
        # A short post has its writer, its date and its counter beside its text.
        blocks = list(filter(None, main.text(separator="\0", strip=True).split("\0")))
        self.is_one_message = len(blocks) < 4 and not self.has_media


def _letters(node: LexborNode) -> str:
    return " ".join(node.text(separator=" ").split())
