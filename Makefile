PYTHON ?= python3
VENV ?= .venv
# PYENV_VERSION makes pyenv's shim resolve, and has no effect without pyenv.
PYTHON312 ?= PYENV_VERSION=3.12 python3.12
COLAB := build/colab
BIN := $(VENV)/bin
# Each assignment has its own checks.py and misconceptions, so mypy takes one folder at a time.
# The package of `framework` spans two directories and imports three other references.
FRAMEWORK := assignments/09-framework/ solutions/09-framework/
FRAMEWORK_PATH := assignments/09-framework:solutions/09-framework:solutions/02-conv:solutions/05-lstm:solutions/07-cnn
SOURCE := grader benchmarks quizzes $(filter-out $(FRAMEWORK),$(wildcard assignments/*/ solutions/*/))

.PHONY: demo test lint benchmark gpu colab firefox

# The example class is trusted, so it is graded unconfined if `check` reports no sandbox.
demo: $(VENV)/.installed
	$(BIN)/grader check examples/conv.py; test $$? -eq 1
	$(BIN)/python examples/make_class.py build/demo/class
	GRADER_SECRET=demo $(BIN)/grader grade conv build/demo/class --out build/demo/marks \
		$$($(BIN)/grader check examples/conv.py --json | grep -q '"confinement": "none"' && echo --unconfined)

test: lint
	$(MAKE) colab || echo 'make colab failed, so the tests on Python 3.12 will be skipped.'
	$(BIN)/grader verify
	$(BIN)/pytest

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for folder in $(SOURCE); do $(BIN)/mypy $$folder || exit 1; done
	MYPYPATH=$(FRAMEWORK_PATH) $(BIN)/mypy --explicit-package-bases $(FRAMEWORK)
	$(BIN)/lint-imports

benchmark: $(VENV)/.developing
	for name in check diagnosis location marking similarity speed quiz drills commands; do $(BIN)/python benchmarks/$$name.py || exit 1; done

# With the Python and PyTorch that are already there, since a GPU machine has its own.
gpu:
	PYTHONPATH="$(CURDIR):$$PYTHONPATH" $(PYTHON) benchmarks/gpu.py

# The hub's browser tests in Firefox ESR. Playwright 1.66 sends a command that ESR 153 lacks.
firefox: $(VENV)/.developing
	$(BIN)/pip install --quiet --upgrade --target build/playwright 'playwright==1.63.*'
	GRADER_TEST_BROWSER=firefox PYTHONPATH=build/playwright $(BIN)/pytest tests/quiz/web/test_browser.py

# Python 3.12, and the wheels that tests/authoring/test_colab.py installs offline.
colab: $(COLAB)/.downloaded

$(COLAB)/.downloaded: tests/authoring/colab.txt $(VENV)/.installed
	$(PYTHON312) -m venv --clear $(COLAB)
	$(BIN)/python -c 'from grader.authoring.engine_package import read_requirements; print(*read_requirements("handout"), sep="\n")' > $(COLAB)/handout.txt
	$(COLAB)/bin/pip download --quiet --dest $(COLAB)/wheels -r $< -r $(COLAB)/handout.txt
	touch $@

$(VENV)/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.developing: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
