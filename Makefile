PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard fuzzycore/*.p* fuzzycore/*/*) setup.py pyproject.toml

.PHONY: install demo test lint check peers bench clean

install: .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@

demo: install
	$(BIN)/fuzzycore demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n logical --maxprocesses 4 -p no:benchmark

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Too slow for CI. Each check builds the last commit in a throwaway environment.
check:
	$(PYTHON) tools/check_packaging.py imports sanitizers clang oldest

peers: install
	$(BIN)/python -m pip install --quiet --requirement bench/requirements.txt

bench: install
	$(BIN)/python -m pytest bench --quiet --page=docs/speed.md \
		--benchmark-columns=median,iqr,rounds --benchmark-max-time=0.2 --benchmark-min-rounds=3

clean:
	rm -rf .venv build dist python/*.egg-info python/fuzzycore/*.so
