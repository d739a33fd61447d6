name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# Each release of Rust brings new warnings, which the linters deny.
env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: make demo test
      - if: matrix.os == 'ubuntu-24.04'
        run: make test-browser lint

  # Many tests in tests/python inject faults by means that only Linux has.
  test-macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: make demo test-rust test-cpp wheel .venv/test.installed
      - run: .venv/bin/pytest tests/test_python_bindings.py tests/python/test_docs.py tests/python/test_search.py
