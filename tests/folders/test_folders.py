import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from servers import nginx
from support import (
    BASE,
    SHARED,
    canonical,
    entries,
    found,
    hreflang,
    needs_shared,
    page,
    posix_only,
    program,
    run,
    site_folder,
    write,
)  # fmt: skip

from sitemapsmith import Page, UsageError, check, read, tags


def test_files_map_to_urls_and_the_sitemap_goes_into_the_folder():
    site_folder(["index.html", "guide/index.html", "price-index.html", ".git/a.html", "style.css"])
    assert run("build", "dist", "--base-url", BASE).returncode == 0
    assert sorted(entries("dist")) == ["/", "/guide/", "/price-index.html"]


def test_a_base_path_and_a_host_that_drops_html(built):
    done = built(site_folder(["index.html", "a.html"]), f"{BASE}/docs", drop_html=True)
    assert done.urls == ["/docs/", "/docs/a"]


def test_error_pages_and_verification_files(built):
    names = [
        "404.html",
        "ko/404.html",
        "ko/404/index.html",
        "blog/fixing-404.html",
        "rooms/404.html",
    ]
    names += ["google0123456789abcdef.html", f"naver{'0a' * 16}.html"]
    done = built(site_folder(names))
    assert done.urls == ["/blog/fixing-404.html", "/rooms/404.html"]
    assert len(done.report) == 5


def test_a_file_name_is_not_a_url(built):
    done = built(site_folder(["서울/index.html", "50%.html", "a#b.html", "%41.html"]))
    assert done.urls == ["/%2541.html", "/%EC%84%9C%EC%9A%B8/", "/50%25.html", "/a%23b.html"]


NOINDEX = '<meta content="follow, NOINDEX" name=Robots>'


@pytest.mark.parametrize("images", [False, True], ids=["head only", "whole page"])
@pytest.mark.parametrize(
    ("content", "listed_as", "rule"),
    [
        (page(NOINDEX), None, "page-noindex"),
        (page("", f"<p>{'text ' * 9000}{NOINDEX.upper()}"), None, "page-noindex"),
        (page(NOINDEX).encode("utf-16"), None, "page-noindex"),
        (page('<meta name=robots title="a>b" content=none>'), None, "page-noindex"),
        (page(f"<!-- {NOINDEX} -->"), "/a.html", None),
        (page(f"<script>'{NOINDEX}'</script>"), "/a.html", None),
        (page('<meta name=robots content="max-image-preview:none">'), "/a.html", None),
        (page("<meta http-equiv=Refresh content=\"0; URL='/new/'\">"), None, "page-redirects"),
        (page('<meta http-equiv=refresh content="5">'), "/a.html", None),
        (page('<meta http-equiv=refresh content="5;url=a.html">'), "/a.html", None),
        (page(canonical("/a")), "/a", None),
        (page(canonical("http://example.com/a.html")), "/a.html", "bad-canonical"),
        (page(canonical("/b")), None, "page-not-canonical"),
        (page(canonical("file:///home/a.html")), "/a.html", "bad-canonical"),
        (page(canonical("/b") + canonical("/c")), "/a.html", "bad-canonical"),
        (page("<div></div>" + canonical("/b")), "/a.html", "hreflang-outside-head"),
        (page("<noscript><img src=p></noscript>" + canonical("/b")), None, "page-not-canonical"),
    ],
    ids=lambda value: "page" if isinstance(value, bytes) or len(value or "") > 30 else value,
)
def test_what_a_page_declares(built, content, listed_as, rule, images):
    done = built(
        site_folder({"index.html": page(), "a.html": content, "b.html": page()}), images=images
    )
    assert done.urls == ["/", *filter(None, [listed_as]), "/b.html"]
    assert done.rules == set(filter(None, [rule]))


def test_a_page_in_its_own_encoding(built):
    head = f"<meta charset=ks_c_5601-1987>{canonical('/똠방.html')}"
    assert built(site_folder({"똠방.html": page(head).encode("cp949")})).urls == [
        "/%EB%98%A0%EB%B0%A9.html"
    ]


def test_robots_txt_counts_only_at_the_hosts_root(built):
    site_folder(
        {
            "robots.txt": "User-agent: *\nDisallow: /*a\nAllow: /ab",
            "a.html": page(),
            "ab.html": page(),
        }
    )
    assert built("dist").urls == ["/ab.html"]
    assert len(built("dist", f"{BASE}/x/").urls) == 2


def test_every_canonical_points_to_another_site(built):
    site_folder(
        {name: page(canonical(f"https://old.example/{name}")) for name in ("a.html", "b.html")}
    )
    with pytest.raises(UsageError, match=r"old\.example.*--ignore-canonical"):
        built("dist", out="public")
    assert not Path("public").exists()
    assert len(built("dist", ignore_canonical=True).urls) == 2


@posix_only
def test_symbolic_links(built):
    site_folder(["en/a.html"]), write("shared/b.html", page()), Path("dist/ko").mkdir()
    links = {
        "ko/a.html": "../en/a.html",
        "ja": "en",
        "en/up": "..",
        "more": "../shared",
        "gone.html": "x",
    }
    for name, target in links.items():
        Path("dist", name).symlink_to(target)
    done = built("dist", locales={code: f"/{code}/" for code in ("en", "ko", "ja")})
    assert done.links == {"/en/a.html": {}, "/more/b.html": {}}
    assert len(done.notes("not-a-page")) == 2


def test_head_links_are_resolved_and_checked(built):
    head = hreflang(ko="./", null="/x/", en="../../a", ja="/ja/gone/", fr="/fr/")
    site_folder({"ko/a/index.html": page(head), "a.html": page(), "fr/index.html": page(NOINDEX)})
    done = built("dist")
    assert done.links == dict.fromkeys(["/ko/a/", "/a.html"], {"en": "/a.html", "ko": "/ko/a/"})  # noqa: RUF024
    assert len(done.notes("hreflang-bad-code")) == 1
    assert len(done.notes("hreflang-bad-target")) == 2


def test_every_head_names_the_home_pages(built):
    names = ["index.html", "ko/index.html", "a.html", "ko/a.html", "b.html"]
    done = built(site_folder(dict.fromkeys(names, page(hreflang(en="/", ko="/ko/")))))
    assert [url for url, links in sorted(done.links.items()) if links] == ["/", "/ko/"]
    assert [(group.example.rule, group.count) for group in done.result.notes] == [
        ("hreflang-no-self", 3)
    ]
    assert built("dist", locales={"en": "/", "ko": "/ko/"}).links["/a.html"] == {
        "en": "/a.html",
        "ko": "/ko/a.html",
    }


def test_folders_that_look_like_languages_are_only_a_hint(built):
    files = dict.fromkeys(
        ["index.html", "a.html", "en/index.html", "en/a.html", "it/vpn.html"], '<html lang="ko">'
    )
    done = built(site_folder(files))
    assert not any(done.links.values())
    assert done.result.hints[0].endswith("add: --locale ko=/ --locale en=/en/")


def test_images_on_request(built):
    body = '<nav><img src="/logo.png"></nav><img src="사진.jpg"><img src="data:," data-src="//cdn.example.net/b.png">'
    site_folder({"a/index.html": page("", body)})
    assert len(built("dist").entries["/a/"].element) == 1
    images = built("dist", images=True).entries["/a/"].element.findall("{*}image/{*}loc")
    assert [loc.text for loc in images] == [
        f"{BASE}/a/%EC%82%AC%EC%A7%84.jpg",
        "https://cdn.example.net/b.png",
    ]


def clusters(pages):
    return {
        page.loc: {c: url for c, url in page.alternates.items() if c != "x-default"}
        for page in pages
    }


@needs_shared
@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("mkdocs-bit-axon", "https://skyoo2003.github.io/bit-axon/"),
        ("starlight-moderngraphtool", "https://potatosalad775.github.io/modernGraphTool/docs/"),
    ],
)
def test_real_sites_match_their_generators(built, name, base):
    with tarfile.open(SHARED / f"corpus/sites/{name}.tar.xz") as archive:
        archive.extractall(filter="data")
    assert clusters(read(built(name, base).out)) == clusters(read(name))
    tags(name, base, write=True)
    built(name, base, out=name)
    assert not found(check(name, pages=True)) - {"page-orphan"}


def test_a_hugo_site_from_its_folder_and_through_nginx(built, tmp_path):
    head = '<link rel=canonical href="{{ .Permalink }}">{{ range .AllTranslations }}'
    head += '<link rel=alternate hreflang="{{ .Lang }}" href="{{ .Permalink }}">{{ end }}'
    body = "{{ range .Site.Pages }}<a href={{ .RelPermalink }}>{{ .Title }}</a>{{ end }}"
    config = f'baseURL = "{BASE}/"\ndefaultContentLanguage = "ko"\n[languages.ko]\n[languages.en]'
    sources = {"config.toml": config, "layouts/404.html": page(), "static/a.pdf": ""}
    sources |= {
        f"layouts/_default/{kind}.html": page(head, body + "<a href=/a.pdf>")
        for kind in ("single", "list")
    }
    posts = {"a.ko": "slug: 소개\naliases: [/old/]\ntags: [차]", "a.en": "slug: about", "b.ko": ""}
    sources |= {
        f"content/posts/{name}.md": f"---\ntitle: T\n{more}\n---\nText"
        for name, more in posts.items()
    }
    subprocess.run(
        [program("hugo"), "--minify", "--cacheDir", tmp_path],
        cwd=site_folder(sources, "hugo"),
        check=True,
    )

    from_folder = built("hugo/public")
    assert clusters(read(from_folder.out)) == clusters(read("hugo/public"))
    assert from_folder.links["/en/posts/about/"]["ko"] == "/posts/%EC%86%8C%EA%B0%9C/"
    with nginx(program("nginx"), "hugo/public", "nginx") as address:
        assert built(address).links == from_folder.links


def test_another_locale_host_is_linked_to_but_gets_no_folder(built):
    site_folder({"a.html": page(hreflang(en="/a.html", de="https://example.de/a.html"))})
    done = built("dist", locales={"en": "/", "de": "https://example.de/"})
    assert list(done.links["/a.html"]) == ["de", "en"]


def test_a_large_folder_is_read_by_worker_processes_of_an_unguarded_script():
    site_folder([f"{number}/index.html" for number in range(1000, 3500)])
    script = write(
        "script.py", f"import sitemapsmith; print(sitemapsmith.build('dist', '{BASE}').urls)"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("2500\n", "")


@pytest.mark.parametrize("listed", ["/draft.html", "/draft", f"{BASE}/draft/"])
def test_what_a_page_says_wins_over_a_list(built, listed):
    site_folder({"index.html": page(), "draft.html": page(NOINDEX), "a.pdf": "%PDF"})
    linking = Page("/ko/", alternates={"ko": "/ko/", "en": listed})
    done = built([write("list.txt", f"{listed}\n/a.pdf"), Path("dist"), linking])
    assert done.links == {"/": {}, "/a.pdf": {}, "/ko/": {}}
    assert [(note["file"], note["line"]) for note in done.notes("overruled")] == [("list.txt", 1)]


def test_a_folder_whose_name_is_percent_encoded(built):
    done = built(site_folder({"%ec%86%8c/index.html": page(canonical(f"{BASE}/%ec%86%8c/"))}))
    assert done.rules == {"bad-canonical", "double-encoded"}
    (note,) = done.notes("bad-canonical")
    assert (note["rule"], note["action"]) == ("bad-canonical", "warning")
    assert re.search("percent-encoded.*소/index.html", note["message"])


def test_a_page_whose_canonical_is_not_listed_either_is_a_fault(built):
    copies = {"a.html": page(canonical("/gone.html")), "b.html": page(canonical("/"))}
    done = built(site_folder({"index.html": page(), **copies}))
    faults = [note["input"] for note in done.report if note["action"] == "left out"]
    assert faults == [f"{BASE}/a.html"]


def test_a_canonical_that_another_source_lists_is_no_fault(built):
    site_folder({"index.html": page(), "promo.html": page(canonical("/shop/mug"))})
    assert built([Path("dist"), "/shop/mug"], strict=True).urls == ["/", "/shop/mug"]
