"""Limits and guards. Every address here is a server that the test starts on loopback."""

import gzip
import socket
import subprocess
import sys
import time

import pytest
from servers import Reply, redirect
from support import BASE, COMMAND, found, index, run, urlset, write

from sitemapsmith import IncompleteError, check, read
from sitemapsmith.clean.origins import is_private_host
from sitemapsmith.web import addresses
from sitemapsmith.xml import walk

START = urlset().partition("</urlset>")[0].encode()
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BOMBS = {
    "white space": lambda: gzip.compress(START) + gzip.compress(b" " * (1 << 24)) * 300,
    "one line": lambda: (
        gzip.compress(b"https://www.example.com/") + gzip.compress(b"a" * (1 << 24)) * 300
    ),
    "blank lines": lambda: gzip.compress(b"/a\n") + gzip.compress(b" " * (1 << 24) + b"\n") * 300,
    "an open comment": lambda: (
        gzip.compress(START + b"<!--") + gzip.compress(b"<url><loc>/a</loc></url>" * 500_000) * 30
    ),
    "layers": lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(START)))),
    "entities": lambda: urlset("/&e9;").replace(
        "?>", f'?><!DOCTYPE urlset [<!ENTITY e0 "ha">{LAUGHS}]>'
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address-space limit")
@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_under_a_memory_and_time_cap(name):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = run("read", write("s.xml", BOMBS[name]()), preexec_fn=cap)
    assert done.returncode == 3
    assert "read-limit" in done.stderr


def test_no_entity_or_dtd_is_resolved(serve):
    server, secret = serve(), write("secret.txt", "hunter2").absolute().as_uri()
    with_dtd = urlset("/a").replace("?>", f'?><!DOCTYPE urlset SYSTEM "{server.url}/x.dtd">')
    assert [page.loc for page in read(write("dtd.xml", with_dtd))] == [f"{BASE}/a"]
    with_entity = urlset("/&x;").replace(
        "?>", f'?><!DOCTYPE urlset [<!ENTITY x SYSTEM "{secret}">]>'
    )
    done = run("read", write("entity.xml", with_entity))
    assert (done.returncode, done.stdout, server.requests) == (3, "", [])


def test_deep_markup():
    with pytest.raises(IncompleteError, match="malformed-xml"):
        list(read(write("s.xml", urlset(f"<url>{'<a>' * 100_000}{'</a>' * 100_000}</url>"))))


def test_endless_indexes(serve):
    server = serve({"*": lambda request: index(f"{server.url}/x{request.path}")})
    with pytest.raises(IncompleteError, match="nest over"):
        list(read(f"{server.url}/sitemap.xml"))
    assert len(server.requests) == walk.MAX_DEPTH + 1


def test_too_many_files():
    write("sitemap.xml", index(*(f"/{number}.xml" for number in range(walk.MAX_FILES + 1))))
    with pytest.raises(IncompleteError, match="over 200,000 files"):
        list(read("sitemap.xml"))


def test_redirect_loop(serve):
    with pytest.raises(IncompleteError, match="redirects"):
        list(read(serve({"*": redirect("/sitemap.xml")}).url + "/sitemap.xml"))


def test_a_body_that_drips(serve):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        for _ in range(500):
            request.wfile.write(b" ")
            time.sleep(0.02)

    with pytest.raises(IncompleteError, match="timed out"):
        list(read(serve({"*": drip}).url + "/sitemap.xml", timeout=0.05))


def test_a_remote_document_cannot_name_a_local_file(serve):
    path = write("local.xml", urlset("/secret")).absolute()
    server = serve({"/r.xml": redirect(path.as_uri())})
    server.routes["/sitemap.xml"] = index(path.as_uri(), "local.xml", f"{server.url}/r.xml")
    report = check(f"{server.url}/sitemap.xml")
    assert (report.urls, len(found(report, "missing-child"))) == (0, 3)


@pytest.fixture
def public(serve, monkeypatch):
    """A server that the guard takes for a public site, and a resolver that knows no other name."""
    try:
        server = serve(host="127.0.0.2")
    except OSError:
        pytest.skip("this system has one loopback address")
    names = {
        "public.test": ["127.0.0.2", "127.0.0.1"],
        "inner.test": ["127.0.0.1"],
        "127.0.0.1": ["127.0.0.1"],
    }
    real_lookup = socket.getaddrinfo

    def lookup(host, *details):
        # A second look-up of public.test gives a private address, as in DNS rebinding.
        return real_lookup(names[host].pop(0) if len(names[host]) > 1 else names[host][0], *details)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    monkeypatch.setattr(
        addresses, "is_private_host", lambda host: host != "127.0.0.2" and is_private_host(host)
    )
    server.url = f"http://public.test:{server.port}"
    return server


def test_a_public_site_cannot_lead_to_a_private_address(serve, public):
    inner = serve({"*": urlset("/secret")})
    ways = [
        f"http://{host}:{inner.port}/{n}.xml"
        for n, host in enumerate(["inner.test", "127.0.0.1", "2130706433"])
    ]
    public.routes |= {
        "/r.xml": redirect(ways[0]),
        "/a.xml": Reply(urlset("/a"), headers={"Connection": "close"}),
    }
    public.routes["/sitemap.xml"] = index(*ways, f"{public.url}/r.xml", f"{public.url}/a.xml")
    report = check(f"{public.url}/sitemap.xml")
    assert (report.urls, inner.requests) == (1, [])
    assert sum("private address" in finding.message for finding in report.findings) == 4


@pytest.mark.parametrize(
    "host",
    [
        "10.1.2.3",
        "192.168.0.1",
        "169.254.0.9",
        "[::1]",
        "::ffff:10.0.0.1",
        "0.0.0.0",
        "app.localhost",
    ],
)
def test_what_counts_as_private(host):
    assert is_private_host(host)
    assert not is_private_host("www.example.com")


def test_credentials_stay_with_their_origin_and_out_of_the_output(serve):
    other = serve({"*": urlset("/a")})
    own = serve({"/r.xml": redirect(f"{other.url}/b.xml")})
    own.routes["/sitemap.xml"] = index(
        f"{other.url}/a.xml", f"{own.url}/r.xml", f"{own.url}/gone.xml"
    )
    target = own.url.replace("//", "//kim:hunter2@") + "/sitemap.xml"
    done = run("check", target, "--header", "X-Token: hunter2", "--format", "json")
    assert all(headers["Authorization"] and headers["X-Token"] for _, headers, _ in own.requests)
    assert len(other.requests) == 2
    assert not any(
        headers["Authorization"] or headers["X-Token"] for _, headers, _ in other.requests
    )
    assert "hunter2" not in done.stdout + done.stderr


def test_a_closed_pipe_is_quiet():
    write("s.xml", urlset(*(f"/{number}" for number in range(50_000))))
    with subprocess.Popen(
        [*COMMAND, "read", "s.xml"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
