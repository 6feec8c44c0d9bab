PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
# The neural models get an environment of their own, so that `make test` never needs torch.
ALL := .venv-all/$(SCRIPTS)
TORCH ?= torch==2.13.0

.PHONY: demo test test-all test-wheel lint reference

demo: .venv/has-peerrank
	$(BIN)/peergrader -i examples/class150.pgf -m BT -o demo-output/class150
	$(BIN)/peerrank grade examples/llmfao.csv --out demo-output/llmfao
	@echo "Open demo-output/llmfao/report.html in a browser."

test: lint
	$(BIN)/python -m pytest -q -n auto

lint: .venv/has-test-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/has-peerrank
	$(BIN)/python docs/build_reference.py

# Everything: also the installed wheel, the pages in a browser, the OCR engines, and the real neural models.
test-all: test test-wheel .venv-all/has-everything
	$(ALL)/python -m pytest -q -m "browser or semantic or ocr"

test-wheel: .venv/has-test-tools
	$(BIN)/python tests/check_install.py

.venv/pyvenv.cfg .venv-all/pyvenv.cfg:
	$(PYTHON) -m venv $(@D)

.venv/has-peerrank: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e .
	@echo done > $@

.venv/has-test-tools: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e ".[test]"
	@echo done > $@

.venv-all/has-everything: pyproject.toml .venv-all/pyvenv.cfg
	$(ALL)/python -m pip install -q "$(TORCH)" -e ".[test,browser,semantic,ocr]"
	$(ALL)/python tests/chromium.py
	@echo done > $@
