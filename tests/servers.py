"""A scripted web server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """A route is a body, a `Reply`, a list of them to give in turn, or a function of the request.

    A function that returns None has answered by itself, or not at all. The route "*" takes the rest.
    """

    def __init__(self, routes, host="127.0.0.1"):
        self.routes, self.requests = routes, []
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                with suppress(ConnectionError):
                    super().handle()

            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                server.answer(self)

            do_POST = do_PUT = do_HEAD = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        ThreadingHTTPServer.request_queue_size = 64
        self._http = ThreadingHTTPServer((host, 0), Handler)
        self.port = self._http.server_port
        self.url = f"http://{host}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    @property
    def paths(self):
        return [path for path, _, _ in self.requests]

    def answer(self, request):
        self.requests.append((request.path, request.headers, request.body))
        reply = self.routes.get(request.path, self.routes.get("*", Reply(status=404)))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if callable(reply):
            reply = reply(request)
        if reply is None:
            request.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
        is_page = not request.path.endswith((".xml", ".gz", ".txt"))
        headers = {"Content-Type": "text/html; charset=utf-8" if is_page else "text/xml"}
        request.send_response(reply.status)
        for name, value in (headers | {"Content-Length": len(body)} | reply.headers).items():
            request.send_header(name, value)
        request.end_headers()
        if request.command != "HEAD":
            request.wfile.write(body)


@contextmanager
def running(command, port, **details):
    """A real server, from when its port answers until the block ends."""
    with subprocess.Popen(list(map(str, command)), **details) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline, command
                time.sleep(0.05)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def nginx(binary, root, work, port=None, rules=""):
    """Serves the folder, and yields its address. The access log is `work`/access.log."""
    port, work = port or free_port(), Path(work).absolute()
    work.mkdir(parents=True, exist_ok=True)
    folders = "".join(
        f"{kind}_temp_path {work};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (work / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {work}/pid; events {{}} http {{ {folders}"
        f"access_log {work}/access.log; types {{ text/html html; text/xml xml; }} default_type application/octet-stream;"
        f"server {{ listen 127.0.0.1:{port}; root {Path(root).absolute()}; {rules} }} }}",
        "utf-8",
    )
    with running([binary, "-e", work / "error.log", "-c", work / "nginx.conf"], port):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def postgresql(initdb, password):
    """A new cluster. Yields the address of its `postgres` database."""
    user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # it will not run as root
    port, programs = free_port(), Path(initdb).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, "nobody")
        data = ["-D", f"{folder}/data"]
        setup = [
            "-U",
            "shop",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
            f"--pwfile={folder}/password",
        ]
        subprocess.run([initdb, *data, *setup], check=True, capture_output=True, **user)
        where = ["-h", "127.0.0.1", "-p", str(port)]
        with running(
            [programs / "postgres", *data, *where, "-k", folder, "-F"],
            port,
            stderr=subprocess.DEVNULL,
            **user,
        ):
            while subprocess.run([programs / "pg_isready", "-q", *where]).returncode == 1:
                time.sleep(0.05)
            yield f"postgresql://shop:{password}@127.0.0.1:{port}/postgres"


POSTGRESQL_FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


@contextmanager
def mariadb(server, installer):
    """A new server with an empty database, `shop`. Yields its address, less the driver."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        options += ["--user=root"] * (os.geteuid() == 0)
        subprocess.run([installer, *options], check=True, capture_output=True)
        Path(folder, "data/shop").mkdir()
        options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        with running([server, *options, "--skip-grant-tables"], port, stderr=subprocess.DEVNULL):
            yield f"root@127.0.0.1:{port}/shop"
