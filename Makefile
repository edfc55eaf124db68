PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

.PHONY: demo test lint bench docs

demo: .venv/.installed
	$(BIN)/sitemapsmith build examples/shop.csv --base-url https://www.example.com \
		--x-default en --timezone Asia/Seoul --out build/demo

test: .venv/.installed-dev
	$(BIN)/python -m pytest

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
