import pytest
from support import entry, run, urlset, write

THREE = {"en": "/en", "ko": "/소개", "ja": "/ja"}
ATTACK = "/x&lt;/li&gt;&lt;img src=x onerror=document.title='hacked'&gt;"


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_chromium(browser, width):
    rows = [entry("/en", **THREE), entry("/소개", **THREE), "/ja", ATTACK, f"/{'long' * 80}#top"]
    path = write(
        "report.html", run("check", write("s.xml", urlset(*rows)), "--format", "html").stdout
    )
    page = browser.new_page(viewport={"width": width, "height": 800})
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.absolute().as_uri())

    assert page.locator("#grid .gap").all_inner_texts() == ["1", "1"]
    assert page.locator("#files .meter").count() == 2
    page.fill("[type=search]", "onerror")
    assert page.locator("li:visible code").all_inner_texts() == [
        "https://www.example.com/x</li><img src=x onerror=document.title='hacked'>"
    ]
    page.fill("[type=search]", "")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.uncheck("[value=warning]")
    assert {
        group.get_attribute("data-severity") for group in page.locator("details:visible").all()
    } == {"error", "advice"}
    assert page.title().startswith("Sitemap check")
    assert events == [path.absolute().as_uri()]
