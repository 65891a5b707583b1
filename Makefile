# Every target sets up what it needs, in .venv, .tools and node_modules.

PYTHON := .venv/bin/python
LINTERS := .tools/linters/bin
PURE_RUST := -p tightwire --no-default-features --features std
# Tests that read outside data are ignored unless it is at hand.
CONFORMANCE := $(if $(TIGHTWIRE_CONFORMANCE_DIR),--include-ignored)

.PHONY: demo test test-rust test-node test-python test-clickhouse lint bench fuzz dist
.PHONY: products rust python node cli judges clickhouse-judges
.PHONY: platforms platform-arm platform-types platform-runtimes platform-firefox
.PHONY: platform-python platform-free-threaded

demo: python
	@PYTHONPATH=tests $(PYTHON) benchmarks/demo.py

# Optimising core takes one core for minutes, so Rust's own tests run beside the release builds.
test: judges
	$(MAKE) --jobs=2 test-rust products
	$(MAKE) test-node test-python

products:
	$(MAKE) --jobs=1 node python cli

test-rust: rust
	cargo build -p tightwire-no-std-probe --features probe
	cargo test --features lag,tiering -- $(CONFORMANCE)
	cargo test $(PURE_RUST) --test clickhouse --test mysql -- $(CONFORMANCE)
	cargo test $(PURE_RUST),tuned,force-portable --test clickhouse --test lz4 -- $(CONFORMANCE)

test-node: node
	@scripts/setup/chromium.sh
	npm test

# Also starts the real servers, and runs the JavaScript tests that need one. A file's tests stay in
# one process, since they share its servers.
test-python: judges python node cli
	$(PYTHON) -m pytest --numprocesses 2 --dist loadfile

# TIGHTWIRE_CLICKHOUSE_URL points this at another server, and leaves out the suite for version 18.
test-clickhouse: clickhouse-judges python node cli
	$(PYTHON) -m pytest $(addprefix tests/interop/,test_clickhouse_server.py test_client*.py test_inserter.py test_javascript.py) \
		$(if $(TIGHTWIRE_CLICKHOUSE_URL),,tests/interop/test_clickhouse_18.py)

# Too slow for `make test`. docs/platforms.md says what each part covers.
platforms: platform-arm platform-types platform-runtimes platform-firefox platform-python platform-free-threaded

platform-arm: rust
	scripts/platforms/cargo-aarch64.sh test -p tightwire --features lag,tiering --lib --tests -- $(CONFORMANCE)

platform-types: rust
	scripts/platforms/check-types.sh

platform-runtimes: .venv/test-tools node
	@scripts/platforms/runtimes.sh
	$(PYTHON) -m pytest --quiet tests/platforms/test_runtimes.py

platform-firefox: node
	@scripts/platforms/firefox.sh
	node --test --test-reporter=spec tests/platforms/firefox.test.mjs

platform-python: rust .venv/build-tools
	scripts/platforms/test-wheel.sh 3.14

platform-free-threaded: rust .venv/build-tools
	scripts/platforms/test-wheel.sh 3.14t

lint: .venv/test-tools $(LINTERS) node
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo clippy $(PURE_RUST) -- -D warnings
	RUSTDOCFLAGS=-Dwarnings cargo doc --quiet --no-deps -p tightwire --features lag,tiering
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	npm run lint
	$(LINTERS)/actionlint -shellcheck $(LINTERS)/shellcheck
	$(LINTERS)/shellcheck .ci/run scripts/*.sh scripts/*/*.sh

bench: judges python node cli
	PYTHONPATH=tests $(PYTHON) benchmarks/run.py $(ONLY)

fuzz: rust
	scripts/fuzz.sh

dist: .venv/build-tools node
	rm -f dist/*.whl dist/*.tar.gz dist/*.tgz
	$(PYTHON) -m maturin build --release --out dist
	$(PYTHON) -m maturin sdist --out dist
	npm run dist

rust:
	@scripts/need-rust.sh

# maturin would install into whichever environment is active.
python: rust .venv/build-tools
	env -u CONDA_PREFIX VIRTUAL_ENV="$(CURDIR)/.venv" $(PYTHON) -m maturin develop --release --quiet

node: rust node_modules/.package-lock.json
	@scripts/setup/wasm.sh
	npm run build

cli: rust
	cargo build --release -p tightwire-cli

judges: .venv/test-tools
	@for script in scripts/setup/*.sh; do $$script || exit; done

clickhouse-judges: .venv/test-tools
	@scripts/setup/clickhouse.sh && scripts/setup/chromium.sh

$(LINTERS):
	@scripts/conda.sh linters actionlint shellcheck

.venv/build-tools: scripts/setup/requirements.txt
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/need.sh ensurepip python3-venv
	@python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is missing")'
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet $$(grep ^maturin $<)
	@touch $@

.venv/test-tools: scripts/setup/requirements.txt .venv/build-tools
	$(PYTHON) -m pip install --quiet --no-compile -r $<
	@touch $@

node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo "Node 20.19 or later is missing" >&2; exit 1; }
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
