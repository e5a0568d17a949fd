# Every target sets up what it needs in .venv.
BOOTSTRAP ?= python3
PYTHON := .venv/bin/python
INSTALL := .venv/bin/uv pip install --quiet --python $(PYTHON)
KERNELS := $(wildcard $(addprefix src/fastmelo/_core/*.,pyx pxd h))
BENCH := $(PYTHON) -m pytest benchmarks --quiet --benchmark-quiet
OLD ?= build/ratios-old.json
NEW ?= build/ratios.json

.PHONY: demo test lint bench bench-quick bench-compare fuzz clean

demo: .venv/built
	$(PYTHON) -m fastmelo demo

test: .venv/built .venv/group-test
	$(PYTHON) -m pytest --quiet

lint: .venv/built .venv/group-test
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	@echo cython-lint && PATH=".venv/bin:$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(PYTHON) -m mypy

bench: .venv/built .venv/group-test .venv/group-bench
	FASTMELO_BENCH=full $(BENCH)

bench-quick: .venv/built .venv/group-test .venv/group-bench
	$(BENCH)

bench-compare: .venv/bin/uv
	$(PYTHON) -m benchmarks.compare $(OLD) $(NEW)

fuzz: .venv/built .venv/group-test
	$(PYTHON) fuzz/run.py

clean:
	rm -rf .venv build src/*.egg-info src/fastmelo/_core/*.so

.venv/bin/uv:
	$(BOOTSTRAP) -m venv .venv
	$(PYTHON) -m pip install --quiet --disable-pip-version-check uv

.venv/built: pyproject.toml setup.py $(KERNELS) | .venv/bin/uv
	@echo "Compiling fastmelo; this takes about a minute."
	$(INSTALL) --editable .
	@touch $@

.venv/group-%: pyproject.toml | .venv/bin/uv
	$(INSTALL) --group $*
	@touch $@
