"""xmllint: validate every child of a local index against a schema, in two processes."""

import subprocess
import sys
from pathlib import Path

program, index, schema = sys.argv[1:]
children = sorted(Path(index).parent.glob("*.xml.gz"))
command = [program, "--noout", "--stream", "--schema", schema]
processes = [subprocess.Popen([*command, *children[half::2]]) for half in (0, 1)]
sys.exit(max(process.wait() for process in processes))
