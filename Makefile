PYTHON ?= python3
COMMA := ,
BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable
PRESET ?= default
EXTRAS_default := $(if $(shell command -v nvidia-smi),[cuda])
EXTRAS_paper := $(if $(shell command -v nvidia-smi),[cuda$(COMMA)paper],[paper])

ifeq ($(filter default paper,$(PRESET)),)
$(error PRESET is default or paper)
else ifeq ($(PRESET):$(value DATA),paper:)
$(error The paper preset must be trained: give DATA, a folder for each brand or a table)
endif

# uv compiles no bytecode, so Python must keep its own.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test suite programs weights lint bench constraints

# Through the environment, so that a folder's name stays text whatever it holds.
run: export FOLDER := $(value PHOTOS)
run: export LABELLED := $(value DATA)
run: .venv/.runs-$(PRESET)
ifneq ($(value DATA),)
	@$(BIN)/phonebrand train --preset $(PRESET) --out models/$(PRESET) -- "$$LABELLED" >&2
endif
	@$(BIN)/phonebrand demo $${LABELLED:+--model models/$(PRESET)} $${FOLDER:+-- "$$FOLDER"}

install: .venv/.tests

test: export PATH := $(PATH):$(abspath $(BIN))
# Huge pages spare the networks most of their page faults.
test: export GLIBC_TUNABLES := glibc.malloc.hugetlb=1
test: install
	$(MAKE) --jobs weights suite

# Tests that need the weights wait for them. OpenMP's threads would spin on the shared cores.
suite: lint programs
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadgroup

programs: install
	.ci/programs $(BIN)

weights: install
	$(BIN)/phonebrand models fetch

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA holds the sets that docs/measurements.md lists.
bench: export SETS := $(or $(value DATA),../shared/data)
bench: install
	$(BIN)/python -m benchmarks.library "$$SETS"

# Records the versions in .venv as the tested ones.
constraints:
	$(UV) pip freeze --python $(BIN)/python --exclude-editable > constraints.txt

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv==0.14.1

# uv finds the Python that .python-version names, or else downloads it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

.venv/.runs-%: pyproject.toml constraints.txt .venv/pyvenv.cfg
	@echo "Installing into .venv, which takes a few minutes the first time" >&2
	$(INSTALL) '.$(EXTRAS_$*)'
	@touch $@

.venv/.tests: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(INSTALL) '.[cuda,paper,test]'
	@touch $@ .venv/.runs-default .venv/.runs-paper
