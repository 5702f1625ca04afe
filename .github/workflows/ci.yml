name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # As root on Debian, the tests install the programs that they need.
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: node:20-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
      - name: Trust the checkout, which another user owns
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - name: Install micromamba, with which the tests fetch nushell and a newer Node
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  # Most other tests read Linux's /proc.
  platform:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
        node: [20, lts/*]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          check-latest: true
      - run: npm run test:platform

  # The cases that Wine cannot show run only here.
  windows:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, windows-11-arm]
        node: [20, lts/*]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          check-latest: true
      - run: npm run test:platform
      - run: npm run test:windows -- test/windows
        if: ${{ !cancelled() }}
        # PowerShell would take the two dashes for itself.
        shell: cmd

  wine:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: node:20-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
      - run: npm run test:windows
