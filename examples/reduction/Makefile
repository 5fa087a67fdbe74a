NAME = reduction
include ../common/example.mk
