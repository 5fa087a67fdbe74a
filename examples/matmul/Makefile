NAME = matmul
LIBS = -lcublas
include ../common/example.mk
