PYTHON ?= python3
WORKERS ?= 3
BIN := .venv/bin

.PHONY: demo test check bench docs install

demo: .venv/installed
	$(BIN)/lagbook demo

install: .venv/installed

# Three workers for two cores, since one is often waiting for a schedule, a retry or a server.
# On the tests' small matrices, the libraries' own threads would only spin against the others.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q src flows tasks sql tests benchmarks
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/installed-bench .venv-peers/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.arima
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.linear
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.bands
	$(BIN)/python -m benchmarks.checks
	$(BIN)/python -m benchmarks.skill
	$(BIN)/python -m benchmarks.risk
	$(BIN)/python -m benchmarks.false_skill
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.files
	$(BIN)/python -m benchmarks.plugins
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.ageing
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.faults
	$(BIN)/python -m benchmarks.publishing

docs: .venv/installed-dev
	$(BIN)/python -m tests.manual
	$(BIN)/python -m tests.sample

$(BIN)/uv:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lagbook needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt uv

INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --python $(BIN)/python -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --python $(BIN)/python -c constraints.txt -e '.[dask,dev]'
	touch $@

.venv/installed-bench: .venv/installed-dev
	$(INSTALL) --python $(BIN)/python -c constraints.txt -e '.[bench]'
	touch $@

.venv-peers/installed: benchmarks/peers.txt | $(BIN)/uv
	$(PYTHON) -m venv .venv-peers
	$(INSTALL) --python .venv-peers/bin/python -r benchmarks/peers.txt
	touch $@
