PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Without optional parts, a few tests skip and say why. .ci/run installs them all.
EXTRAS ?= test

.PHONY: demo test lint install

demo: install
	$(BIN)/edge-capture --config /dev/null --camera sim --once --survey demo --data edge-data --save edge-data/demo

test: install
	$(BIN)/python -m compileall -q edge calibration
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_FLAGS)

lint: install
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[lint]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$(EXTRAS)]'
	touch $@
