import os
import re
import subprocess
import sys

import pytest
from support import BASE, COMMAND, PROJECT, entries, posix_only, run, urlset, write


def test_the_summary_counts_by_rule_and_ends_with_the_address():
    done = run("build", PROJECT / "examples/shop.csv", "--base-url", BASE)
    assert (done.returncode, done.stdout) == (0, "")
    assert "1 session-id" in done.stderr
    assert "shop.csv:8" in done.stderr
    assert done.stderr.endswith(f"Submit {BASE}/sitemap.xml\n")


@pytest.mark.parametrize(
    ("name", "table"), [("sitemapsmith.toml", ""), ("pyproject.toml", "[tool.sitemapsmith]")]
)
def test_settings(name, table):
    write("p.txt", "/a\n/en/a\n/b")
    write(name, f'{table}\nbase-url = "{BASE}"\nsources = ["p.txt"]\nout = "x"\nexclude = ["/b"]\n'
                'locale = { ko = "/", en = "/en/" }\nmax_urls = 1\ngzip = false\nstrict = true')  # fmt: skip
    assert run("build", "--out", "site").returncode == 0
    found = entries("site")
    assert [entry.links for entry in found.values()] == [{"en": "/en/a", "ko": "/a"}] * 2
    assert found["/a"].file.endswith(".xml")


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ('base-ulr = "x"', [], "Did you mean base-url"),
        ('max-urls = "many"', [], "sitemapsmith.toml: max-urls"),
        ("base-url = ", [], "not valid TOML"),
        ("", [], "--base-url https://"),
        ("", ["--base-url", "example.com"], "https://example.com"),
        ("", ["--base-url", BASE, "--locale", "en"], "--locale en=/en/"),
        ("", ["--base-url", BASE, "--timezone", "Asia/Soul"], "Asia/Seoul"),
        ("", ["--base-url", BASE, "p.txs"], "Did you mean p.txt"),
        ("", ["--base-url", BASE, "--out", "p.txt"], "names a file"),
    ],
)
def test_mistakes(settings, arguments, message):
    write("sitemapsmith.toml", settings)
    done = run("build", write("p.txt", "/a"), *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_text_cannot_steer_the_terminal():
    done = run("build", write("p.txt", "/a\nmailto:\x1b[2J\u202e"), "--base-url", BASE)
    assert "mailto:\\x1b[2J\\u202e" in done.stderr


def test_a_console_that_lacks_korean():
    done = run(
        "build",
        write("p.txt", "/소개"),
        "--base-url",
        BASE,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert done.returncode == 0


@posix_only
def test_a_terminal_gets_a_progress_bar():
    import pty

    reader, terminal = pty.openpty()
    command = [*COMMAND, "build", write("p.txt", "/a"), "--base-url", BASE]
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Reading" in os.read(reader, 65536)


@pytest.mark.parametrize(
    "code",
    [
        "import sitemapsmith",
        "import sitemapsmith as s; s.head_tags({'ko': '/', 'en': '/en/'}, s.Site('https://example.com'))",
        "from sitemapsmith.cli.commands import cli; cli(['build', '--help'], standalone_mode=False)",
    ],
)
def test_light_uses_load_nothing_heavy(code):
    check = "import sys; assert not {'polars', 'aiohttp', 'lxml'} & sys.modules.keys()"
    assert (
        subprocess.run([sys.executable, "-c", f"{code}\n{check}"], capture_output=True).returncode
        == 0
    )


@posix_only
def test_reading_a_site_into_a_pipe_that_closes_ends(serve):
    server = serve({"/sitemap.xml": urlset(*(f"/{number}" for number in range(50_000)))})
    command = [*COMMAND, "read", f"{server.url}/sitemap.xml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout.readline() == f"{BASE}/0\n".encode()
            process.stdout.close()
            assert process.wait(30) == 141
        finally:
            process.kill()


def test_a_program_that_leaves_a_reading_unfinished_ends(serve):
    server = serve({"/sitemap.xml": urlset("/a", "/b")})
    code = f"import sitemapsmith; pages = sitemapsmith.read('{server.url}'); next(pages)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")


@posix_only
@pytest.mark.parametrize("command", ["build", "read"])
def test_standard_input_that_is_closed(command):
    done = run(command, "-", "--base-url", BASE, preexec_fn=lambda: os.close(0))
    assert (done.returncode, "Standard input is closed" in done.stderr) == (2, True)


def test_builds_help_has_every_option_under_a_task():
    sections = run("build", "--help").stdout.split("\n\n")
    tasks = [section for section in sections if re.match(r"\w.*:\n", section)]
    assert tasks[0].startswith("Everyday:\n  --base-url URL")
    assert re.findall(r"(?m)^  (-.*?)  ", tasks[-1]) == ["-h, --help"]
