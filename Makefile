PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint install
.PRECIOUS: $(VENV)/with-%

demo: install
	$(BIN)/edge-capture --config /dev/null --camera sim --once --survey demo --data edge-data --save edge-data/demo

# Without optional parts, a few tests skip and say why. .ci/run installs them all.
# Tests also wait for brokers and timers, so even two cores keep three workers busy.
test: $(VENV)/with-test
	$(BIN)/python -m compileall -q edge calibration
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(PYTEST_FLAGS)

# mypy reads PyTorch's types.
lint: $(VENV)/with-lint $(VENV)/with-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/with-%: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
