CARGO ?= cargo
LOUVER = $(CARGO) run --release --locked --quiet --
PYTHON_ENV = "$$(scripts/python-env.sh)"

.PHONY: render build test rust-test python-test wheel quick lint semver neon-test ptx standin oidn gpu-check cluster-test install-check sweep flamegraph fuzz bench race gallery clean

render: build
	$(LOUVER) render scenes/classic.toml -o out/classic.png

build:
	$(CARGO) build --release --locked

test: rust-test python-test

# In release mode, so that the tests drive the binary that users run.
rust-test:
	$(CARGO) test --release --locked

# They drive the wheel as it is installed, and compare it with the binary.
python-test: build wheel
	$(PYTHON_ENV)/bin/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps target/wheels/louver-*.whl
	$(PYTHON_ENV)/bin/pytest --quiet $(if $(TEST),-k "$(TEST)")

wheel:
	rm -rf target/wheels
	$(PYTHON_ENV)/bin/maturin build --release --quiet --out target/wheels

# For editing and testing again and again: only the AVX2 kernels, and little optimisation elsewhere. TEST picks tests
# by name, and IN the crate that has them.
quick:
	$(CARGO) test --profile quick --locked --features louver-kernel/only-avx2 --tests $(IN:%=--package louver-%) -- $(TEST)

lint: fuzz/Cargo.lock
	$(CARGO) fmt --check --all
	$(CARGO) clippy --release --locked -- -D warnings
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	$(CARGO) fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --release --manifest-path fuzz/Cargo.toml --examples --target-dir target --no-default-features -- -D warnings
	$(PYTHON_ENV)/bin/ruff check
	$(PYTHON_ENV)/bin/ruff format --check
	$(PYTHON_ENV)/bin/mypy

# The library's API against that of the last release.
semver:
	scripts/semver-check.sh

# The kernels for 64-bit Arm, under qemu.
neon-test:
	scripts/neon-test.sh

# Compiles the GPU's kernels, whose PTX is committed.
ptx:
	scripts/ptx.sh

# Open Image Denoise, from conda-forge. The last line is the file for LOUVER_OIDN.
OIDN = $(CURDIR)/target/oidn
oidn:
	@test -d "$(OIDN)/include/OpenImageDenoise" || micromamba create -q -y -p "$(OIDN)" -c conda-forge 'openimagedenoise=2'
	@ls "$(OIDN)"/lib/libOpenImageDenoise.so.2 2>/dev/null || ls "$(OIDN)"/lib/libOpenImageDenoise.2.dylib

# The last line is the folder for LD_LIBRARY_PATH.
standin:
	@$(MAKE) --no-print-directory -s -f tests/standin/Makefile
	@echo $(CURDIR)/target/standin

gpu-check: build
	scripts/gpu-check.sh target/release/louver

# As root. It installs Slurm and Open MPI from Debian if they are missing.
cluster-test: build
	scripts/cluster-test.sh target/release/louver

install-check: build
	scripts/install-check.sh

sweep: build
	$(LOUVER) sweep scenes/classic.toml --ladder --json out/sweep.json --plot out/sweep.svg

flamegraph: build
	$(LOUVER) profile scenes/classic.toml -o out/flamegraph.svg -o out/report.html

# FUZZ names some of the targets, and FUZZ_SECONDS is the time for each.
fuzz: fuzz/Cargo.lock
	fuzz/run.sh $(FUZZ)

# The fuzzer tries the versions of crates that users get.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@

bench:
	$(CARGO) bench --locked --package louver-benches -- $(FILTER)

# PEERS is the folder of the peers' scripts, and CLASSIC the C program's binary. RACE takes more arguments.
race:
	$(CARGO) build --release --locked --bins --examples
	target/release/examples/race --peers "$(PEERS)" --classic "$(CLASSIC)" $(RACE)

gallery: build
	$(LOUVER) render scenes/materials.toml --spp 128 -o docs/pictures/materials.jpg
	$(LOUVER) render scenes/louver.toml -o docs/pictures/louver.jpg
	$(LOUVER) render scenes/mist.toml --spp 64 --denoise -o docs/pictures/mist.jpg
	$(LOUVER) render scenes/caustics.toml --spp 256 -o docs/pictures/caustics.jpg
	$(LOUVER) render scenes/vase.obj --floor glossy --background white --turntable 4 --size 256 -o out/vase.gif \
		--contact-sheet docs/pictures/turntable.jpg
	$(LOUVER) render scenes/vase.obj --clip 0,0,1,0 --material orange --floor matte --background white --size 400 -o docs/pictures/cut.jpg
	$(LOUVER) render scenes/vase.obj --wireframe --material clay --background white --size 400 -o docs/pictures/wireframe.jpg
	for scene in classic gems stairs; do \
		$(LOUVER) render scenes/$$scene.toml --size 400x400 -o docs/pictures/$$scene.jpg || exit; \
	done

clean:
	$(CARGO) clean
