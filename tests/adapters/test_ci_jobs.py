"""The shell steps of the docs' CI jobs, each run in a new checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from servers import Reply, free_port, nginx
from support import BASE, PROJECT, page, posix_only, program, site_folder, write

FILES = dict(
    re.findall(r"(?ms)^```\w+ file=(\S+)\n(.*?)^```$", (PROJECT / "docs/ci.md").read_text("utf-8"))
)
GITHUB = yaml.safe_load(FILES[".github/workflows/site.yml"])["jobs"]["publish"]["steps"]
GITLAB = yaml.safe_load(FILES[".gitlab-ci.yml"])["publish"]
# Each job's steps, the folder that it caches, and whether it saves that after a failed check.
JOBS = {
    "github": (
        [step["run"] for step in GITHUB if "run" in step],
        GITHUB[-1]["with"]["path"],
        False,
    ),
    "gitlab": (GITLAB["script"], GITLAB["cache"]["paths"][0], True),
}


def shell(line, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    return subprocess.run(
        ["sh", "-c", line], cwd=folder, env=environment, capture_output=True, text=True
    )


@posix_only
@pytest.mark.parametrize("job", JOBS)
def test_the_first_step_finds_the_package(job):
    sources = (f"src/sitemapsmith/{name}.py" for name in ("__init__", "version"))
    for name in ("pyproject.toml", "README.md", "LICENSE", *sources):
        write(f"package/{name}", (PROJECT / name).read_bytes())
    commit = "git -c user.name=test -c user.email=test@example.com commit -qm all"
    shell(f"{program('git')} init -q && git add . && {commit}", "package").check_returncode()
    repository = {"SITEMAPSMITH_REPOSITORY": Path("package").absolute().as_uri()}
    options = " --dry-run --no-deps --no-build-isolation"
    assert (
        "Would install sitemapsmith" in shell(JOBS[job][0][0] + options, ".", **repository).stdout
    )


@posix_only
@pytest.mark.parametrize("job", JOBS)
def test_runs_of_the_job(job, serve, tmp_path):
    (steps, cached, saves_always), engine, port = JOBS[job], serve(), free_port()
    url, served = f"http://127.0.0.1:{port}", site_folder({}, "served").absolute()
    served.mkdir()
    program("make")
    settings = FILES["sitemapsmith.toml"].replace(BASE, url)
    write("repository/sitemapsmith.toml", f'endpoint = "{engine.url}"\n{settings}')
    write(
        "repository/Makefile",
        f"site:\n\tcp -r pages dist\ndeploy:\n\trm -f {served}/*; cp dist/* {served}\n",
    )

    def run_job(pages, answer=200):
        """The step that failed, and what IndexNow accepted."""
        shutil.rmtree("checkout", ignore_errors=True)
        shutil.copytree("repository", "checkout")
        home = page("", "", "/old-fault", *(f"/{name}.html" for name in pages))
        files = {f"{name}.html": pages[name] for name in pages} | {"index.html": home}
        site_folder(files, "checkout/pages")
        if Path("cache").exists():
            shutil.copytree("cache", f"checkout/{cached}")
        engine.routes["/"], failed = Reply(status=answer), None
        engine.requests.clear()
        for step in steps[1:]:
            if "--baseline" in step and not Path("checkout/sitemap-baseline.json").exists():
                shell("sitemapsmith check dist --pages --output sitemap-baseline.json", "checkout")
                shutil.copy("checkout/sitemap-baseline.json", "repository")
            if shell(step, "checkout", SITEMAPSMITH_KEY="0123456789abcdef").returncode:
                failed = step.split()[1]
                break
        if saves_always or failed != "check":
            shutil.copytree(f"checkout/{cached}", "cache", dirs_exist_ok=True)
        sent = (url for _, _, body in engine.requests for url in json.loads(body)["urlList"])
        return failed, sorted(sent_url.removeprefix(url) for sent_url in sent) * (answer == 200)

    pages = {"a": page("", "First"), "b": page("", "Second"), "c": page("", "Third")}
    with nginx(program("nginx"), served, tmp_path / "nginx", port):
        assert run_job(pages) == (None, ["/", "/a.html", "/b.html", "/c.html"])
        assert run_job(pages) == (None, [])
        pages["a"] = page("", "Rewritten")
        assert run_job(pages, answer=403) == ("notify", [])
        assert run_job(pages | {"b": page("", "Second", "/new-fault")}) == ("check", [])
        pages["b"] = page("", "Second, and mended")
        assert run_job(pages) == (None, ["/a.html", "/b.html"])
