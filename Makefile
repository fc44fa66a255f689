PYTHON ?= python3
VENV ?= .venv
# `make test EXTRAS=test` leaves out PyTorch and TensorFlow, and skips the tests that need them.
EXTRAS ?= test,train
BIN := $(VENV)/bin

.PHONY: demo test lint wheel-check

demo: $(VENV)/installed-base
	$(BIN)/dashwatch demo

test: $(VENV)/installed-$(EXTRAS)
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check:
	PYTHON=$(PYTHON) bash .ci/check-wheel

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable "$(if $(filter base,$*),.,.[$*])"
	touch $@
