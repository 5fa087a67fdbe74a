NAME = graph
include ../common/example.mk
