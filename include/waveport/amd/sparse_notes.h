// What the wrappers in sparse.h know about hipSPARSE's descriptors. It serves C too.
#pragma once

#include <hipsparse/hipsparse.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// What cuSPARSE keeps in a descriptor, and hipSPARSE does not or will not tell.
typedef struct wp_sparse_note {
  const void *descriptor;
  hipsparseSpMatDescr_t twin; // another descriptor of a matrix's arrays, or NULL
  void *buffer;
  int64_t offsets_stride, entries_stride;
  struct wp_sparse_note *next;
} wp_sparse_note;

// NOLINTBEGIN(misc-definitions-in-headers): weak, so that a program has one of each
__attribute__((weak)) wp_sparse_note *wp_sparse_notes;
__attribute__((weak)) pthread_mutex_t wp_sparse_lock = PTHREAD_MUTEX_INITIALIZER;
// NOLINTEND(misc-definitions-in-headers)

static inline wp_sparse_note *wp_sparse_note_on(const void *descriptor) {
  pthread_mutex_lock(&wp_sparse_lock);
  wp_sparse_note *note = wp_sparse_notes;
  while (note && note->descriptor != descriptor) note = note->next;
  if (!note) {
    if (!(note = (wp_sparse_note *)calloc(1, sizeof *note))) abort();
    note->descriptor = descriptor, note->next = wp_sparse_notes, wp_sparse_notes = note;
  }
  pthread_mutex_unlock(&wp_sparse_lock);
  return note;
}

// The arrays of a matrix in CSR, or in COO, whose rows are then in `offsets`. Any other format has
// a `status` that is not success. There is no padding, so two can be compared as bytes.
typedef struct {
  int64_t rows, columns, count;
  void *offsets, *indices, *values;
  hipsparseIndexType_t offset_type, index_type;
  hipsparseIndexBase_t base;
  hipDataType type;
  hipsparseFormat_t format;
  hipsparseStatus_t status;
} wp_sparse_arrays;

static inline wp_sparse_arrays wp_arrays_of(hipsparseConstSpMatDescr_t given) {
  hipsparseSpMatDescr_t matrix = (hipsparseSpMatDescr_t)given;
  wp_sparse_arrays m;
  memset(&m, 0, sizeof m);
  if ((m.status = hipsparseSpMatGetFormat(matrix, &m.format))) return m;
  m.status = m.format == HIPSPARSE_FORMAT_CSR
                 ? hipsparseCsrGet(matrix, &m.rows, &m.columns, &m.count, &m.offsets, &m.indices,
                                   &m.values, &m.offset_type, &m.index_type, &m.base, &m.type)
             : m.format == HIPSPARSE_FORMAT_COO
                 ? hipsparseCooGet(matrix, &m.rows, &m.columns, &m.count, &m.offsets, &m.indices,
                                   &m.values, &m.index_type, &m.base, &m.type)
                 : HIPSPARSE_STATUS_NOT_SUPPORTED;
  return m;
}

static inline hipsparseStatus_t wp_describe(wp_sparse_arrays m, hipsparseSpMatDescr_t *made) {
  if (m.status) return m.status;
  if (m.format == HIPSPARSE_FORMAT_COO)
    return hipsparseCreateCoo(made, m.rows, m.columns, m.count, m.offsets, m.indices, m.values,
                              m.index_type, m.base, m.type);
  return hipsparseCreateCsr(made, m.rows, m.columns, m.count, m.offsets, m.indices, m.values,
                            m.offset_type, m.index_type, m.base, m.type);
}

// Up to ROCm 7.2 a matrix's descriptor holds one analysis, and a second use with another operation
// or triangle fails. So each solve's plan, and each matrix's transposed product, gets a twin of it.

static inline void wp_drop_twin(wp_sparse_note *note) {
  if (note->twin) hipsparseDestroySpMat(note->twin);
  note->twin = NULL;
}

static inline void wp_forget(const void *descriptor) {
  pthread_mutex_lock(&wp_sparse_lock);
  wp_sparse_note **link = &wp_sparse_notes, *note;
  while ((note = *link) && note->descriptor != descriptor) link = &note->next;
  if (note) *link = note->next, wp_drop_twin(note), free(note);
  pthread_mutex_unlock(&wp_sparse_lock);
}

static inline hipsparseConstSpMatDescr_t wp_twin_or(const void *owner,
                                                    hipsparseConstSpMatDescr_t matrix) {
  hipsparseConstSpMatDescr_t twin = wp_sparse_note_on(owner)->twin;
  return twin ? twin : matrix;
}

static inline hipsparseConstSpMatDescr_t wp_new_twin(const void *owner,
                                                     hipsparseConstSpMatDescr_t matrix) {
  wp_sparse_note *note = wp_sparse_note_on(owner);
  wp_drop_twin(note);
  if (wp_describe(wp_arrays_of(matrix), &note->twin)) return note->twin = NULL, matrix;
  const hipsparseSpMatAttribute_t attributes[] = {HIPSPARSE_SPMAT_FILL_MODE,
                                                  HIPSPARSE_SPMAT_DIAG_TYPE};
  for (int i = 0, value; i < 2; i++)
    if (!hipsparseSpMatGetAttribute(matrix, attributes[i], &value, sizeof value))
      hipsparseSpMatSetAttribute(note->twin, attributes[i], &value, sizeof value);
  return note->twin;
}

static inline hipsparseConstSpMatDescr_t wp_matrix_for(hipsparseOperation_t operation,
                                                       hipsparseConstSpMatDescr_t matrix) {
  if (operation == HIPSPARSE_OPERATION_NON_TRANSPOSE) return matrix;
  hipsparseConstSpMatDescr_t twin = wp_twin_or(matrix, matrix);
  const wp_sparse_arrays now = wp_arrays_of(matrix), then = wp_arrays_of(twin);
  return twin != matrix && memcmp(&now, &then, sizeof now) == 0 ? twin
                                                                : wp_new_twin(matrix, matrix);
}
