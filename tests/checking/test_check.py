import json
import re

import pytest
from lxml import etree
from support import BASE, PROJECT, entry, found, index, run, urlset, write

from sitemapsmith import UsageError, check
from sitemapsmith.rules.catalog import all_rules

THREE = {"en": "/en", "de": "/de", "de_CH": "/ch"}


def test_a_page_with_no_entry_is_the_only_one_blamed():
    report = check(write("s.xml", urlset(entry("/en", **THREE), entry("/de", **THREE))))
    assert found(report) == {"hreflang-no-return"}
    assert found(report, "hreflang-no-return") == ["/ch", "/ch"]
    assert [finding.page for finding in report.findings if finding.severity == "error"] == [
        f"{BASE}/en",
        f"{BASE}/de",
    ]


def test_return_links_may_sit_in_a_sibling_file_in_any_order_and_spelling():
    write("en.xml", urlset(entry("/en", en="/en", ko="/%ed%95%9c", x_default="/en")))
    write("ko.xml", urlset(entry("/%ED%95%9C", KO="/%ED%95%9C", x_default="/en", en="/en")))
    assert check(write("sitemap.xml", index("/en.xml", "/ko.xml"))).findings == []


def test_a_partly_translated_site_is_fine():
    rows = [
        entry("/en", **THREE),
        entry("/de", en="/en", de="/de"),
        entry("/ch", en="/en", de_CH="/ch"),
        "/only",
    ]
    assert found(check(write("s.xml", urlset(*rows)))) == set()


def test_what_was_not_read_is_not_verified():
    write("en.xml", urlset(*(entry(f"/en/{n}", en=f"/en/{n}", ko=f"/ko/{n}") for n in range(5))))
    assert (found(check("en.xml")), len(found(check("en.xml"), "hreflang-not-verified"))) == (
        set(),
        5,
    )
    assert found(check(write("sitemap.xml", index("/en.xml")))) == {"hreflang-no-return"}
    assert found(check(write("sitemap.xml", index("/en.xml", "/ko.xml")))) == {"missing-child"}


def test_duplicates_across_files():
    write("a.xml", urlset("/a")), write("b.xml", urlset("/b", "/a"))
    (finding,) = check(write("sitemap.xml", index("/a.xml", "/b.xml"))).findings
    assert (finding.rule, finding.file, finding.line) == ("duplicate-url", "b.xml", 4)
    assert "a.xml:3" in finding.message


def test_the_site_is_the_commonest_origin_unless_it_is_given():
    write("s.xml", urlset("https://example.com/a", "/b", "/c", BASE))
    assert found(check("s.xml"), "host-mismatch") == ["https://example.com/a"]
    assert found(check("s.xml")) == {"host-mismatch"}
    assert len(found(check("s.xml", "https://example.com"), "host-mismatch")) == 3


@pytest.mark.parametrize(
    ("lastmod", "severity"),
    [
        ("2025-03", "warning"),
        ("2025-03-09T14:05+09:00", "warning"),
        ("2025-02-30", "error"),
        ("2025-03-09 14:05:00", "error"),
    ],
)
def test_how_bad_a_date_is(lastmod, severity):
    (finding,) = check(
        write("s.xml", urlset(entry("/a", f"<lastmod>{lastmod}</lastmod>")))
    ).findings
    assert (finding.rule, finding.severity) == ("bad-lastmod", severity)


def test_navers_limits():
    write("s.xml", urlset(*(f"/{'p' * 160}/{number}" for number in range(50_000))))
    assert check("s.xml").ok
    assert found(check("s.xml", profile="naver")) == {"too-many-urls", "too-large"}


def test_exit_status_strict_and_ignore():
    write("s.xml", urlset("/a#x"))
    assert [run("check", "s.xml", *more).returncode for more in ([], ["--strict"])] == [0, 1]
    write("sitemapsmith.toml", 'ignore = ["fragment"]\nstrict = true')
    assert run("check", "s.xml").returncode == 0
    with pytest.raises(UsageError, match="Did you mean fragment"):
        check("s.xml", ignore=["fragments"])
    assert check(write("s.xml", index("/gone.xml")), ignore=["missing-child"]).exit_status == 3


def test_many_like_faults_fit_a_screen():
    done = run("check", write("s.xml", urlset(*(f"p/{number}" for number in range(40_000)))))
    assert done.returncode == 1
    assert "relative-url (40,000)" in done.stdout
    assert "s.xml:3" in done.stdout
    assert len(done.stdout.splitlines()) < 12


HOSTILE = urlset("/a&#10;::error::x&lt;b&gt;%0A", "https://kim:hunter2@www.example.com/")


def test_json():
    output = json.loads(run("check", write("s.xml", HOSTILE), "--format", "json").stdout)
    assert [list(finding) for finding in output["findings"]] == [
        ["rule", "severity", "message", "file", "line", "url", "page", "cause", "cause_url"]
    ] * 2
    assert (output["summary"]["errors"], output["summary"]["ok"]) == (2, False)
    assert "hunter2" not in str(output)
    assert (
        json.loads(run("check", write("s.xml", urlset("/a")), "--format", "json").stdout)[
            "findings"
        ]
        == []
    )


def test_junit():
    suite = etree.fromstring(
        run("check", write("s.xml", HOSTILE), "--format", "junit").stdout.encode()
    )[0]
    assert int(suite.get("failures")) == len(suite.findall("*/failure")) == 2
    assert "<b>" in suite.findtext("*[@name='invalid-url']/failure")


def test_github():
    lines = run("check", write("a,b.xml", HOSTILE), "--format", "github").stdout.splitlines()
    assert [line.startswith("::error title=") for line in lines] == [True, True, False]
    assert ",file=a%2Cb.xml,line=3::" in lines[1]
    assert "%250A" in lines[1]


def test_explain():
    assert "Fix: " in run("explain", "session-id").stdout
    assert all(name in run("explain").stdout for name in ["session-id", "nested-index"])
    assert "Did you mean session-id" in run("explain", "session").stderr


def test_the_catalogue_has_every_rule_that_the_source_defines_and_each_once():
    source = "".join(path.read_text("utf-8") for path in (PROJECT / "src").rglob("*.py"))
    defined = sorted(re.findall(r'= Rule\(\s*"([a-z0-9-]+)"', source))
    assert defined == sorted(all_rules())
    assert sorted(re.findall(r"(?m)^  (\S+)", run("explain").stdout)) == defined
