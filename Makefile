PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

# Tests and benchmarks start witbox hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE
export WITBOX_SOURCES ?= $(abspath .tools/sources)

PIP_INSTALL = $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-ports coverage lint bench fuzz install standard sources

demo: install  ## Publish, install and run a tool. LOG=FILE takes your own access log.
	@examples/demo.sh $(LOG)

test: $(VENV)/.dev standard
	$(VENV)/bin/python -m pytest --numprocesses auto --dist worksteal -q --ignore tests/ports $(ARGS)

test-ports: $(VENV)/.dev standard sources  ## Build every port and recipe, and test them. From cold it is slow.
	$(VENV)/bin/python -m pytest --numprocesses auto --dist loadfile --no-loadscope-reorder -q tests/ports $(ARGS)

coverage: $(VENV)/.dev standard  ## Run the host's tests, and report how much of the host they reach.
	$(VENV)/bin/python -m pytest --numprocesses auto --dist worksteal -q --cov=host/witbox tests/host $(ARGS)

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: install  ## Measure witbox beside its peers. It needs Node.
	$(PIP_INSTALL) amla-sandbox==0.2.8 bashkit==0.20.3
	npm install --silent --no-package-lock --prefix .tools just-bash@3.6.0
	NODE_PATH=$(abspath .tools/node_modules) $(VENV)/bin/python tests/bench/peers/compare.py $(ARGS)
	$(if $(ARGS),,$(VENV)/bin/python tests/bench/peers/waits.py)

fuzz: $(VENV)/.dev  ## Fuzz the C kernels, the wheel converter and the parsers, for ten minutes each. It needs gcc.
	$(PIP_INSTALL) atheris==3.0.0
	$(VENV)/bin/python tests/fuzz/fuzz.py $(ARGS)

install: $(VENV)/.installed  ## Put `witbox` in .venv/bin.

standard: $(VENV)/.dev  ## Rebuild the standard packages whose source has changed.
	$(VENV)/bin/python hatch_build.py

sources: $(VENV)/.installed  ## Get the recipes' sources from Debian and conda-forge, for a closed network.
	$(VENV)/bin/python scripts/sources.py $(WITBOX_SOURCES)
	@echo "To build with them: export WITBOX_SOURCES=$(WITBOX_SOURCES)"

$(VENV)/bin/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("witbox needs Python 3.11 or later. Name one with PYTHON=.")'
	$(PYTHON) -m venv $(VENV)

# What witbox requires goes in while its standard packages are being built, which keeps both cores busy.
define install-with-extras
	@echo "Installing witbox in $(VENV) and building its standard packages. This takes about two minutes."
	@$(VENV)/bin/python -c "$$LIST_REQUIREMENTS" $(1) > $(VENV)/requirements.txt
	@$(PIP_INSTALL) --requirement $(VENV)/requirements.txt & \
	$(PIP_INSTALL) --no-deps --editable .; built=$$?; wait $$! && exit $$built
	@touch $@ $(VENV)/.installed
endef

define LIST_REQUIREMENTS
import sys, tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
extras = [line for name in sys.argv[1:] for line in project["optional-dependencies"][name]]
print(*project["dependencies"], *extras, sep="\n")
endef
export LIST_REQUIREMENTS

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(call install-with-extras,mcp)

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(call install-with-extras,dev deepagents langchain mcp pydantic-ai s3)
