PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/installed
	$(BIN)/skerry demo

test: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses 3

# mypy cannot follow the mapping of folders to packages, so it reads a tree of links laid out like the wheel.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typed/skerry
	find build/typed/skerry -maxdepth 1 -type l -delete
	ln -s "$(CURDIR)"/package/* $(foreach part,selection protocols behaviours agents prosody interfaces,"$(CURDIR)/$(part)") build/typed/skerry
	MYPYPATH=build/typed $(BIN)/mypy -p skerry

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# lifelines is a reference in the tests. Its own requirements would hold pandas back from the release that users get.
$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps lifelines
	touch $@ $(VENV)/installed

# Boruta and sklearn-genetic-opt, which two benchmarks compare Skerry with, live apart, so that their pins never touch ours.
.venv-peers/installed: benchmarks/quality/peers.txt pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/quality/peers.txt --editable '.[benchmarks]'
	touch $@
