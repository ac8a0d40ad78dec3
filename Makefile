PYTHON ?= python3
COMMA := ,
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PRESET ?= default
EXTRAS_default := $(if $(shell command -v nvidia-smi),[cuda])
EXTRAS_paper := $(if $(shell command -v nvidia-smi),[cuda$(COMMA)paper],[paper])

ifeq ($(filter default paper,$(PRESET)),)
$(error PRESET is default or paper)
else ifeq ($(PRESET):$(value DATA),paper:)
$(error The paper preset must be trained: give DATA, a folder for each brand or a table)
endif

.PHONY: run install test lint bench constraints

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
test: install lint
	.ci/programs $(BIN)
	$(BIN)/phonebrand models fetch
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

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
	$(BIN)/python -m pip list --format freeze --exclude phonebrand --exclude pip > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runs-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes the first time" >&2
	$(PIP) '.$(EXTRAS_$*)'
	@touch $@

.venv/.tests: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) '.[cuda,paper,test]'
	@touch $@ .venv/.runs-default .venv/.runs-paper
