# The everyday commands. CMake does the building, and scripts/setup installs what is missing.
#
#   make                    build/waveport and the virtual GPU, build/lib/libamdhip64.so
#   make test               every test; TESTS=REGEX picks some
#   make test SANITIZE=1    the same under ASan and UBSan, in build-sanitize/
#   make demo               port a CUDA program, build it for AMD and check its answers
#   make bench              every benchmark in bench/
#   make lint               formatters and linters; FILES=... picks some
#   make install            into PREFIX, which is /usr/local by default
#   make sdk                a HIP compiler and ROCm's headers, where no ROCm is installed

PREFIX ?= /usr/local
SANITIZE ?= 0
JOBS ?= $(shell nproc)
BUILD := $(if $(filter 1,$(SANITIZE)),build-sanitize,build)
WAVEPORT := $(CURDIR)/$(BUILD)/waveport
MAKEFLAGS += --no-print-directory

.PHONY: all configure test demo bench lint sdk install clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

configure:
	@scripts/setup build
	cmake -S . -B $(BUILD) --log-level=WARNING -DWAVEPORT_SANITIZE=$(SANITIZE) $(CMAKE_FLAGS)

test: all sdk
	@scripts/setup cutlass
	cmake --build $(BUILD) --parallel $(JOBS) --target unit-tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error \
	  $(if $(TESTS),-R '$(TESTS)')

demo: all sdk
	$(BUILD)/waveport verify examples/demo

bench: all sdk
	@scripts/setup cutlass
	@set -e; for script in bench/[!_]*.py; do \
	  echo "== $$script"; WAVEPORT="$(WAVEPORT)" python3 "$$script"; \
	done

lint: configure sdk
	@scripts/setup lint
	BUILD=$(BUILD) scripts/lint $(FILES)

# After configure, so that `make -j` never runs two package installs at once.
sdk: configure
	@scripts/setup sdk

install: all
	install -D $(BUILD)/waveport "$(DESTDIR)$(PREFIX)/bin/waveport"
	install -d "$(DESTDIR)$(PREFIX)/lib/waveport"
	cp -a $(BUILD)/lib/. "$(DESTDIR)$(PREFIX)/lib/waveport"

clean:
	rm -rf build build-sanitize
