"""The command, with as many threads and processes as it starts on a machine with 64 cores."""

import os
import runpy

os.cpu_count = lambda: 64
runpy.run_module("sitemapsmith", run_name="__main__")
