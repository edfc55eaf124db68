"""All the words that bear on what a page is. They are one sign, and never decide alone."""

import re
from urllib.parse import unquote

from sitemapsmith.pages.shapes import Address, is_numeric, name_of, value_of

_BETWEEN_TITLE_PARTS = re.compile(r"\s[-–—>·/]\s|\s*(?:\||::)\s*")

_SUBJECT = "페이지|게시물|게시글|글|상품|문서|자료|게시판"
_MISSING = (
    r"(?:page|post|article|product|item|topic|thread)(?: you.?\w*(?: \w+){0,3})? "
    r"(?:(?:was |is )?not found|no longer exists|(?:could not|cannot|can.t|couldn.t) be found"
    r"|(?:does not|doesn.t) exist|(?:has been|was) (?:deleted|removed))"
    rf"|(?:{_SUBJECT})[을를이가은는]? ?(?:찾을 수(?:가)? 없|존재하지 않|삭제되었)\w*"
    rf"|(?:존재하지 않는|삭제된|없는) (?:{_SUBJECT})\w*"
    r"|ページが見つかりません\w*|页面(?:不存在|未找到)|未找到页面|seite nicht gefunden"
    r"|page (?:introuvable|non trouvée)|p.gina n(?:o|ão) encontrada"
)
_DENIED = (
    r"you (?:do not|don.t) have (?:the )?(?:permission|access)|permission denied"
    r"|you are not (?:authori[sz]ed|allowed) to|(?:\w+ ){0,3}권한이 없\w*"
    r"|(?:잘못된|비정상적인) (?:접근|요청)\w*|権限がありません"
)
_OPENING = (
    r"(?i)\W*(?:(?:oops|sorry|error|죄송합니다)\W+(?=\w))?(?:(?:http |error |오류 |에러 )?40[34]\W*"
    r"(?:error\W*)?)?(?:the |that |this |요청하신 |해당 )?"
)
_ERROR_SENTENCE = re.compile(rf"{_OPENING}(?:{_MISSING}|{_DENIED})")
_ERROR_TITLE = re.compile(
    rf"{_OPENING}(?:{_MISSING}|{_DENIED}|not found|forbidden"
    r"|(?:오류|에러) ?(?:안내|페이지|안내 페이지))\W*"
)
_NOTICE = re.compile(
    r"(?im)(?:under|undergoing|down for|closed for|scheduled|site|system|server) maintenance"
    r"|maintenance (?:mode|in progress)|^\W*maintenance\W*$|be (?:right )?back (?:soon|shortly)"
    r"|temporarily (?:unavailable|down|off)|service unavailable|just a moment"
    r"|checking your browser|attention required|access denied"
    r"|verify(?:ing)? (?:that )?you are (?:a )?human|(?:are you|not) a robot|too many requests"
    r"|점검 ?중|(?:서비스|시스템|서버|사이트) ?점검|접근이 (?:차단|제한)|メンテナンス中|维护中"
)
_TOOL_TITLE = re.compile(
    r"(?i)\W*(?:(?:account )?log ?[io]n|sign ?(?:in|up)|register|create (?:an )?account"
    r"|new (?:post|topic)|post a reply|anmelden|connexion(?: \w+){0,2}|ログイン|登录|로그인"
    r"|회원 ?가입(?: ?약관)?|(?:비밀번호|아이디|회원정보) ?(?:입력|찾기|확인|재설정|변경)"
    r"|글 ?(?:쓰기|작성|답변|수정))\W*"
)
# Programmers name addresses in English, whatever the site's language is.
_TOOL_WORDS = (
    "log[_-]?[io]n|sign[_-]?(?:in|up)|regist(?:er)?|write(?:form)?|posting|(?:new)?reply|modify"
    "|edit|(?:(?:lost|find|reset|resend|send|forgot)-?)?(?:password|passwd|pwd?)(?:-reset)?"
    "|connexion|anmelden|forgot(?:ten)?|cart|basket|checkout|compare|wishlist|search|redirect=no"
)
_ACTION_WORDS = (
    "delete|remove|(?:up|down)?vote|(?:log|sign)[_-]?(?:out|off)"
    "|add[_-]?to[_-]?(?:cart|basket|wishlist)|(?:cart|basket)[/._]?add"
)
_LEFTOVER_WORDS = (
    "backups?|bak|old|copy|orig(?:inal)?|legacy|staging|drafts?|te?mp|tests?|templates?|preview"
    "|admin|thank-?(?:s|you)|success|confirmation"
)
_LEFTOVER_NAME = re.compile(rf"(?i)(?<![a-z])(?:{_LEFTOVER_WORDS})(?![a-z])|^_|^detail_")
_WORDS_OF_A_NAME = 4  # with its ending
_SHELL_NAME = re.compile(r"(?i)/_*(?:app|shell|spa|fallback|index\.csr)[\w-]*(?:/|\.html)?$")
# Such a link is new for every visitor, so it can only be there to do something.
_ONE_TIME_KEY = re.compile(
    r"(?i)[?&][\w-]*(?:nonce|[cx]srf|sectok|(?:post|form|sess)_?key)[\w-]*=[\w-]{10}"
)
_COUNTED = (
    r"views?|hits?|reads?|likes?|aufrufe|vues|visitas|조회 ?수?|추천 ?수?|閲覧数?|浏览量?|阅读"
)
_COUNTER = re.compile(
    rf"(?i)(?<![a-z])(?:{_COUNTED})\W{{0,3}}\d[\d,.]*|\d[\d,.]*k? ?(?:{_COUNTED})(?![a-z])"
    r"|\d+ ?(?:[a-z]+ ago|(?:초|분|시간|일|주|개월|달|년) 전)"
)


def _in_address(words: str) -> re.Pattern[str]:
    """Match a word of its own, as in member_login.do or memberLogin.do, but not in a slug."""
    return re.compile(rf"(?:(?<![A-Za-z-])|(?<=/wp-)|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![a-z-])")


_TOOL_ADDRESS, _ACTION_ADDRESS = _in_address(_TOOL_WORDS), _in_address(_ACTION_WORDS)
_PICTURE_VIEWER = re.compile(r"(?i)=[^&]*\.(?:jpe?g|png|gif|webp)(?:&|$)")
_ANY_WORD = re.compile(f"{_TOOL_WORDS}|{_ACTION_WORDS}|{_LEFTOVER_WORDS}|[_=%]")
_ENDS_IN_AN_ACTION = re.compile(rf"{_ACTION_ADDRESS.pattern}\w*(?:[/=]\d+)?(?:\.\w+)?/?$")
_VERB_NAME = re.compile("(?i)act(?:ion)?|do|mode|cmd|task|op|route")
_PATH_ID = re.compile(r"[/=](?!(?:19|20)\d\d\b)\d+(?:[/.]|$)")
_BOARD_NAMED_VOTE = re.compile(r"\D*/vote(?:/\d+)?/?$")
_LOGOUT = re.compile(r"(?i)(?:/[^/]+)?/(?:log|sign)[_-]?(?:out|off)(?:/|\.(?!html?$)\w+)?")


def title_parts(title: str) -> list[str]:
    return _BETWEEN_TITLE_PARTS.split(title.strip())


def is_error_title(text: str) -> bool:
    return _ERROR_TITLE.fullmatch(text) is not None


def is_error_sentence(block: str) -> bool:
    return _ERROR_SENTENCE.match(block) is not None


def is_notice(text: str) -> bool:
    """Tell whether it speaks of maintenance or of a challenge."""
    return _NOTICE.search(text) is not None


def is_tool_title(text: str) -> bool:
    """A tool is a page to do something with, such as a login form, a basket or a search."""
    return _TOOL_TITLE.fullmatch(text) is not None


def names_a_tool(url: str) -> bool:
    return bool(_TOOL_ADDRESS.search(url, url.index("/", 8)) or _PICTURE_VIEWER.search(url))


def names_a_leftover(path: str) -> bool:
    """A word counts in a short name, and not as one of a slug's many."""
    names = unquote(path).split("/")
    short = (name for name in names if len(re.findall(r"[^\W\d_]+", name)) <= _WORDS_OF_A_NAME)
    return any(map(_LEFTOVER_NAME.search, short)) or any(n.endswith("_files") for n in names[:-1])


def names_a_shell(url: str) -> bool:
    return _SHELL_NAME.search(url) is not None


def names_an_action(url: str) -> bool:
    """Tell whether a request may delete, vote, log out or fill a basket.

    /docs/delete may be about deleting, and a board may be named vote. So the word has to stand
    where a verb does, and the address has to say what the action is done to.
    """
    start = url.index("/", 8)
    if not _ACTION_ADDRESS.search(url, start):
        return _ONE_TIME_KEY.search(url, start) is not None
    address = Address.of(url)
    verbs = [value_of(p) if _VERB_NAME.fullmatch(name_of(p)) else name_of(p) for p in address.pairs]
    if any(map(_ACTION_ADDRESS.search, verbs)) or _LOGOUT.fullmatch(address.path):
        return True
    has_an_id = any(map(is_numeric, address.pairs)) or _PATH_ID.search(address.path)
    is_a_board = _BOARD_NAMED_VOTE.match(address.path)
    return bool(has_an_id and _ENDS_IN_AN_ACTION.search(address.path) and not is_a_board)


def is_any_cue(titles: list[str], url: str) -> bool:
    """Tell whether a page's titles or its address have any of the words above."""
    if any(is_error_title(title) or is_tool_title(title) for title in titles):
        return True
    path = url[url.index("/", 8) :]
    # Looking for the bare words is several times quicker.
    has_word = _ANY_WORD.search(path.lower()) is not None
    return has_word and (names_a_tool(url) or names_an_action(url) or names_a_leftover(path))


def without_counters(block: str) -> str:
    """Return the block without the numbers that are labelled as views or as an age."""
    return _COUNTER.sub("", block)
