# A tag such as v0.1.0 builds, tests and publishes everything. A manual run only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, linux: 2_28 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, linux: 2_28 }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, linux: musllinux_1_2 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, linux: musllinux_1_2 }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.linux || 'auto' }}
          args: --release --locked --out dist
      - name: Check the wheel against the golden vectors
        env:
          CHECK: pip install dist/*.whl && python tests/install/check_wheel.py
          IS_MUSL: ${{ endsWith(matrix.target, 'musl') }}
        run: |
          if [ "$IS_MUSL" = true ]; then
            docker run --rm --volume "$PWD:/src" --workdir /src python:3.11-alpine sh -c "$CHECK"
          else
            sh -c "$CHECK"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: python-${{ matrix.target }}
          path: dist/*.whl

  # The free-threaded interpreter cannot load the wheels above, whose ABI assumes a GIL.
  free-threaded-wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, linux: 2_28 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, linux: 2_28 }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: 3.14t
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.linux || 'auto' }}
          # Linux builds in a container, which has many versions of Python.
          args: --release --locked --out dist --interpreter ${{ matrix.linux && 'python3.14t' || 'python' }}
      - name: Check the wheel against the golden vectors, and with many threads
        run: |
          python -m pip install dist/*-cp314t-*.whl pytest pytest-timeout
          python tests/install/check_wheel.py
          python -m pytest tests/platforms/test_threads.py
      - uses: actions/upload-artifact@v7
        with:
          name: python-free-threaded-${{ matrix.target }}
          path: dist/*.whl

  addon:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, platform: linux-x64-gnu }
          - { os: ubuntu-24.04, target: aarch64-unknown-linux-gnu, platform: linux-arm64-gnu }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, platform: linux-x64-musl }
          - { os: ubuntu-24.04, target: aarch64-unknown-linux-musl, platform: linux-arm64-musl }
          - { os: macos-15, target: x86_64-apple-darwin, platform: darwin-x64 }
          - { os: macos-15, target: aarch64-apple-darwin, platform: darwin-arm64 }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, platform: win32-x64-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup target add ${{ matrix.target }}
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild ziglang
      - run: scripts/release/build-addon.sh ${{ matrix.target }} ${{ matrix.platform }}
      - uses: actions/upload-artifact@v7
        with:
          name: addon-${{ matrix.platform }}
          path: dist/addons

  package:
    needs: addon
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: "24"
      - run: make dist
      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: test -f "dist/tightwire-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/download-artifact@v8
        with:
          pattern: addon-*
          merge-multiple: true
          path: dist/addons
      - run: node scripts/release/split-npm.mjs dist/tightwire-*.tgz dist/addons dist/npm
      - run: cargo package --locked -p tightwire -p tightwire-cli
      - run: mkdir site && cp dist/inspector.html site/index.html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/upload-artifact@v7
        with:
          name: python-sdist
          path: dist/*.tar.gz
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: dist/npm

  # Each registry trusts this workflow's identity, so there are no stored tokens.
  pypi:
    if: github.ref_type == 'tag'
    needs: [ci, wheel, free-threaded-wheel, package]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: python-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

  npm:
    if: github.ref_type == 'tag'
    needs: [ci, wheel, free-threaded-wheel, package]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: "24"
      - uses: actions/download-artifact@v8
        with:
          name: npm
      - name: Publish the addons, then the package that needs them
        run: |
          for folder in ./tightwire-*/ ./tightwire/; do
            # A job that stopped half way can be run again.
            published=$(npm view "$(basename "$folder")@${GITHUB_REF_NAME#v}" version) || published=
            [ -n "$published" ] || npm publish "$folder"
          done

  crates:
    if: github.ref_type == 'tag'
    needs: [ci, wheel, free-threaded-wheel, package]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: rust-lang/crates-io-auth-action@v1
        id: auth
      - run: cargo publish --locked -p tightwire -p tightwire-cli
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}

  pages:
    if: github.ref_type == 'tag'
    needs: [ci, wheel, free-threaded-wheel, package]
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      id-token: write
      pages: write
    steps:
      - uses: actions/deploy-pages@v5
