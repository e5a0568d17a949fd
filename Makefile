# Every target sets up what it needs in .venv.
BOOTSTRAP ?= python3
PYTHON := .venv/bin/python
INSTALL := .venv/bin/uv pip install --quiet --python $(PYTHON)
KERNELS := $(shell find src -name '*.pyx' -o -name '*.px[di]' -o -name '*.h')
BENCH := $(PYTHON) -m pytest benchmarks --ignore benchmarks/arena_rank_peer.py --quiet --benchmark-quiet
OLD ?= build/ratios-old.json
NEW ?= build/ratios.json

.PHONY: demo test lint docs accuracy bench bench-quick bench-compare fuzz portable clean

demo: .venv/built
	$(PYTHON) -m fastmelo demo

test: .venv/built .venv/group-test
	$(PYTHON) -m pytest --quiet --numprocesses auto --maxprocesses 4

lint: .venv/built .venv/group-test .venv/group-lint
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	@echo cython-lint && PATH=".venv/bin:$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(PYTHON) -m mypy

docs: .venv/built .venv/group-docs
	rm -rf build/pages build/site && mkdir -p build/pages
	$(PYTHON) -m sphinx --quiet --fail-on-warning --conf-dir docs/site build/pages build/site
	@echo "The site is in build/site/index.html."

accuracy: .venv/built .venv/group-test .venv/group-bench
	$(PYTHON) -m benchmarks.accuracy

bench: .venv/built .venv/group-test .venv/group-bench
	FASTMELO_BENCH=full $(BENCH)

bench-quick: .venv/built .venv/group-test .venv/group-bench
	$(BENCH)

bench-compare: .venv/bin/uv
	$(PYTHON) -m benchmarks.compare $(OLD) $(NEW)

fuzz: .venv/built .venv/group-test
	$(PYTHON) fuzz/run.py

portable: .venv/built .venv/group-test .venv/group-portable
	$(PYTHON) -m portable.run $(TARGETS)

clean:
	rm -rf .venv build src/*.egg-info
	find src -name '*.so' -delete

.venv/bin/uv:
	$(BOOTSTRAP) -m venv .venv
	$(PYTHON) -m pip install --quiet --disable-pip-version-check uv

.venv/built: pyproject.toml setup.py $(KERNELS) | .venv/bin/uv
	@echo "Compiling fastmelo; this takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

.venv/group-%: pyproject.toml | .venv/bin/uv
	$(INSTALL) --group $*
	@touch $@
