NAME = allreduce
LIBS = -lnccl
include ../common/example.mk
