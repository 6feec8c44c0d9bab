PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
# The neural models get an environment of their own, so that `make test` never needs torch.
ALL := .venv-all/$(SCRIPTS)
# Every environment gets this release of torch, because each further one is a download of gigabytes.
TORCH := torch==2.13.0

# Between them, these tests use every library that pyproject.toml declares for users, the extras included.
SHORT_TESTS := \
	tests/adjudication/transcribing/test_transcribe.py \
	tests/assignment/test_chairs.py \
	tests/backends \
	tests/data \
	tests/hosting/test_documents.py \
	tests/hosting/test_word.py \
	tests/io/table \
	tests/io/test_cmt.py \
	tests/report \
	tests/similarity \
	tests/test_docs.py \
	tests/web/test_api.py \
	tests/web/test_gate.py

.PHONY: demo docs test test-all test-wheel test-lowest test-newest lint reference constraints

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

reference: .venv/has-test-tools
	$(BIN)/python docs/build_reference.py
	$(BIN)/python docs/build_stub.py

# A warning, such as a link that leads nowhere, fails the build.
docs: .venv/has-docs-tools
	$(BIN)/sphinx-build -q --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . site
	$(BIN)/python -c "import shutil; shutil.copy('site/README.html', 'site/index.html')"
	@echo "Open site/index.html in a browser."

# Everything: also the installed wheel, the pages in a browser, the OCR engines, and the real neural models.
test-all: test test-wheel .venv-all/has-everything
	$(ALL)/python -m pytest -q -m "browser or semantic or ocr"

test-wheel: .venv/has-test-tools
	$(BIN)/python tests/check_install.py

# These two start afresh each time. The install is not editable, so that each Numba has a cache of its own.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) tests/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/$(SCRIPTS)/python -m pip install -q -c .venv-lowest/constraints.txt "$(TORCH)" ".[test,semantic,ocr]"
	.venv-lowest/$(SCRIPTS)/python -m pytest -q -m "not browser" $(SHORT_TESTS)

test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/$(SCRIPTS)/python -m pip install -q "$(TORCH)" ".[test,semantic,ocr]"
	.venv-newest/$(SCRIPTS)/python -m pytest -q -m "not browser" $(SHORT_TESTS)

# This pins the newest versions that suit every platform and every supported Python. Run it after changing a dependency.
constraints: .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q uv
	echo $(TORCH) | $(BIN)/uv pip compile -q pyproject.toml --constraints - --output-file constraints.txt --upgrade \
		--extra test --extra docs --extra browser --extra semantic --extra ocr --extra parquet --extra statistics \
		--universal --python-version 3.11 --fork-strategy fewest --no-annotate --custom-compile-command "make constraints"

.venv/pyvenv.cfg .venv-all/pyvenv.cfg:
	$(PYTHON) -m venv $(@D)

.venv/has-peerrank: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@echo done > $@

.venv/has-test-tools: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[test]"
	@echo done > $@

.venv/has-docs-tools: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[docs]"
	@echo done > $@

.venv-all/has-everything: pyproject.toml constraints.txt .venv-all/pyvenv.cfg
	$(ALL)/python -m pip install -q -c constraints.txt -e ".[test,browser,semantic,ocr]"
	$(ALL)/python tests/chromium.py
	@echo done > $@
