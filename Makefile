PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
PANEL := course/statelab/lab/labextensions/statelab
LATEST = $(shell sed -n 's/^\(lang[a-z-]*\)==.*/\1/p' constraints.txt)

.PHONY: setup lab test test-hub test-oldest test-latest lint panel notebooks verify bench demo

setup: $(READY)

$(READY): pyproject.toml autograder/pyproject.toml constraints.txt $(PANEL)/package.json
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"statelab needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e . -e './autograder[dev]'
	touch $@

lab: $(READY)
	$(BIN)/statelab start my-course

# The agent libraries that only the tests need. A learner doesn't wait for them.
.venv/agents-ready: $(READY)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e './autograder[agents]'
	touch $@

test: .venv/agents-ready
	$(BIN)/pytest -n auto

# As root. It makes accounts named hubtest-…, and removes them.
test-hub: $(READY)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e './autograder[hub]'
	test -x $(BIN)/configurable-http-proxy || \
		npm install --silent --global --prefix .venv configurable-http-proxy@5.3.0
	CI=true $(BIN)/pytest -n 2 --dist loadfile -x tests/hub/real_*.py

# The light install, beside the oldest LangGraph that it supports, which it must leave as it is.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/python -m pip install --quiet -r light/oldest.txt
	.venv-oldest/bin/python -m pip install --quiet ./light
	.venv-oldest/bin/python -m pip freeze | grep -x 'langgraph==1.0.0'
	CI= STATELAB_POSTGRES= .venv-oldest/bin/pytest --noconftest tests/apps

# What an upgrade would break: the lessons and the tests, on the newest LangGraph and LangChain.
test-latest:
	$(PYTHON) -m venv --clear .venv-latest
	.venv-latest/bin/python -m pip install --quiet -c constraints.txt -e . -e './autograder[dev,agents]'
	.venv-latest/bin/python -m pip install --upgrade $(LATEST)
	.venv-latest/bin/python -m statelab_grader.lessons verify; lessons=$$?; \
		.venv-latest/bin/pytest -n auto && exit $$lessons

node_modules: package-lock.json
	npm ci --silent
	touch $@

lint: $(READY) node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# The built panel is committed, so that installing statelab needs no Node.
panel: $(READY) node_modules
	npx tsc --project panel
	$(BIN)/jupyter-builder build panel --core-package-file "$$($(BIN)/python -c \
		'import jupyterlab; print(jupyterlab.__path__[0])')/staging/package.json"

notebooks: $(READY)
	$(BIN)/python -m statelab_grader.lessons build

verify: $(READY)
	$(BIN)/python -m statelab_grader.lessons verify

bench: $(READY)
	for benchmark in benchmarks/bench_*.py; do $(BIN)/python $$benchmark || exit; done

demo: $(READY)
	$(BIN)/python -m statelab_grader.demo demo-course
