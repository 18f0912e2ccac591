# Each target sets up what it needs in .venv, from a bare Python 3.11 or later.
PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: demo run test check bench lock

demo: .venv/running
	$(BIN)/newsmesh demo

run: .venv/running
	$(BIN)/newsmesh serve

test: .venv/developing
	$(BIN)/pytest

check: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/developing .venv-annif/installed
	$(BIN)/python -m benchmarks --data $(DATA) --annif .venv-annif/bin/python

lock: .venv/developing
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --extra dask --group dev --constraint requirements.lock --output-file requirements-dev.lock

.venv/running: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock --editable .
	touch $@

.venv/developing: .venv/running requirements-dev.lock
	$(BIN)/pip install --quiet --no-deps --requirement requirements-dev.lock
	touch $@

# Annif, the tagger that the benchmarks compare with, pins other versions of our libraries.
.venv-annif/installed:
	$(PYTHON) -m venv .venv-annif
	.venv-annif/bin/pip install --quiet 'annif[omikuji]==1.5.0'
	touch $@
