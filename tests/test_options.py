"""An option works or is refused."""

import pytest
from support import BASE, page, run, site_folder, urlset, write

from sitemapsmith import UsageError, check


@pytest.mark.parametrize("name", ["정렬", "%EC%A0%95%EB%A0%AC", "정*"])
def test_a_parameter_is_dropped_by_its_korean_name(built, name):
    assert built(["/a?정렬=1&b=2", "/a?b=2&%ec%a0%95%eb%a0%ac=3"], drop_params=[name]).urls == [
        "/a?b=2"
    ]


def test_a_column_of_images_in_a_flat_table(built):
    table = write("p.csv", 'link,image_link\n/a,/1.png\n/b,"/2.png, /w_1,h_2/3.png"\n/c,N/A\n')
    done = built(table, columns={"images": "image_link"})
    images = {url: len(e.element.findall("{*}image")) for url, e in done.entries.items()}
    assert images == {"/a": 1, "/b": 2, "/c": 0}
    with pytest.raises(UsageError, match="a row for each page"):
        built(write("p.csv", "ko,en,pic\n/a,/b,/1.png\n"), columns={"images": "pic"})


@pytest.mark.parametrize(
    ("source", "option", "value"),
    [
        ("dist", "render", True),
        ("dist", "chromium", "chromium"),
        ("dist", "state", "a.state"),
        ("dist", "encoding", "cp949"),
        ("p.txt", "lastmod", "git"),
        ("p.txt", "images", True),
        ("p.txt", "drop_html", True),
        ("p.txt", "ignore_canonical", True),
        ("p.txt", "query", "select 1"),
        ("p.txt", "sheet", "A"),
        ("p.txt", "columns", {"loc": "Link"}),
        ("p.jsonl", "columns", {"lastmod": "edited"}),
        ("p.txt", "where", ["Status=active"]),
        ("p.txt", "documents", True),
        ("p.txt", "max_depth", 2),
        ("dist", "verify", True),
    ],
)
def test_a_build_option_with_nothing_to_work_on(built, source, option, value):
    (
        site_folder(["index.html"]),
        write("p.txt", "/a"),
        write("p.jsonl", '{"loc": "/a", "pic": "/1.png"}'),
    )
    flag = option.replace("_", "-").removesuffix("s")
    with pytest.raises(UsageError, match=f"--{flag}s? has no effect"):
        built(source, out="site", **{option: value})


@pytest.mark.parametrize(
    "options",
    [{"render": True, "pages": True}, {"sample": 3}, {"drop_html": True}, {"children": ["*a*"]}],
)
def test_a_check_option_with_nothing_to_work_on(options):
    site_folder({"sitemap.xml": urlset("/")})
    with pytest.raises(UsageError, match=f"--{next(iter(options)).replace('_', '-')}"):
        check("dist", **options)


def test_a_setting_that_serves_other_runs_is_only_pointed_out():
    write("sitemapsmith.toml", f'base-url = "{BASE}"\nlastmod = "git"')
    done = run("build", write("p.txt", "/a"))
    assert (done.returncode, "Hint: --lastmod has no effect" in done.stderr) == (0, True)
    assert run("build", "p.txt", "--lastmod", "git").returncode == 2


def test_a_folder_made_for_staging(built):
    site_folder({"index.html": page(), "robots.txt": "User-agent: *\nDisallow: /"})
    assert built("dist", ignore_robots=True).urls == ["/"]
