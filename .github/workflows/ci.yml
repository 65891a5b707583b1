name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      # The tests take their servers from Debian 12. A newer clippy would bring new lints.
      image: rust:1.95-bookworm
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: "20.19"
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      # The install tests clone the checkout, which another user owns.
      - run: git config --global --add safe.directory '*'
      - run: make demo test lint

  platforms:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95-bookworm
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: "20.19"
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: make --keep-going platforms

  # The first job tests the pinned 26.11. This one shows what a newer release changes.
  latest-clickhouse:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    services:
      clickhouse:
        image: clickhouse/clickhouse-server:latest
        env:
          CLICKHOUSE_SKIP_USER_SETUP: "1"
        ports: ["127.0.0.1:8123:8123"]
        options: >-
          --health-cmd "clickhouse-client --query 'SELECT 1'"
          --health-interval 2s --health-retries 60
    env:
      TIGHTWIRE_CLICKHOUSE_URL: http://127.0.0.1:8123
      TIGHTWIRE_CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: "24"
      - name: Add the users that the tests log in as
        env:
          SERVER: ${{ job.services.clickhouse.id }}
        run: |
          docker cp tests/support/clickhouse-users.xml "$SERVER:/etc/clickhouse-server/users.d/"
          docker exec "$SERVER" clickhouse-client --query "SYSTEM RELOAD USERS"
      - name: Use that server's clickhouse-compressor
        env:
          SERVER: ${{ job.services.clickhouse.id }}
        run: |
          sudo tee /usr/local/bin/clickhouse-compressor <<END
          #!/bin/sh
          exec docker exec --interactive $SERVER clickhouse compressor "\$@"
          END
          sudo chmod +x /usr/local/bin/clickhouse-compressor
      - run: make test-clickhouse
