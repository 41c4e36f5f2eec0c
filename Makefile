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

# About an hour. ONCOMART_DATA adds those on public data, and PEER_PYTHON the one beside PyRadiomics (see its docstring).
BENCH := $(BIN)/python -m benchmarks.
bench: .venv/installed-dev
	$(BENCH)commands
	$(BENCH)many_files
	$(BENCH)build 1 10
	$(BENCH)spatial_join
	$(BENCH)training
	$(BENCH)training_memory 10
	$(BENCH)lung_training
	$(BENCH)executor
	$(BENCH)framelets
	$(BENCH)marts
ifdef ONCOMART_DATA
	$(BENCH)nuclei "$(ONCOMART_DATA)"
	$(BENCH)lung_graph "$(ONCOMART_DATA)"
	$(BENCH)deconvolution
	$(BENCH)lasso 10
ifdef PEER_PYTHON
	$(BENCH)radiomics "$(ONCOMART_DATA)" "$(PEER_PYTHON)"
endif
endif
	$(BENCH)signature
	$(BENCH)validity

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev,slides,ct,ray]'
	touch $@
