NAME = race
include ../common/example.mk
