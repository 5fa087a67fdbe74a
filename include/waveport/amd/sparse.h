// cusparse.h on AMD: hipSPARSE, and the forms of its calls that only cuSPARSE has.
#pragma once

#include "bfloat16.h"
#include "complex_math.h"

#include <hipsparse/hipsparse.h>

#ifdef __cplusplus

#include "side_table.h"

#define WAVEPORT_SOLVE_PARAMETERS                                                                  \
  hipsparseHandle_t handle, hipsparseOperation_t a_operation, hipsparseOperation_t b_operation,    \
      const void *alpha, hipsparseConstSpMatDescr_t a, hipsparseConstDnMatDescr_t b,               \
      hipsparseDnMatDescr_t c, hipDataType type, hipsparseSpSMAlg_t algorithm,                     \
      hipsparseSpSMDescr_t plan
#define WAVEPORT_SOLVE_ARGUMENTS                                                                   \
  handle, a_operation, b_operation, alpha, a, b, c, type, algorithm, plan

// hipSPARSE wants the buffer of the analysis again for the solve.
inline hipsparseStatus_t wp_hipsparseSpSM_analysis(WAVEPORT_SOLVE_PARAMETERS, void *buffer) {
  waveport::SideTable<hipsparseSpSMDescr_t, void *>::set(plan, buffer);
  return hipsparseSpSM_analysis(WAVEPORT_SOLVE_ARGUMENTS, buffer);
}

inline hipsparseStatus_t hipsparseSpSM_solve(WAVEPORT_SOLVE_PARAMETERS) {
  return hipsparseSpSM_solve(WAVEPORT_SOLVE_ARGUMENTS,
                             waveport::SideTable<hipsparseSpSMDescr_t, void *>::get(plan));
}
#undef WAVEPORT_SOLVE_PARAMETERS
#undef WAVEPORT_SOLVE_ARGUMENTS

#else
#define wp_hipsparseSpSM_analysis hipsparseSpSM_analysis
#endif
