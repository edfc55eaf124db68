PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

# From the environment, the pins also reach the build backend and the tests that install.
PINNED := PIP_CONSTRAINT="$(CURDIR)/constraints.txt" PIP_BUILD_CONSTRAINT="$(CURDIR)/constraints.txt"

.PHONY: demo test test-lowest lint bench docs constraints

demo: .venv/.installed
	$(BIN)/sitemapsmith build examples/shop.csv --base-url https://www.example.com \
		--x-default en --timezone Asia/Seoul --out build/demo

test: .venv/.installed-dev
	$(PINNED) $(BIN)/python -m pytest --numprocesses auto

# The same tests, with the lowest version of each dependency that pyproject.toml allows.
LOWEST := build/lowest
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet pyproject.toml --python $(LOWEST)/bin/python --no-deps \
		--resolution lowest-direct $(addprefix --extra ,django render s3 spark sql) \
		--output-file $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python --editable ".[dev]" \
		--constraints $(LOWEST)/versions.txt
	$(LOWEST)/bin/python -m pytest --numprocesses auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PINNED) $(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed

# Pins the newest versions that suit each other, for every system and Python that we support.
constraints:
	$(PYTHON) -m venv --clear build/pinning
	build/pinning/bin/python -m pip install --quiet uv
	build/pinning/bin/uv pip compile --quiet pyproject.toml --extra dev --universal \
		--python-version 3.11 --no-annotate --no-emit-package sitemapsmith --upgrade \
		--custom-compile-command "make constraints" --output-file constraints.txt

# Needs Node.js, nginx, PostgreSQL, Java, Chromium, xmllint and wget2. A job whose parts are missing is skipped.
bench: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --requirement benchmarks/requirements.txt
	-npm install --silent --no-save --prefix benchmarks/.work sitemap@10
	$(BIN)/python benchmarks/run.py $(ONLY)

docs: .venv/.installed
	$(BIN)/python docs/generate.py
