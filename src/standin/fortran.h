// Calls OpenBLAS's Fortran routines. They take everything by address, so one call serves all types.
#pragma once

#include "standin/matrix.h"

enum { FORTRAN_ARGUMENT_LIMIT = 32 };

typedef void Fortran(void *first, ...);

// A routine in float, double, and their complex types.
typedef Fortran *const FortranFamily[4];

#define FORTRAN_FAMILY(name, real, imaginary)                                                      \
  Fortran s##real##_, d##real##_, c##imaginary##_, z##imaginary##_;                                \
  static FortranFamily name = {s##real##_, d##real##_, c##imaginary##_, z##imaginary##_}

#pragma GCC visibility push(hidden)

// As arguments, each stands for a workspace and its length, which the routine is first asked for.
// Only a complex routine gets the real one.
extern char fortran_work[], fortran_real_work[], fortran_integer_work[];

bool fortran_has_type(NumberType type);

// `arguments` ends with NULL.
void fortran_call(FortranFamily family, NumberType type, void *const *arguments);

// An operand's address, which is not NULL even if it is empty.
void *fortran_address(const Matrix *m);

#pragma GCC visibility pop

#define FORTRAN(family, type, ...) fortran_call(family, type, (void *[]){__VA_ARGS__, NULL})
#define INT(value) (&(int){value})
#define LETTER(value) (&(char){value})
// The two arguments of a matrix.
#define COLUMNS_OF(m) fortran_address(m), INT((m)->leading ? (m)->leading : 1)
