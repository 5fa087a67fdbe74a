// What a CUTLASS GEMM computes, apart from how: D = activation(alpha A B + beta C + bias).
#pragma once

#include "cutlass/map.h"

typedef struct {
  const char *cutlass, *hip; // Its names.
  unsigned bytes;
  bool integer;
} Element;

typedef struct {
  const Element *element;
  bool row_major;
  unsigned alignment; // In elements.
} Operand;

typedef enum { BIAS_NONE, BIAS_ROW, BIAS_COLUMN } BiasKind;

typedef struct {
  Operand a, b, c, d;
  const Element *bias, *scalar;
  BiasKind bias_kind;
  bool has_alpha, has_beta, has_c;
  const char *activation, *activation_code; // Its name or NULL, and C++ of `x`.
} Contract;

// Returns why the kernel has no such contract, or NULL once it is filled in. Interned.
const char *contract_read(const Answer *kernel, Contract *contract);
const char *contract_formula(const Contract *contract);

// The choices for Composable Kernel. M and N are CK's, which a column-major D exchanges.
typedef struct {
  bool wmma;
  unsigned tile[3], waves[2], mma, k1;
  unsigned left_vector, right_vector, d_vector; // The widest that the operands' alignment allows.
  unsigned pipeline, prefetch, lds_bytes, most_sums;
  bool interwave;
} CkPlan;

// ck_plan.c. Returns why the architecture cannot have it, or NULL.
const char *ck_plan(const Answer *kernel, const Contract *contract, const Arch *arch, CkPlan *plan);
void ck_describe(const Answer *kernel, const Contract *contract, const CkPlan *plan,
                 Mapping *mapping);

// ck_write.c
bool ck_write(const Answer *kernel, const Contract *contract, const CkPlan *plan, const Arch *arch,
              const char *folder, GError **error);
// Builds and tests what is in the folder, and says how that went. A fault is an error finding.
bool ck_verify(const char *folder, const Arch *arch, const CkPlan *plan, const char **correctness,
               const char **resources, Report *report, GError **error);
