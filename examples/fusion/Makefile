NAME = fusion
include ../common/example.mk
