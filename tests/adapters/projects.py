"""Running the Django project in `shop`."""

import json
import os
import subprocess
import sys
from pathlib import Path

_FETCH = """
import json
from django.test import Client
answers = [Client().get(url, secure=True, HTTP_HOST="www.example.com", headers=headers) for url, headers in {!r}]
print(json.dumps([(answer.status_code, answer.content.decode()) for answer in answers]))
"""


def environment():
    defaults = {"DJANGO_SETTINGS_MODULE": "shop.settings"}
    return defaults | dict(os.environ) | {"PYTHONPATH": str(Path(__file__).parent)}


def manage(*arguments):
    command = [sys.executable, "-m", "django", *arguments]
    return subprocess.run(command, env=environment(), capture_output=True, encoding="utf-8")


def shell(code):
    done = manage("shell", "-v", "0", "-c", code)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fetch(*requests):
    """Each request is a path, or a path and its headers. Gives each status and text."""
    return json.loads(
        shell(_FETCH.format([(r, {}) if isinstance(r, str) else r for r in requests]))
    )
