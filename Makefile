PYTHON ?= python3
K ?= 7
# SOURCE is passed in the environment, so that neither make nor the shell expands its quotes or $.
override SOURCE := $(value SOURCE)
export SOURCE

BIN := .venv/bin
RUN := $(BIN)/python -m lastfm_clusters
PYTEST := $(BIN)/python -m pytest -n auto
CLI_ARGS = $(ARGS) $${SOURCE:+-- "$$SOURCE"}

.SILENT:
.PHONY: help cluster fetch refresh playlists test test-fast coverage lint format bench clean

help: ## List these targets
	awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile
	echo
	echo 'Variables: K=7 (or auto), SOURCE=listenbrainz::year, ARGS="--ignore-tag british", PYTHON=python3'

cluster: .venv/.run ## Cluster, print the report and write its files
	$(RUN) cluster -k "$(K)" $(CLI_ARGS)

fetch: .venv/.run ## Fetch SOURCE or a chart: Last.fm's with a key in .env, else ListenBrainz's
	$(RUN) fetch $(CLI_ARGS)

refresh: .venv/.run ## Fetch and cluster without output, for cron
	$(RUN) refresh -k "$(K)" $(CLI_ARGS)

playlists: .venv/.run ## Write a playlist for each cluster of SOURCE
	$(RUN) playlists $(CLI_ARGS)

test: .venv/.dev ## Run all tests, in parallel
	$(PYTEST) $(ARGS)

test-fast: .venv/.dev ## Run the unit tests that are not marked slow
	$(PYTEST) --ignore tests/integration --ignore tests/browser -m "not slow" $(ARGS)

coverage: .venv/.dev ## Run all tests and report coverage, also in htmlcov/
	$(PYTEST) --cov --cov-report term --cov-report html $(ARGS)

lint: .venv/.dev ## Check style, formatting, types and import layers
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-logo

format: .venv/.dev ## Sort imports and format the code
	$(BIN)/python -m ruff check --select I --fix .
	$(BIN)/python -m ruff format .

bench: .venv/.dev ## Count the requests for names, and compare the engine with scikit-learn
	$(BIN)/python -m benchmarks.name_requests
	echo
	$(BIN)/python -m benchmarks.compare $(ARGS)

clean: ## Delete caches and build output; keep data/, .env and .venv
	rm -rf build dist htmlcov .coverage .coverage.* .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find benchmarks lastfm_clusters tests -name __pycache__ -type d -prune -exec rm -rf {} +

# pip's output is shown only if it fails, so that cron stays quiet.
install = $(BIN)/python -m pip install -e $(1) >.venv/install.log 2>&1 || { cat .venv/install.log >&2; exit 1; }

is_supported = $(1) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
PYTHON_REQUIRED = Python 3.11 or later is required, and $(PYTHON) is older or missing. Name one: make PYTHON=python3.12

.venv/.run: pyproject.toml
	[ ! -t 2 ] || echo "Setting up .venv, which is needed only once." >&2
	if ! { [ -x $(BIN)/pip ] && $(call is_supported,$(BIN)/python); }; then \
		$(call is_supported,$(PYTHON)) || { echo "$(PYTHON_REQUIRED)" >&2; exit 1; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
	$(call install,.)
	$(BIN)/python -m compileall -q lastfm_clusters
	touch $@

.venv/.dev: .venv/.run
	[ ! -t 2 ] || echo "Installing the development tools." >&2
	$(call install,'.[dev]')
	touch $@
