NAME = hgemm
LIBS = -lcublas
ifeq ($(HOPPER),1)
OBJECTS = hopper_product.o hopper_gelu.o
endif
include ../common/example.mk

# Each of CUTLASS's kernels is slow to compile, so each gets an object of its own.
CUTLASS_DIR ?= $(HOME)/.cache/waveport/cutlass
hopper_%.o: hopper_%.cu hopper.cuh problem.cuh
	$(NVCC) -O2 -std=c++17 $(TARGET) -DNDEBUG --expt-relaxed-constexpr -I"$(CUTLASS_DIR)/include" -c $< -o $@
