"""Every text and every message has its Korean. `conftest.py` looks at each finding that is made."""

import ast
import json
import re
from pathlib import Path

import openpyxl
import pytest
from jinja2 import Environment, nodes
from support import BASE, KOREAN, PROJECT, english_left_in, page, run, site_folder, write

from sitemapsmith import Action, Severity, UsageError, build, check
from sitemapsmith.model.rules import Subject
from sitemapsmith.reports.outcomes import PageOutcome
from sitemapsmith.rules.catalog import all_rules
from sitemapsmith.text.messages import FIELD, Message

SOURCE = PROJECT / "src/sitemapsmith"


def first_arguments():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            name = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
            if name in ("Message", "words") and node.args:
                yield node.args[0]


def has_words(text):
    nouns = [noun for _, noun in FIELD.findall(text) if noun]
    return bool(nouns or re.search("[A-Za-z]", FIELD.sub("", text)))


def texts_in_use():
    yield from (node.value for node in first_arguments() if isinstance(node, ast.Constant))
    for path in (SOURCE / "reports/templates").glob("*.html"):
        for call in Environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
            if getattr(call.node, "name", "") == "words" and isinstance(call.args[0], nodes.Const):
                yield call.args[0].value
    for rule in all_rules().values():
        yield from filter(None, (rule.title, rule.reason, rule.remedy, rule.tip))
    yield from (*Action, *Severity, *Subject, *PageOutcome, "added", "removed", "changed")


def test_the_catalogue_has_each_text_and_no_other():
    assert set(filter(has_words, texts_in_use())) == KOREAN.catalogue.keys()


def test_no_text_is_put_together_before_it_is_translated():
    made = [node for node in first_arguments() if isinstance(node, ast.JoinedStr | ast.BinOp)]
    assert list(map(ast.unparse, made)) == []


def test_a_translation_has_the_values_of_its_english():
    for english, korean in KOREAN.catalogue.items():
        given, used = (set(re.findall(r"\{(\w+)", text)) for text in (english, korean))
        assert used == given, english


def test_a_missing_message_is_noticed():
    new = Message("has a fault of a new kind")
    assert english_left_in(KOREAN.of(new))
    assert english_left_in(KOREAN.of(Message("{why}; its entry is kept", why=new)))


def faulty_site():
    site_folder(
        {"index.html": page("", "Mugs", "/a.html"), "a.html": page(), "old-copy.html": page()}
    )
    write("pages.csv", "loc,lastmod,colour\n/a.html?utm_source=x,someday,red\n/a.html,,\n")
    return "build", "dist", "pages.csv", "--base-url", BASE, "--out", "public"


def test_a_builds_summary():
    english, korean = run(*faulty_site(), "--dry-run"), run(*faulty_site(), "--language", "ko")
    assert len(korean.stderr.splitlines()) == len(english.stderr.splitlines())
    assert "추적 파라미터가 있습니다" in korean.stderr
    assert "도움말: pages.csv: 쓰지 않은 열: colour" in korean.stderr
    assert english_left_in(korean.stderr.replace("--format json", "")) == []


def test_a_builds_report():
    for name in ("notes.xlsx", "notes.csv", "notes.jsonl"):
        run(*faulty_site(), "--language", "ko", "--report", name)
    rows = list(openpyxl.load_workbook("notes.xlsx").active.values)
    assert rows[0][:2] == ("처리", "문제")
    assert "추적 파라미터가 있습니다" in [row[3] for row in rows]
    assert "추적 파라미터가 있습니다" in Path("notes.csv").read_text("utf-8-sig")
    assert "has a tracking parameter" in Path("notes.jsonl").read_text("utf-8")


@pytest.mark.parametrize("job", [["build"], ["check"], ["diff", "a.xml"]])
def test_errors(job):
    write("a.xml", "")
    done = run(*job, "missing.xml", "--language", "ko")
    assert (done.returncode, done.stderr) == (2, "오류: missing.xml 경로가 없습니다.\n")


def test_a_programs_results_and_errors_stay_in_english():
    assert (
        "--column"
        in json.loads(run(*faulty_site(), "--language", "ko", "--format", "json").stdout)["hints"][
            0
        ]
    )
    with pytest.raises(UsageError, match="does not exist"):
        build("missing.csv", BASE, language="ko")


def test_a_korean_error_hides_secrets_too():
    done = run(
        "build",
        "postgresql://shop:hunter2@/x y",
        "--base-url",
        "https://u:hunter2@a.example",
        "--language",
        "ko",
    )
    assert "오류" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize("form", ["text", "markdown", "html", "xlsx"])
def test_no_english_sentence_is_left_in_a_report(wrong_canonicals, form):
    check(wrong_canonicals, pages=True, format=form, output="report.xlsx", language="ko")
    if form == "xlsx":
        book = openpyxl.load_workbook("report.xlsx")
        text = "\n".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    else:
        text = (wrong_canonicals.parent / "report.xlsx").read_text("utf-8")
        text = re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", "\n", text)
    assert "사이트맵에 있는 페이지가 다른 페이지를 대표 주소로 지정했습니다" in text
    assert re.findall(r"(?i)(?<!\S)[a-z]{3,} [a-z]{3,}(?!\S)", text) == []


def test_explain():
    assert "세션은 쿠키로 관리하세요" in run("explain", "session-id", "--language", "ko").stdout
    assert "방문자의 세션 ID" in run("explain", "--language", "KO").stdout


def test_json_stays_in_english(wrong_canonicals):
    arguments = "check", wrong_canonicals, "--pages", "--format", "json"
    assert run(*arguments, "--language", "ko").stdout == run(*arguments).stdout
