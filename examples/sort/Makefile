NAME = sort
include ../common/example.mk
