"""A page that only says that it is gone is left out, whether it is a file or is served."""

import pytest
from support import write

MENU = "<nav>" + "".join(f'<a href="/{number}">메뉴</a>' for number in range(9)) + "</nav>"
ALERT = "alert('존재하지 않는 게시물입니다.');history.back()"


@pytest.mark.parametrize(
    ("body", "is_gone"),
    [
        (f"<script>{ALERT}</script>", True),
        (f"{MENU}<main><h1>알림</h1><script>\n{ALERT}</script></main>", True),
        (f"{MENU}<main><p>존재하지 않는 게시물입니다.</p></main>", True),
        (f"{MENU}<script>function remove() {{ {ALERT} }}</script>", False),
        (
            f"{MENU}<main><p>3월 9일, 새 머그가 나왔습니다.</p><script>{ALERT}</script></main>",
            False,
        ),
    ],
)
def test_a_file_and_a_served_page_get_the_same_verdict(built, serve, body, is_gone):
    page = f"<meta charset=utf-8><title>알림</title>{body}"
    home = '<title>Home</title><p>Mugs</p><a href="/post.html">Post</a>'
    write("site/post.html", page)
    for source in (
        write("site/index.html", home).parent,
        serve({"/": home, "/post.html": page}).url,
    ):
        assert ("/post.html" not in built(source).urls) == is_gone
