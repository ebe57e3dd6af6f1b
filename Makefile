PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow lint bench

demo: $(VENV)/.core
	$(BIN)/chessdask demo -o demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile

test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make bench BENCH="ingest tree --dump my_games.pgn.zst"
# The peers hold some packages at older versions, so they get an environment of their own.
bench:
	$(MAKE) VENV=$(VENV)-bench $(VENV)-bench/.bench
	$(VENV)-bench/bin/python -m benchmarks $(BENCH)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
