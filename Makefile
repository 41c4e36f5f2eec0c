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

# Those that need the public data run if ONCOMART_DATA names it; radiomics also needs PEER_PYTHON (see its docstring).
BENCHMARKS := build spatial_join training training_memory lung_training executor signature framelets marts validity commands
bench: .venv/installed-dev
	set -e; for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name; done
ifdef ONCOMART_DATA
	$(BIN)/python -m benchmarks.nuclei "$(ONCOMART_DATA)"
	$(BIN)/python -m benchmarks.lung_graph "$(ONCOMART_DATA)"
	$(BIN)/python -m benchmarks.deconvolution
	$(BIN)/python -m benchmarks.lasso 10
ifdef PEER_PYTHON
	$(BIN)/python -m benchmarks.radiomics "$(ONCOMART_DATA)" "$(PEER_PYTHON)"
endif
endif

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev,slides,ct,ray]'
	touch $@
