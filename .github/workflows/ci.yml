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
    # The tests take their servers from Debian 12.
    container: rust:1-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: "20.19"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      # The install tests clone the checkout, which another user owns.
      - run: git config --global --add safe.directory '*'
      - run: make demo test lint

  current-clickhouse:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    services:
      clickhouse:
        image: clickhouse/clickhouse-server:latest
        env:
          CLICKHOUSE_SKIP_USER_SETUP: "1"
        ports: ["127.0.0.1:8123:8123"]
    env:
      TIGHTWIRE_CLICKHOUSE_URL: http://127.0.0.1:8123
      TIGHTWIRE_CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: "24"
      - name: Add the user that the tests log in as
        env:
          SERVER: ${{ job.services.clickhouse.id }}
        run: |
          docker cp .github/clickhouse-users.xml "$SERVER:/etc/clickhouse-server/users.d/"
          docker exec "$SERVER" clickhouse-client --query "SYSTEM RELOAD USERS"
      - run: make test-clickhouse
