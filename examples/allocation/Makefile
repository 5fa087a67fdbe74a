NAME = allocation
include ../common/example.mk
