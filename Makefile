PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

.PHONY: demo test test-lowest lint bench docs

demo: .venv/.installed
	$(BIN)/sitemapsmith build examples/shop.csv --base-url https://www.example.com \
		--x-default en --timezone Asia/Seoul --out build/demo

test: .venv/.installed-dev
	$(BIN)/python -m pytest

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
	$(LOWEST)/bin/python -m pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed

# Needs Node.js 22, nginx, PostgreSQL and Java; a job whose parts are missing is skipped.
bench: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --requirement benchmarks/requirements.txt
	-npm install --silent --no-save --prefix benchmarks/.work sitemap@10
	$(BIN)/python benchmarks/run.py $(ONLY)

docs: .venv/.installed
	$(BIN)/python docs/generate.py
