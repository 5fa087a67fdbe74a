# The AMD build of a ported Makefile, which includes this file when run as `make HIP=1`.
#
#   HIP_ARCH    the GPUs to build for, as gfx942,gfx1100; by default this machine's, or gfx942
#   ROCM_PATH   where ROCm is, if it is neither around hipcc nor in /opt/rocm
#
# Recipes have $(HIP_LAUNCHER) in front of each compiler. It is empty in the CUDA build.

ifndef HIP_LAUNCHER
HIP_SUPPORT := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
HIP_LAUNCHER = bash '$(HIP_SUPPORT)/hip-launcher'$(if $(HIP_ARCH), '--arch=$(HIP_ARCH)')$(if \
  $(ROCM_PATH), '--rocm=$(ROCM_PATH)')

# A file that exists, for a $(wildcard ...) that looks for nvcc.
HIP_NVCC := $(HIP_SUPPORT)/hip-launcher

# Make's built-in rules compile and link with these.
$(foreach rule,COMPILE.c COMPILE.cc LINK.c LINK.cc LINK.o, \
  $(eval $(rule) = $$(HIP_LAUNCHER) $(value $(rule))))

# Should a command still reach the real nvcc, it fails instead of building for the wrong GPU.
export NVCC_PREPEND_FLAGS := --HIP-build-needs-HIP_LAUNCHER-before-nvcc
endif

# Makefiles find their own folder from the end of this list.
MAKEFILE_LIST := $(filter-out %waveport/hip.mk,$(MAKEFILE_LIST))
