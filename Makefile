# The everyday commands. CMake does the building, and scripts/setup installs what is missing.
#
#   make                    build/waveport and the virtual GPU, build/lib/libamdhip64.so
#   make test               every test; TESTS=REGEX picks some
#   make test SANITIZE=1    the same under ASan and UBSan, in build-sanitize/
#   make demo               port a CUDA program, build it for AMD and check its answers
#   make bench              every benchmark in bench/
#   make lint               formatters and linters; FILES=... picks some
#   make fuzz               libFuzzer on each reader, for FUZZ_SECONDS; FUZZ=lexer picks some
#   make install            into PREFIX, which is /usr/local by default; make uninstall undoes it
#   make deb, make tarball  packages, in build/
#   make sdk                a HIP compiler and ROCm's headers, where no ROCm is installed

PREFIX ?= /usr/local
SANITIZE ?= 0
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
BUILD := $(if $(filter 1,$(SANITIZE)),build-sanitize,build)
WAVEPORT := $(CURDIR)/$(BUILD)/waveport
# The shell does not expand the ~ of PREFIX=~/.local for us.
INSTALLED := $(if $(filter ~%,$(firstword $(PREFIX))),$(subst ~,$(HOME),$(PREFIX)),$(PREFIX))
MAKEFLAGS += --no-print-directory

.PHONY: all configure test demo bench fuzz lint sdk install uninstall deb tarball clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

configure:
	@scripts/setup build
	cmake -S . -B $(BUILD) --log-level=WARNING -DWAVEPORT_SANITIZE=$(SANITIZE) $(CMAKE_FLAGS)

test: all sdk
	@scripts/setup test
	cmake --build $(BUILD) --parallel $(JOBS) --target unit-tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error \
	  $(if $(TESTS),-R '$(TESTS)')

demo: all sdk
	$(BUILD)/waveport verify examples/demo

bench: all sdk
	@scripts/setup test
	@set -e; for script in bench/[!_]*.py; do \
	  echo "== $$script"; WAVEPORT="$(WAVEPORT)" python3 "$$script"; \
	done

fuzz: sdk
	@scripts/setup test
	cmake -S . -B build-fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang-22 \
	  -DWAVEPORT_SANITIZE=1 -DWAVEPORT_FUZZ=1
	cmake --build build-fuzz --parallel $(JOBS) --target fuzzers
	PYTHONPATH=tests python3 tests/fuzz/campaign.py build-fuzz $(FUZZ_SECONDS) $(FUZZ)

lint: configure sdk
	@scripts/setup lint
	BUILD=$(BUILD) scripts/lint $(FILES)

# After configure, so that `make -j` never runs two package installs at once.
sdk: configure
	@scripts/setup sdk

install: all
	cmake --install $(BUILD) --prefix "$(INSTALLED)" >/dev/null
	@echo "Installed $(DESTDIR)$(INSTALLED)/bin/waveport. 'waveport doctor' says what else it needs."

uninstall:
	cd "$(DESTDIR)$(INSTALLED)" && rm -rf bin/waveport lib/waveport share/waveport share/doc/waveport \
	  share/man/man1/waveport.1 share/bash-completion/completions/waveport \
	  share/zsh/site-functions/_waveport share/fish/vendor_completions.d/waveport.fish

deb: all
	@scripts/setup package
	@scripts/package deb $(BUILD)

tarball: all
	@scripts/package tarball $(BUILD)

clean:
	rm -rf build build-sanitize build-fuzz
