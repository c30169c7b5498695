PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[local,studio,parquet,dev]"
	$(BIN)/python -m compileall -q pytest_vlm
	touch $@

demo: install
	$(BIN)/pytest --vlm-backend=smolvlm2 --vlm-fast --vlm-max-tokens=32 --vlm-report tasks/ -m demo

test: install
	$(BIN)/pytest -n 2 --dist=loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench ROWS="endpoint scale" runs a part.
bench: install
	$(BIN)/python -m benchmarks $(ROWS)
