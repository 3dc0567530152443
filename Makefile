PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
# The runs on other versions leave out the slowest tests: those in a browser, and those on the public test data.
NO_BROWSERS := -rfE $(foreach name,browser firefox navigation,--ignore tests/report/test_report_$(name).py)

.PHONY: demo test test-lowest test-newest lint wheel

demo: $(VENV)/.installed
	$(BIN)/l2g score examples/lead_variants.tsv -o demo --force

test: $(VENV)/.developing
	$(BIN)/python -m pytest -n 2 --dist loadfile $(TESTS)

# Old libraries warn of one another, so warnings are not errors here.
test-lowest: build/lowest.txt
	L2G_TEST_DATA=none $(MAKE) test VENV=build/lowest CONSTRAINTS=$< TESTS="-o filterwarnings= $(NO_BROWSERS) $(TESTS)"

# Name the interpreter: make test-newest PYTHON=python3.15
test-newest:
	L2G_TEST_DATA=none $(MAKE) test VENV=build/newest TESTS="$(NO_BROWSERS) $(TESTS)"

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: $(VENV)/.developing
	$(BIN)/python -m build --wheel
	$(BIN)/python .ci/check_wheel.py

build/lowest.txt: .ci/lowest.py pyproject.toml constraints.txt
	mkdir -p build
	$(PYTHON) .ci/lowest.py > $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS) --editable .
	touch $@

$(VENV)/.developing: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS) --editable '.[dev]'
	touch $@ $(VENV)/.installed

.DELETE_ON_ERROR:
