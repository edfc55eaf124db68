"""Installing as a user does, into an empty environment outside the checkout."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import BASE, PROJECT, entries, program, write


def call(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_a_new_environment_has_all_that_the_core_needs(way):
    copy = Path("project").absolute()
    shutil.copytree(PROJECT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, copy)
    if way == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", copy).check_returncode()
        package = next(Path().glob("*.whl"))
    else:
        git = [
            program("git"),
            "-C",
            copy,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
        ]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "all"]):
            call(*git, *arguments).check_returncode()
        package = f"git+{copy.as_uri()}"
    venv.create("env", with_pip=True)
    programs = Path("env", "Scripts" if sys.platform == "win32" else "bin").absolute()
    call(programs / "python", "-m", "pip", "install", "--no-compile", package).check_returncode()

    command = programs / "sitemapsmith"
    write("dist/index.html", "<title>Home</title>")
    assert (
        call(
            command,
            "build",
            PROJECT / "examples/shop.csv",
            "dist",
            "--base-url",
            BASE,
            "--out",
            "public",
        ).returncode
        == 0
    )
    assert len(entries("public")) == 11
    assert "<style>" in call(command, "check", "public", "--format", "html").stdout
    assert (
        'pip install ".[sql]"'
        in call(command, "build", "sqlite:///a.db", "--base-url", BASE).stderr
    )
    assert list(Path("env").rglob("sitemapsmith/py.typed"))
