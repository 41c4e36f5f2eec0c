PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint cluster bench

demo: .venv/installed
	$(BIN)/oncomart demo

# One thread a worker: torch's threads spin while they wait, and would starve the other worker.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint warehouse/dbt/models
	$(BIN)/lint-imports

# torch-cluster compiles against the installed torch, which takes some minutes.
cluster: .venv/installed
	$(INSTALL) setuptools wheel ninja
	PATH="$(CURDIR)/$(BIN):$$PATH" MAX_JOBS=2 $(INSTALL) --no-build-isolation --editable '.[cluster]'

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.build
	$(BIN)/python -m benchmarks.spatial_join
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.signature
	$(BIN)/python -m benchmarks.framelets
	$(BIN)/python -m benchmarks.marts
	$(BIN)/python -m benchmarks.validity

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev,slides,ct,ray]'
	touch $@
