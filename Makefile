PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO_INSTALLED := .venv/demo-installed
COMPILE := $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
export TRIMTAB_KUBERNETES_VERSION ?= $(KUBERNETES)

.PHONY: demo test test-fast chaos lint bench bench-loop generate lock image-check e2e e2e-node dist

demo: $(DEMO_INSTALLED)
	$(BIN)/trimtab demo $(ARGS)

# KUBERNETES=1.29.4 runs them on that version's control plane.
test: $(INSTALLED)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

test-fast: $(INSTALLED)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --fast -n 2 $(ARGS)

# Fresh seeds of the whole controller's simulation. ARGS="--hours 1000" runs more.
chaos: $(INSTALLED)
	$(BIN)/python -m tests.simulation $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.fleet $(ARGS)

bench-loop: $(INSTALLED)
	$(BIN)/python -m benchmarks.loop $(ARGS)

generate: $(INSTALLED)
	$(BIN)/python -m trimtab.api.crd crds
	$(BIN)/python -m scripts.render_deploy
	$(BIN)/python -m scripts.render_reference
	$(BIN)/python -m trimtab.tools.validate.json_schemas schemas

# The image gets the versions that the tests run.
lock: $(INSTALLED)
	$(COMPILE) --all-extras -o requirements-dev.lock
	$(COMPILE) --extra clients --constraints requirements-dev.lock -o requirements-image.lock

# Needs buildah. BASE_IMAGE names another base.
image-check: $(INSTALLED)
	$(BIN)/pytest tests/deploy/check_image.py $(ARGS)

# The image and the chart on a real node: an emulated one, unless E2E_KUBECONFIG and E2E_LOAD_IMAGE name a cluster.
e2e: $(INSTALLED)
	$(BIN)/pytest --verbose --durations=0 tests/e2e/check_cluster.py $(ARGS)

# Keeps an emulated node up, for several runs of `make e2e`.
e2e-node: $(INSTALLED)
	$(BIN)/python -m tests.e2e.node

# A release's chart, manifest and wheel. Needs TAG, such as v1.2.3, and IMAGE, such as registry.example.com/trimtab.
dist: $(INSTALLED)
	$(BIN)/python -m scripts.package_release "$$TAG" "$$IMAGE" dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

$(INSTALLED): pyproject.toml requirements-dev.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.lock --editable .
	touch $@ $(DEMO_INSTALLED)

$(DEMO_INSTALLED): pyproject.toml requirements-dev.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.lock --editable '.[demo]'
	touch $@
