NAME = jacobi
include ../common/example.mk
