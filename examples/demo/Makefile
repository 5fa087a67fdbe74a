NVCC ?= nvcc
NVCCFLAGS = -O3 -arch=sm_80

demo: main.cu warp_tools.cuh
	$(NVCC) $(NVCCFLAGS) main.cu -o $@
