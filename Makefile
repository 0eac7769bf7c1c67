PYTHON ?= python3
BIN := .venv/bin
COURSE := .venv/course-ready
READY := .venv/ready
PANEL := course/statelab/lab/labextensions/statelab
PACKAGING := pyproject.toml autograder/pyproject.toml constraints.txt $(PANEL)/package.json
LATEST = $(shell sed -n 's/^\(lang[a-z-]*\)==.*/\1/p' constraints.txt)
LOG := .venv/install.log
TEST_EXTRAS := agents,hub

# $(call install,WHAT,PIP'S ARGUMENTS). A quiet pip draws its progress bars only if it has a log.
define install
@echo "Installing $(1)..."
@$(BIN)/python -m pip install --quiet --progress-bar on --log $(LOG) -c constraints.txt $(2) \
	|| { echo "The install failed. All of pip's output is in $(LOG)." >&2; exit 1; }
@rm $(LOG)
endef

.PHONY: setup lab test test-slow test-hub test-oldest test-latest test-platforms \
	lint panel notebooks verify bench demo

setup: $(READY)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"statelab needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	@echo "Making a Python environment in .venv..."
	@$(PYTHON) -m venv .venv

# The pip that comes with an older Python has no bar for the slow part, which is unpacking.
.venv/pip-ready: constraints.txt | $(BIN)/pip
	@echo "Getting the tested version of pip..."
	@$(BIN)/python -m pip install --quiet -c constraints.txt pip
	@touch $@

# A learner doesn't wait for the linters and test tools.
$(COURSE): .venv/pip-ready $(PACKAGING)
	$(call install,the course and the grader,-e . -e ./autograder)
	@touch $@

$(READY): .venv/pip-ready $(PACKAGING)
	$(call install,the course and the grader with the tools for contributors,-e . -e './autograder[dev]')
	@touch $(COURSE) $@
	@echo "Done. The command is $(BIN)/statelab."

lab: $(COURSE)
	$(BIN)/statelab start my-course

.venv/tests-ready: $(READY)
	$(call install,the agent libraries and JupyterHub for the tests,-e './autograder[$(TEST_EXTRAS)]')
	@touch $@

test: .venv/tests-ready
	$(BIN)/pytest -n auto --dist loadfile -m 'not slow'

# The tests that run JupyterLab, pip, nbgrader's commands or whole lessons.
test-slow: .venv/tests-ready
	$(BIN)/pytest -n auto --dist worksteal -m slow

# As root. It makes accounts named hubtest-…, and removes them.
test-hub: .venv/tests-ready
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
	.venv-latest/bin/python -m pip install --quiet -c constraints.txt -e . -e './autograder[dev,$(TEST_EXTRAS)]'
	.venv-latest/bin/python -m pip install --upgrade $(LATEST)
	.venv-latest/bin/python -m statelab_grader.lessons verify; lessons=$$?; \
		.venv-latest/bin/pytest -n auto && exit $$lessons

# It asks the package index whether each system has a wheel of every pin.
test-platforms: $(READY)
	$(call install,uv,uv)
	$(BIN)/pytest -n auto tests/packaging/real_platforms.py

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
	@if [ "$$(id -u)" != 0 ]; then \
		echo "Left out benchmarks/hub_load.py: it makes accounts, so it needs root."; \
	elif [ ! -x $(BIN)/jupyterhub ] || \
		! PATH="$(BIN):$$PATH" command -v configurable-http-proxy >/dev/null; then \
		echo "Left out benchmarks/hub_load.py: it needs JupyterHub and its proxy, which make test-hub installs."; \
	else \
		$(BIN)/python benchmarks/hub_load.py; \
	fi

demo: $(COURSE)
	@echo "Making a course of two lessons, and inventing a class's work for it..."
	@$(BIN)/python -m statelab_grader.demo demo-course
