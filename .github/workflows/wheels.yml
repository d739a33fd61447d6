name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            flags: --zig --compatibility manylinux2014
          - os: ubuntu-24.04-arm
            flags: --zig --compatibility manylinux2014
          - os: macos-15
            flags: ""
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build
        run: |
          python -m pip install --upgrade pip
          python -m pip install --group cross
          maturin build --release --locked --out dist ${{ matrix.flags }}
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl pytest
          pytest -q tests/test_python_bindings.py
          sh examples/demo/run.sh demo-output
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist
