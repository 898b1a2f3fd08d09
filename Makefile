PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/.installed
	$(BIN)/evbench run quick

test: .venv/.installed-dev
	$(BIN)/pytest -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Options go in BENCH, such as BENCH="--help".
bench: .venv/.installed-bench
	$(BIN)/python -m tests.benchmarks.peers $(BENCH)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@ .venv/.installed
