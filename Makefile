# Whole-workspace builds share one build of Arrow. Products are built in release mode. Tests and linters use the dev
# profile, which checks for overflow and rebuilds quickly.
CARGO_FLAGS := --workspace --locked
export CARGO_TARGET_DIR ?= $(CURDIR)/target
RELEASE := $(CARGO_TARGET_DIR)/release
BIN := $(CURDIR)/.venv/bin
CPP_SOURCES = $(wildcard tests/cpp/*.cpp tests/cpp/*.c examples/cpp/*.cpp)
CPP_HEADERS = $(wildcard include/mvr_data/*.hpp include/mvr_data/detail/*.hpp tests/cpp/*.hpp)
# Ray and the clouds' clients may look for metadata services, so they get a network that has only loopback.
LOOPBACK_ONLY = unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$0" "$$@"'
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))

.NOTPARALLEL:
.PHONY: demo demo-vectors command faulty-command wheel cpp test test-install test-large test-models test-ray
.PHONY: test-browser test-indexes test-pylate test-manual test-remote test-rust test-cpp test-python lint reference header python-commands bench bench-scale bench-ray bench-remote bench-gpu fuzz

demo: command
	rm -rf demo-output
	PATH="$(RELEASE):$$PATH" sh examples/demo/run.sh demo-output

command:
	cargo build $(CARGO_FLAGS) --release --bin mvrdata

# The command on a disk that fails on request, for the fault tests.
faulty-command:
	cargo build $(CARGO_FLAGS) --example faulty_mvrdata

$(BIN)/python:
	python3 -m venv .venv
	"$(BIN)/python" -m pip install --quiet --upgrade pip

# Installs one of pyproject.toml's dependency groups.
.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --group $*
	touch $@

wheel: .venv/build.installed
	rm -rf dist
	"$(BIN)/maturin" build --release --locked --out dist
	"$(BIN)/python" -m pip install --quiet --force-reinstall --no-deps dist/*.whl

cpp: .venv/build.installed
	PATH="$(BIN):$$PATH" cmake -S . -B build -G Ninja -DBUILD_TESTING=ON -DMVR_DATA_SANITIZE=ON \
	  -DMVR_DATA_BUILD_PYTHON=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	"$(BIN)/cmake" --build build

test: test-rust test-cpp test-python

test-rust:
	MVR_DATA_CACHE="$(CARGO_TARGET_DIR)/test-cache" cargo test $(CARGO_FLAGS)

test-cpp: cpp
	PATH="$(BIN):$$PATH" ctest --test-dir build --output-on-failure

test-python: .venv/test.installed cpp wheel faulty-command
	"$(BIN)/pytest"

test-install: .venv/test.installed
	"$(BIN)/pytest" tests/install

test-large: .venv/test.installed wheel
	"$(BIN)/pytest" tests/large

test-models: .venv/models.installed wheel
	"$(BIN)/pytest" tests/models
	"$(BIN)/python" benchmarks/embedding.py

# PyLate pins Sentence Transformers, and fast-plaid pins PyTorch, so each group gets an environment of its own.
build/%.installed: pyproject.toml | $(BIN)/python
	python3 -m venv build/$*
	"$(BIN)/python" -m pip --python build/$* install --quiet --group $*
	touch $@

test-indexes test-pylate test-manual: test-%: build/%.installed wheel
	"$(BIN)/python" -m pip --python build/$* install --quiet --force-reinstall --no-deps dist/*.whl
	build/$*/bin/pytest tests/$*

test-ray: .venv/ray.installed wheel
	$(LOOPBACK_ONLY) "$(BIN)/pytest" tests/ray

test-remote: .venv/test.installed wheel
	$(LOOPBACK_ONLY) "$(BIN)/pytest" tests/remote

test-browser: .venv/browser.installed wheel
	"$(BIN)/pytest" tests/browser

lint: .venv/lint.installed cpp
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir "$(CARGO_TARGET_DIR)" --locked -- -D warnings
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/clang-format" --dry-run --Werror $(CPP_SOURCES) $(CPP_HEADERS)
	echo $(CPP_SOURCES) | xargs -n 1 -P 2 "$(BIN)/clang-tidy" --quiet -p build

reference:
	mkdir -p build
	doxygen docs/Doxyfile
	RUSTDOCFLAGS="-D warnings" cargo doc $(CARGO_FLAGS) --no-deps --lib

header:
	MVR_DATA_WRITE_HEADER=1 cargo test $(CARGO_FLAGS) --test header

python-commands: .venv/lint.installed wheel
	"$(BIN)/python" bindings/python/generate.py

# Its only wheel asks for a newer glibc than it needs.
build/tachiom: | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --no-deps --only-binary=:all: --platform manylinux_2_39_x86_64 --target $@ tachiom

REAL_PEERS = build/indexes.installed $(if $(filter recall,$(JOBS)),build/tachiom)
bench: .venv/bench.installed $(if $(MVR_DATA_BENCH_PACKAGES),$(REAL_PEERS)) wheel
	"$(BIN)/python" benchmarks/run.py $(JOBS)

bench-scale:
	$(MAKE) bench JOBS=scale

bench-ray: .venv/bench.installed .venv/ray.installed wheel
	$(LOOPBACK_ONLY) "$(BIN)/python" benchmarks/run.py distributed

bench-remote: .venv/bench.installed wheel
	$(LOOPBACK_ONLY) "$(BIN)/python" benchmarks/run.py $(or $(JOBS),remote updates)

bench-gpu: .venv/gpu.installed
	$(MAKE) bench JOBS=gpu

fuzz: .venv/build.installed
	sh fuzz/run.sh $(FUZZ_SECONDS) $(FUZZ_TARGETS)

demo-vectors: .venv/models.installed wheel
	rm -rf demo-output examples/demo/vectors
	"$(BIN)/mvrdata" import beir examples/demo demo-output/raw
	"$(BIN)/mvrdata" embed demo-output/raw demo-output/colbert --model colbert-ir/colbertv2.0 --dtype float16
	"$(BIN)/mvrdata" export demo-output/colbert examples/demo/vectors --to npy
	cd examples/demo/vectors && rm qrels.test.txt base_token_ids.npy query_token_ids.npy

include platforms.mk
