NAME = hgemm
LIBS = -lcublas
ifeq ($(HOPPER),1)
OBJECTS = $(foreach width,192 256,product_$(width).o gelu_$(width).o)
endif
include ../common/example.mk

# Without NDEBUG, CUTLASS's assertions make ptxas run the wgmma instructions one at a time.
CUTLASS_DIR ?= $(HOME)/.cache/waveport/cutlass
CUTLASS = -O2 -std=c++17 $(TARGET) -DNDEBUG --expt-relaxed-constexpr -I"$(CUTLASS_DIR)/include"

product_%.o: hopper.cu hopper.cuh problem.cuh
	$(NVCC) $(CUTLASS) -DTILE_WIDTH=$* -DWITH_GELU=0 -c $< -o $@

gelu_%.o: hopper.cu hopper.cuh problem.cuh
	$(NVCC) $(CUTLASS) -DTILE_WIDTH=$* -DWITH_GELU=1 -c $< -o $@
