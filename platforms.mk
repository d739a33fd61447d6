# Builds and checks for other platforms, on x86-64 Linux. The Makefile includes this file.
# Each target installs its own Rust from conda-forge into build/, so it needs micromamba but not rustup.
ARM := aarch64-unknown-linux-gnu
MACOS := aarch64-apple-darwin
# Wheels and Arm tests use the oldest Rust that we support, so that it is known to work.
OLDEST_RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
# conda-forge has no macOS library for that one.
MACOS_RUST := 1.94
# These builds share nothing with the usual ones, and take gigabytes, so they get a folder that is easy to remove.
OTHER_TARGET := $(CARGO_TARGET_DIR)/platforms
WITH_OLDEST_RUST := PATH="$(CURDIR)/build/rust-oldest/bin:$(BIN):$$PATH" CARGO_TARGET_DIR="$(OTHER_TARGET)"
QEMU := qemu-aarch64 -L /usr/aarch64-linux-gnu
FOR_ARM := $(WITH_OLDEST_RUST) CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
  CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="$(QEMU)"
ARM_FLAGS := $(CARGO_FLAGS) --exclude mvr-data-python --target $(ARM)
# These change a file at every byte, or map 100,001 files, which is too slow to emulate.
# `make test-arm ARM_SKIPPED=` runs them too.
ARM_SKIPPED ?= --skip damage:: --skip altered_at_any_byte --skip many_shards::

# $(call require,PROGRAM,HOW TO GET IT)
require = @command -v $(1) >/dev/null || { echo "This needs $(1): $(2)" >&2; exit 1; }
# $(call install_rust,VERSION,TARGET)
define install_rust
$(call require,micromamba,see https://mamba.readthedocs.io)
micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge rust=$(1) rust-std-$(2)=$(1)
endef

.PHONY: wheels test-arm arm-tools check-macos test-oldest

build/rust-oldest:
	$(call install_rust,$(OLDEST_RUST),$(ARM))

build/rust-macos:
	$(call install_rust,$(MACOS_RUST),$(MACOS))

# Zig links against the old glibc that manylinux2014 asks for.
wheels: build/rust-oldest .venv/cross.installed .venv/test.installed
	rm -rf dist
	for target in x86_64-unknown-linux-gnu $(ARM); do \
	  $(WITH_OLDEST_RUST) maturin build --release --locked --zig --compatibility manylinux2014 --target $$target --out dist \
	    || exit; \
	done
	"$(BIN)/pytest" tests/platforms/test_wheels.py

arm-tools:
	$(call require,qemu-aarch64,apt-get install qemu-user)
	$(call require,aarch64-linux-gnu-gcc,apt-get install gcc-aarch64-linux-gnu libc6-dev-arm64-cross)

test-arm: arm-tools build/rust-oldest .venv/test.installed command
	$(FOR_ARM) cargo test $(ARM_FLAGS) --no-fail-fast -- $(ARM_SKIPPED)
	$(FOR_ARM) cargo build $(ARM_FLAGS) --bin mvrdata
	X86_MVRDATA="$(RELEASE)/mvrdata" ARM_MVRDATA="$(QEMU) $(OTHER_TARGET)/$(ARM)/debug/mvrdata" \
	  "$(BIN)/pytest" tests/platforms/test_arm.py

# Linking for macOS needs Apple's libraries, so the code is only checked.
check-macos: build/rust-macos .venv/cross.installed
	PATH="$(CURDIR)/build/rust-macos/bin:$(BIN):$$PATH" CARGO_TARGET_DIR="$(OTHER_TARGET)" \
	  cargo-zigbuild clippy $(CARGO_FLAGS) --all-targets --target $(MACOS) -- -D warnings

build/python-oldest:
	$(call require,micromamba,see https://mamba.readthedocs.io)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge python=3.10 pip

# The tests that need no library which asks for a later NumPy or PyArrow.
OLDEST_TESTS := append_vectors convert_merge display embed errors export import_vectors index_runs parts reading \
  search tokens updates view writing

# These versions are the minimums in pyproject.toml.
test-oldest: build/python-oldest wheel
	$</bin/python -m pip install --quiet pytest ml-dtypes numpy==1.24.0 pyarrow==16.0.0
	$</bin/python -m pip install --quiet --force-reinstall --no-deps dist/*.whl
	$</bin/python -m pytest tests/test_python_bindings.py $(OLDEST_TESTS:%=tests/python/test_%.py)
