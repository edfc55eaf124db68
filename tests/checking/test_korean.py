"""Every text of a report has its Korean. `conftest.py` asks the same of every finding."""

import ast
import re

import openpyxl
import pytest
from jinja2 import Environment, nodes
from support import PROJECT, english_left_in, run

from sitemapsmith import Severity, check
from sitemapsmith.clean.urls import ISSUES
from sitemapsmith.jobs.diff.formats import MEANINGS
from sitemapsmith.model.rules import Subject
from sitemapsmith.reports.outcomes import PageOutcome
from sitemapsmith.reports.words import catalogue
from sitemapsmith.rules.catalog import all_rules

SOURCE = PROJECT / "src/sitemapsmith"
TEXTS, MESSAGES = catalogue("ko")
# Only a build says these, and its summary is in English.
BUILD_ONLY = (
    "sources",
    "jobs/source_set.py",
    "jobs/linked.py",
    "pages/crawl/source.py",
    "pages/crawl/moves.py",
    "contrib",
)


def calls_of(names, paths):
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names:
                yield node


def texts_in_use():
    for call in calls_of({"words"}, (SOURCE / "reports").glob("*.py")):
        if isinstance(call.args[0], ast.Constant):
            yield call.args[0].value
    for path in (SOURCE / "reports/templates").glob("*.html"):
        for call in Environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
            if getattr(call.node, "name", "") == "words" and isinstance(call.args[0], nodes.Const):
                yield call.args[0].value
    for rule in all_rules().values():
        yield from filter(None, (rule.title, rule.reason, rule.remedy, rule.tip))
    yield from (
        *Severity,
        *Subject,
        *PageOutcome,
        *MEANINGS.values(),
        "added",
        "removed",
        "changed",
    )


def test_the_catalogue_has_each_text_and_no_other():
    assert set(texts_in_use()) == TEXTS.keys()


def test_a_translation_uses_only_the_values_that_it_is_given():
    for english, korean in (TEXTS | MESSAGES).items():
        given, used = (set(re.findall(r"\{(\w+)", text)) for text in (english, korean))
        assert used == given - {"use"}, english


def test_each_message_that_the_source_spells_out():
    paths = [
        p
        for p in SOURCE.rglob("*.py")
        if not p.relative_to(SOURCE).as_posix().startswith(BUILD_ONLY)
    ]
    makers = {"Issue", "StopReadingError", "_flag", "_fault", "_once", "has"}
    messages = [[issue.message] for issue in ISSUES.values()]
    for call in calls_of(makers, paths):
        text = call.args[1] if len(call.args) > 1 else None
        if isinstance(text, ast.Constant | ast.JoinedStr):
            parts = getattr(text, "values", [text])
            messages.append([p.value if isinstance(p, ast.Constant) else None for p in parts])
    assert len(messages) > 80
    for parts in messages:
        # A value may be some words, each choice of which has its own text.
        form = "".join(".*" if part is None else re.escape(part) for part in parts)
        has_text = any(re.fullmatch(form, text) for text in MESSAGES)
        example = "".join("1" if part is None else part for part in parts)
        assert has_text or not example or not english_left_in(example), example


def test_a_missing_message_is_noticed():
    assert english_left_in("has a fault of a new kind")
    assert english_left_in("alternate: has a fault of a new kind")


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
