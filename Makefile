PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

PIP_INSTALL = $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint bench install standard

demo: install  ## Publish, install and run a tool. LOG=FILE takes your own access log.
	@examples/demo.sh $(LOG)

test: $(VENV)/.dev standard
	$(VENV)/bin/python -m pytest --numprocesses auto --dist loadfile -q $(ARGS)

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: install  ## Measure witbox beside its peers. It needs Node.
	$(PIP_INSTALL) amla-sandbox==0.2.8 bashkit==0.20.3
	npm install --silent --no-package-lock --prefix .tools just-bash@3.6.0
	NODE_PATH=$(abspath .tools/node_modules) $(VENV)/bin/python tests/bench/peers/compare.py $(ARGS)

install: $(VENV)/.installed  ## Put `witbox` in .venv/bin.

standard: $(VENV)/.dev  ## Rebuild the standard packages whose source has changed.
	$(VENV)/bin/python hatch_build.py

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/bin/python
	@echo "Installing witbox in $(VENV) and building its standard packages. This takes a minute or two."
	$(PIP_INSTALL) --editable '.[mcp]'
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/bin/python
	@echo "Installing witbox and its test tools in $(VENV), and building its standard packages."
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
