# Every target sets up what it needs, in .venv, .tools and node_modules.

PYTHON := .venv/bin/python
PURE_RUST := -p tightwire --no-default-features --features std
# Tests that read outside data are ignored unless it is at hand.
CONFORMANCE := $(if $(TIGHTWIRE_CONFORMANCE_DIR),--include-ignored)

.PHONY: demo test test-rust test-node test-python lint bench fuzz dist setup python node cli

demo: python
	@PYTHONPATH=tests $(PYTHON) benchmarks/demo.py

test: test-rust test-node test-python

test-rust:
	cargo build -p tightwire-no-std-probe --features probe
	cargo test --features lag,tiering -- $(CONFORMANCE)
	cargo test $(PURE_RUST) --test 'clickhouse*' -- $(CONFORMANCE)
	cargo test $(PURE_RUST),tuned,force-portable --test 'clickhouse*' -- $(CONFORMANCE)

test-node: node
	npm test

# Also starts the real servers, and runs the JavaScript tests that need one.
test-python: setup python node cli
	$(PYTHON) -m pytest

lint: setup node
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo clippy $(PURE_RUST) -- -D warnings
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	npm run lint

bench: setup python node cli
	PYTHONPATH=tests $(PYTHON) benchmarks/run.py $(ONLY)

fuzz:
	scripts/fuzz.sh

dist: setup node
	rm -f dist/*.whl dist/*.tar.gz dist/*.tgz
	$(PYTHON) -m maturin build --release --out dist
	$(PYTHON) -m maturin sdist --out dist
	npm run dist

setup: .venv/test-tools node_modules/.package-lock.json
	@for script in scripts/setup/*.sh; do $$script || exit; done

python: .venv/build-tools
	@scripts/need.sh cargo cargo
	@scripts/need.sh cc build-essential
	$(PYTHON) -m maturin develop --release --quiet

node: setup
	npm run build

cli:
	cargo build --release -p tightwire-cli

.venv/build-tools: scripts/setup/requirements.txt
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet $$(grep ^maturin $<)
	@touch $@

.venv/test-tools: scripts/setup/requirements.txt .venv/build-tools
	$(PYTHON) -m pip install --quiet --no-compile -r $<
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
