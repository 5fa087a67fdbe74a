# Builds the example whose Makefile sets NAME. The default runs on sm_80 and later, and ports to AMD.
#
#   make HOPPER=1     adds the paths that need an H100, and builds for it alone
NVCC ?= nvcc

ifeq ($(HOPPER),1)
TARGET = -gencode arch=compute_90a,code=sm_90a -DHOPPER
else
TARGET = -arch=sm_80
endif

$(NAME): main.cu $(wildcard *.cuh ../common/*.cuh) $(OBJECTS)
	$(NVCC) -O2 -std=c++17 -lineinfo $(TARGET) $(NVCCFLAGS) main.cu $(OBJECTS) -o $@ $(LDFLAGS) $(LIBS)

.PHONY: clean
clean:
	rm -f $(NAME) *.o
