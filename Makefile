# Each target sets up .venv first, so a machine needs only Python and make.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: install reproduce update-results ui test lint benchmark

install: .venv/.core

reproduce: .venv/.core
	$(BIN)/grainlab reproduce

# Replaces the committed reports. `aero` has no stated licence, so no picture of it is committed.
# The leading - goes on when reproduce exits with 1 because the numbers have changed.
update-results: .venv/.core
	-$(BIN)/grainlab reproduce --out results
	$(BIN)/grainlab run segment-aerial --no-pictures --out results

ui: .venv/.core
	$(BIN)/grainlab ui

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.bench
	$(BIN)/python benchmarks/run.py

.venv/pyvenv.cfg:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "grainlab needs Python 3.14")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) .
	touch $@

.venv/.%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[$*]'
	touch $@ .venv/.core
