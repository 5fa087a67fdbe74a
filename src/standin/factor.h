// The factorisations that hipBLAS and hipSOLVER share. Pivots are integers of either width, and
// with null data there is no pivoting.
#pragma once

#include "standin/routine.h"

#define PIVOTS(flags) OPERAND(ARRAY, INDEX | (flags), LEAST)
#define INFO OPERAND(ARRAY, WRITTEN | INTEGER, ONE)

#pragma GCC visibility push(hidden)

// Those that return an int return LAPACK's `info`.
int factor_lu(const Matrix *a, const Matrix *pivots);
void factor_solve_lu(char operation, const Matrix *lu, const Matrix *pivots, const Matrix *b);
int factor_least_squares(char operation, const Matrix *a, const Matrix *b);

// The routines whose operands are A, the pivots or tau, then B if there is one, and `info`.
void factor_getrf(const Call *call);
void factor_getrs(const Call *call);
void factor_geqrf(const Call *call);

#pragma GCC visibility pop
