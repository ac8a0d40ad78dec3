PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
RUN_EXTRAS := $(if $(shell command -v nvidia-smi),[cuda])

.PHONY: run install test lint constraints

# Through the environment, so that a folder's name stays text whatever it holds.
run: export FOLDER := $(value PHOTOS)
run: .venv/.runs
	@$(BIN)/phonebrand demo $${FOLDER:+-- "$$FOLDER"}

install: .venv/.tests

test: install lint
	$(BIN)/phonebrand models fetch
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Records the versions in .venv as the tested ones.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude phonebrand --exclude pip > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runs: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes the first time" >&2
	$(PIP) '.$(RUN_EXTRAS)'
	@touch $@

.venv/.tests: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) '.[cuda,test]'
	@touch $@ .venv/.runs
